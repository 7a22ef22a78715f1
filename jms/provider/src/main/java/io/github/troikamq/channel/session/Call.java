package io.github.troikamq.channel.session;

import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.Reason;
import io.github.troikamq.channel.wire.Calls;
import io.github.troikamq.channel.wire.Frame;
import java.net.ProtocolException;

/** A request that awaits its answer. Unless a subclass says otherwise, it has no effect that outlasts its socket. */
class Call {
    /** Ends a call that had no effect and is to be made again. It is told from others by its identity. */
    static final MqiException RETRY = new MqiException(Reason.RECONNECTING, "the call is to be made again");

    long sequence;
    int type;
    /** The text that explains a failed reply. */
    String detail = "";
    /** The server may hold it until it is cancelled. */
    boolean waits;
    /** It may leave work in hand, or give it back. */
    boolean startsWork;

    /** The outcome, which never changes once this is set. */
    volatile boolean done;
    MqiException failure;

    /** Reports whether the queue manager remembers the outcome. If such a call is cut off, it is resolved. */
    boolean isTracked() {
        return false;
    }

    /** Takes the answer, and returns the refusal or null. */
    MqiException answer(Frame frame) throws ProtocolException {
        MqiException refusal = Calls.refusal(frame, detail);
        if (refusal == null) {
            read(frame);
        }
        return refusal;
    }

    /** Reads the rest of an answer that is no refusal. */
    void read(Frame frame) throws ProtocolException {
    }

    /** Returns the failure of a call whose answer was lost with its link, or null to ask the queue manager. */
    MqiException lost(MqiException cause) {
        return isTracked() ? null : RETRY;
    }

    /**
     * Returns the failure that the report makes of a tracked call, or null if it took effect.
     *
     * @param next the new conversation, or null if the connection has ended
     */
    MqiException resolve(ResumeReport report, Conversation next) {
        return RETRY;
    }

    /** Runs once the call has its outcome, before anybody is told. */
    void ended() {
    }

    boolean failedWith(int reason) {
        return failure != null && failure.getReason() == reason;
    }
}
