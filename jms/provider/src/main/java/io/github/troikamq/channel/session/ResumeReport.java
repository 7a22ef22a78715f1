package io.github.troikamq.channel.session;

import io.github.troikamq.channel.Descriptor;
import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.MqiMessage;
import io.github.troikamq.channel.Reason;
import io.github.troikamq.channel.dial.Link;
import io.github.troikamq.channel.wire.Calls;
import io.github.troikamq.channel.wire.Decoder;
import io.github.troikamq.channel.wire.Descriptors;
import io.github.troikamq.channel.wire.Frame;
import io.github.troikamq.channel.wire.Segment;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.HashMap;
import java.util.Map;

/** The queue manager's answer to a RESUME: the outcomes of the calls that were left unanswered. */
final class ResumeReport {
    private static final int STAGED = 2;
    private static final int GOT = 3;

    private final Map<Long, Outcome> outcomes = new HashMap<>();
    /** Why the outcome of a forgotten call is unknown. */
    private final String cause;
    /** Of a call up to this one, the lack of an outcome says nothing. */
    private long forgotten = Long.MAX_VALUE;
    /** Likewise, but only for non-persistent messages. */
    private long doubtful;
    /** The instance has taken over some non-persistent messages from the last active one. */
    private boolean reloaded;
    private long lastPut;

    /** What a call did. */
    static final class Outcome {
        /** False for a put in a unit, which takes effect only with its commit. */
        boolean done;
        byte[] messageId = new byte[Descriptor.ID_LENGTH];
        MqiMessage got;
    }

    /** Makes a report in which every call's outcome is unknown. */
    ResumeReport(String cause) {
        this.cause = cause;
    }

    static ResumeReport read(Link link) throws IOException, MqiException {
        ResumeReport report = new ResumeReport("the queue manager no longer remembers it");
        Frame frame = link.expect(Segment.OUTCOME, Segment.RESULT);
        while (frame.type == Segment.OUTCOME) {
            report.add(frame.sequence, frame.body);
            frame = link.expect(Segment.OUTCOME, Segment.RESULT);
        }
        MqiException refusal = Calls.refusal(frame, "");
        if (refusal != null) {
            throw refusal;
        }
        report.forgotten = saturated(frame.body.wide());
        report.doubtful = saturated(frame.body.wide());
        report.reloaded = frame.body.remaining() > 0 && (frame.body.octet() & 1) != 0;
        return report;
    }

    private static long saturated(long unsigned) {
        return unsigned < 0 ? Long.MAX_VALUE : unsigned;
    }

    private void add(long sequence, Decoder in) throws ProtocolException {
        Outcome outcome = outcomes.computeIfAbsent(sequence, unused -> new Outcome());
        int kind = in.word();
        outcome.done |= kind != STAGED;
        if (kind == GOT) {
            outcome.got = Descriptors.decodeCompactMessage(in);
            return;
        }
        byte[] id = in.bytes(Descriptor.ID_LENGTH);
        if (!Descriptor.isNone(id)) {
            outcome.messageId = Descriptor.isNone(outcome.messageId) ? id : outcome.messageId;
            lastPut = Math.max(lastPut, sequence);
        }
    }

    /** Returns a call's outcome, or null. */
    Outcome of(long sequence) {
        return outcomes.get(sequence);
    }

    /** Returns null if a call without an outcome is certain to have had no effect, and otherwise CALL_INTERRUPTED. */
    MqiException doubtAbout(long sequence, boolean persistent) {
        if (sequence <= forgotten) {
            return interrupted(cause);
        }
        return isDoubtful(sequence) && !persistent
                ? interrupted("what became of non-persistent messages is lost in a failover") : null;
    }

    static MqiException interrupted(String why) {
        return new MqiException(Reason.CALL_INTERRUPTED, "it may or may not have taken effect: " + why);
    }

    /** Reports whether another instance served the call. */
    boolean isDoubtful(long sequence) {
        return sequence <= doubtful;
    }

    boolean hasReloaded() {
        return reloaded;
    }

    /** Reports whether a later put took effect. Calls are served in order, so this one was refused. */
    boolean isOvertaken(long sequence) {
        return sequence < lastPut;
    }
}
