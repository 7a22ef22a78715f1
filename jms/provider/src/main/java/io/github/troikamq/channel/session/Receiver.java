package io.github.troikamq.channel.session;

import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.Reason;
import io.github.troikamq.channel.dial.Clock;
import io.github.troikamq.channel.wire.Decoder;
import io.github.troikamq.channel.wire.Frame;
import io.github.troikamq.channel.wire.Segment;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * Reads one link, and handles what arrives. That is the job of the connection's thread. But while calls come one at a
 * time, it stands aside and each caller reads its own answer, which saves a hand-over between threads. It takes the job
 * back as soon as anybody else waits, and in any case after a short rest.
 */
final class Receiver {
    private static final int LEAVE_RECONNECT = 1;
    private static final long REST_MILLIS = 50;

    private final Connection connection;
    private final Dispatcher dispatcher;
    private final Conversation on;
    private final Thread owner = Thread.currentThread();

    /** The thread that is reading, or null. */
    private Thread reader = owner;
    /** A caller would have read its own answer, had the link been free. */
    private boolean wanted;
    private long restUntil;

    /** Is called on the connection's thread. */
    Receiver(Connection connection, Conversation on) {
        this.connection = connection;
        this.on = on;
        dispatcher = connection.dispatcher;
    }

    /** Returns when the link has failed, and nobody is reading it any more. */
    void run() {
        synchronized (dispatcher) {
            on.receiver = this;
        }
        do {
            readUntil(() -> wanted && isQuiet());
            while (!takeBack()) {
                Thread.interrupted(); // it would end every rest at once
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(REST_MILLIS));
            }
        } while (on.link.failure() == null);
    }

    private boolean takeBack() {
        synchronized (dispatcher) {
            if (reader == null && (Clock.millis() >= restUntil || on.link.failure() != null)) {
                reader = owner;
            }
            return reader == owner;
        }
    }

    /** Reports whether nothing is expected from the server. */
    private boolean isQuiet() {
        return on.calls.isEmpty() && on.leaving == null && connection.consumptions.isEmpty();
    }

    /** Reports whether the calling thread is now the reader, and so must call {@link #readFor} without the monitor. */
    boolean claim() {
        Thread caller = Thread.currentThread();
        if ("VirtualThread".equals(caller.getClass().getSimpleName())) { // an interrupt would close its socket
            return false;
        }
        wanted = reader != null;
        if (reader == null && on.link.failure() == null) {
            reader = caller;
        }
        return reader == caller;
    }

    /** Reads until a call has its answer, or the link fails. */
    void readFor(Call call) {
        try {
            readUntil(() -> call.done);
        } catch (RuntimeException | Error e) { // the call's outcome is learned on the next link
            fail(new MqiException(Reason.UNEXPECTED_ERROR, "reading an answer failed: " + e, e));
        }
    }

    /** Has the connection's thread read, if nobody does. */
    void demand() {
        if (reader == null) {
            restUntil = 0;
            LockSupport.unpark(owner);
        }
    }

    /** Reads until the condition holds or the link fails, and then leaves the link to others. */
    private void readUntil(BooleanSupplier enough) {
        try {
            boolean more = true;
            while (more) {
                more = handle(on.link.next(), enough);
            }
        } catch (IOException | MqiException e) {
            fail(e);
        }
    }

    private boolean handle(Frame frame, BooleanSupplier enough) throws ProtocolException, MqiException {
        synchronized (dispatcher) {
            take(frame);
            connection.gate.review();
            closeIfDrained();
            if (on.link.hasFrame()) {
                return true;
            }
            if (frame.type != Segment.HEARTBEAT) {
                dispatcher.notifyAll(); // once for all the answers that came together
            }
            if (!enough.getAsBoolean()) {
                return true;
            }
            reader = null;
            wanted = false;
            restUntil = Clock.millis() + REST_MILLIS;
            if (!isQuiet()) {
                demand();
            }
            return false;
        }
    }

    private void fail(Exception cause) {
        on.link.abort(cause);
        synchronized (dispatcher) {
            reader = null;
            demand();
        }
    }

    private void take(Frame frame) throws ProtocolException {
        switch (frame.type) {
            case Segment.HEARTBEAT:
                if (dispatcher.isUsable(on)) { // so that a message that was got is not kept for an idle connection
                    dispatcher.tracker.sendReceived(on);
                    on.link.flushLater();
                }
                break;
            case Segment.DELIVER:
            case Segment.SETTLED:
            case Segment.ENDED:
                connection.consumptions.take(on, frame);
                break;
            case Segment.LEAVE:
                leave(frame.body);
                break;
            case Segment.MOVE:
                Move.take(connection, on, frame.body);
                break;
            default:
                answer(frame);
                break;
        }
    }

    private void answer(Frame frame) throws ProtocolException {
        Call call = on.calls.get(frame.sequence);
        if (call != null && frame.type == Segment.DETAIL) {
            call.detail = frame.body.restAsText();
        } else if (call != null && frame.type == Segment.answerTo(call.type)) {
            dispatcher.finish(on, call, call.answer(frame));
        } else {
            throw frame.unexpected();
        }
    }

    private void leave(Decoder in) throws ProtocolException {
        MqiException cause = new MqiException(in.word(), on.link.address() + " ended the connection");
        if ((in.word() & LEAVE_RECONNECT) == 0) {
            dispatcher.end(cause);
        }
        connection.leave(on, cause);
    }

    /**
     * Ends a link that is being left, once all is answered. A move first disconnects, so that the old queue manager
     * holds nothing when the new one is reached.
     */
    private void closeIfDrained() throws MqiException {
        if (on.leaving != null && !Move.disconnectIfDrained(dispatcher, on) && on.calls.isEmpty()
                && on.unsettled == 0) {
            throw on.leaving;
        }
    }
}
