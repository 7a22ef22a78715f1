package io.github.troikamq.channel.session;

import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.Reason;
import io.github.troikamq.channel.dial.Clock;
import io.github.troikamq.channel.wire.Calls;
import io.github.troikamq.channel.wire.Request;
import io.github.troikamq.channel.wire.Segment;
import java.util.function.BooleanSupplier;

/**
 * Numbers a connection's calls, sends them, and has callers wait for their outcomes. Its monitor guards all of the
 * connection's state. Only {@link #invoke} and {@link #outcomeOf} are called without it.
 */
final class Dispatcher {
    final Tracker tracker = new Tracker();

    /** Null while reconnecting, and at the end. */
    Conversation current;
    /** Why the connection has ended for good. */
    volatile MqiException ended;
    /** It is being closed, and waits for outcomes. */
    boolean closing;
    /** An outcome that stayed unknown while it was closing. */
    MqiException doubt;

    private long sequence;

    /** Sends a call, under the monitor. It may return null for nothing to send, or throw {@link Call#RETRY}. */
    interface Sender<C extends Call> {
        C send(Conversation conversation) throws MqiException;
    }

    static MqiException closed() {
        return new MqiException(Reason.HCONN_ERROR, "the connection was closed");
    }

    /** Returns a failure with the caller's stack trace. One failure may end many calls. */
    static MqiException copy(MqiException failure) {
        return failure == Call.RETRY ? failure
                : new MqiException(failure.getReason(), failure.getDetail(), failure.getCause());
    }

    long lastSequence() {
        return sequence;
    }

    boolean isOpen() {
        return ended == null && !closing;
    }

    void checkOpen() throws MqiException {
        if (!isOpen()) {
            throw ended == null ? closed() : copy(ended);
        }
    }

    /** Ends the connection for good. The first cause stands. */
    void end(MqiException cause) {
        ended = ended == null ? cause : ended;
        notifyAll();
    }

    boolean isUsable(Conversation conversation) {
        return conversation != null && conversation == current && conversation.leaving == null && isOpen();
    }

    /** Returns the conversation for a new call, after any reconnection, or null if the wait is cut short first. */
    Conversation usable(Wait wait) throws MqiException {
        for (checkOpen(); !isUsable(current); checkOpen()) {
            if (!pause(wait, 0)) {
                return null;
            }
        }
        return current;
    }

    /**
     * Releases the monitor until something changes, for a call that has not been sent.
     *
     * @param wait null for a call that is no get, which an interrupt fails
     * @param millis the longest pause, or 0 for no limit
     * @return false, at once, if the wait has been cut short
     */
    boolean pause(Wait wait, long millis) throws MqiException {
        if (wait != null && wait.isCutShort()) {
            return false;
        }
        if (Thread.currentThread().isInterrupted()) {
            throw new MqiException(Reason.RECONNECTING, "the thread was interrupted before the call could be sent");
        }
        sleep(wait, millis);
        return true;
    }

    private void sleep(Wait wait, long millis) {
        if (current != null && current.receiver != null) {
            current.receiver.demand();
        }
        try {
            if (wait == null || wait.cancellation == null) {
                wait(millis);
            } else {
                wait.cancellation.await(this, millis);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Releases the monitor until a condition holds, whatever interrupts there are. */
    void awaitUntil(BooleanSupplier condition) {
        awaitUntil(condition, Long.MAX_VALUE);
    }

    /** Does the same until a time of the {@link Clock}, and reports whether the condition holds. */
    boolean awaitUntil(BooleanSupplier condition, long deadline) {
        boolean interrupted = false;
        while (!condition.getAsBoolean() && Clock.millis() < deadline) {
            interrupted |= Thread.interrupted();
            sleep(null, deadline == Long.MAX_VALUE ? 0 : Math.max(1, deadline - Clock.millis()));
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        return condition.getAsBoolean();
    }

    /** Queues a request that is answered but is no call, and returns its number. */
    long sendTracked(Conversation on, Request request) {
        tracker.track(on, ++sequence);
        on.link.send(request, sequence);
        return sequence;
    }

    /** Registers a call and queues its request. */
    <C extends Call> C send(Conversation on, C call, Request request) {
        call.type = request.type;
        if (call.isTracked()) {
            call.sequence = sendTracked(on, request);
        } else {
            call.sequence = ++sequence;
            on.link.send(request, sequence);
        }
        on.calls.put(call.sequence, call);
        if (call.waits) {
            on.waits.add(call);
        }
        on.startingWork += call.startsWork ? 1 : 0;
        return call;
    }

    /** Queues the end of a conversation. MQDISC alone would commit. */
    void sendDisconnect(Conversation on) {
        send(on, new Call(), Calls.plain(Segment.MQBACK));
        send(on, new Call(), Calls.plain(Segment.MQDISC));
        on.link.flushLater();
    }

    /** Gives a call its outcome. The caller wakes those who wait. */
    void finish(Conversation on, Call call, MqiException failure) {
        on.calls.remove(call.sequence);
        if (call.waits) {
            on.waits.remove(call);
        }
        on.startingWork -= call.startsWork ? 1 : 0;
        if (call.isTracked()) {
            tracker.answer(call.sequence);
        }
        note(failure);
        call.failure = failure;
        call.ended();
        call.done = true;
    }

    /** Remembers an unknown outcome for a close to report. */
    void note(MqiException failure) {
        if (closing && failure != null && failure.getReason() == Reason.CALL_INTERRUPTED) {
            doubt = failure;
        }
    }

    /** Makes one call, again on each new link for as long as that is safe. It returns null if none was sent. */
    <C extends Call> C invoke(Wait wait, Sender<C> sender) throws MqiException {
        while (true) {
            try {
                Conversation on;
                C call;
                synchronized (this) {
                    on = usable(wait);
                    call = on == null ? null : sender.send(on);
                }
                if (call != null) {
                    on.link.flush();
                    cancelIfCutShort(on, call, wait);
                    outcomeOf(call);
                }
                return call;
            } catch (MqiException e) {
                if (e != Call.RETRY) {
                    throw e;
                }
            }
        }
    }

    private synchronized void cancelIfCutShort(Conversation on, Call call, Wait wait) {
        while (call.waits && !call.done && !wait.isCutShort()) {
            sleep(wait, 0);
        }
        if (call.waits && !call.done) {
            on.cancelWaits(other -> other == call); // its answer may yet hold a message
        }
    }

    private synchronized Receiver claimReading(Call call) {
        boolean unanswered = current != null && current.calls.get(call.sequence) == call;
        return unanswered && current.receiver != null && current.receiver.claim() ? current.receiver : null;
    }

    /** Waits for a call that has been sent, and throws its failure. */
    void outcomeOf(Call call) throws MqiException {
        Receiver claimed = call.done ? null : claimReading(call);
        if (claimed != null) {
            claimed.readFor(call);
        }
        if (!call.done) {
            synchronized (this) {
                awaitUntil(() -> call.done);
            }
        }
        if (call.failure != null) {
            throw copy(call.failure);
        }
    }
}
