package io.github.troikamq.channel.session;

import io.github.troikamq.channel.Cancellation;
import io.github.troikamq.channel.Delivery;
import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.MqiMessage;
import io.github.troikamq.channel.ReadAhead;
import io.github.troikamq.channel.Reason;
import io.github.troikamq.channel.dial.Link;
import io.github.troikamq.channel.wire.Calls;
import io.github.troikamq.channel.wire.Decoder;
import io.github.troikamq.channel.wire.Descriptors;
import io.github.troikamq.channel.wire.Request;
import io.github.troikamq.channel.wire.Segment;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.Deque;

/** A read-ahead: what the protocol calls a consumer. */
final class Consumption implements ReadAhead {
    private static final int CREDIT_STEP = 2 << 20;
    private static final int IN_MEMORY = 1;

    final OpenHandle handle;
    final int id;
    /** Where it is running, or null. */
    Conversation on;
    /** Why no more deliveries come. */
    MqiException failure;
    boolean stopped;
    /** Deliveries that have been handed out on this link, and are not settled. */
    int inHand;

    private final Dispatcher dispatcher;
    private final int window;
    private final Deque<Delivered> buffer = new ArrayDeque<>();
    /** Bytes that have been handed out since the last CREDIT. */
    private int taken;
    private long lastSeen;
    /** Rises whenever the deliveries so far return to the queue. */
    private int run;
    /** The settlements that have no outcome yet, in order, across links. */
    private final Deque<Delivered> settling = new ArrayDeque<>();
    private long settled;
    /** Of a settlement since the last flush. */
    private MqiException unreported;

    private final class Delivered implements Delivery {
        final int from = run;
        long tag;
        boolean inMemory;
        MqiMessage message;
        /** Of its settlement, once that is sent. */
        long sequence;
        boolean requeued;

        @Override
        public MqiMessage message() {
            return message;
        }

        @Override
        public void acknowledge() throws MqiException {
            settle(this, false);
        }

        @Override
        public void requeue() throws MqiException {
            settle(this, true);
        }
    }

    Consumption(OpenHandle handle, int id, int window) {
        this.handle = handle;
        this.id = id;
        this.window = window;
        dispatcher = handle.connection.dispatcher;
    }

    /** Starts the stream on a link. A refusal becomes its failure. */
    Call attach(Conversation conversation) {
        on = conversation;
        lastSeen = 0;
        failure = null;
        return dispatcher.send(on, new Call() {
            @Override
            void ended() {
                if (failure != null && failure != RETRY) {
                    Consumption.this.failure = failure;
                    detach();
                }
            }
        }, Request.of(Segment.CONSUME, id, handle.number, window));
    }

    /** Forgets the deliveries of a link that is ending, since they return to the queue. */
    void detach() {
        on = null;
        run++;
        buffer.clear();
        taken = 0;
        inHand = 0;
    }

    /** Ends the stream on its link, so that what it has only read ahead does not count as backed out. */
    Call withdraw() {
        Call call = null;
        if (on != null) {
            call = dispatcher.send(on, new Call(), Calls.stop(id, lastSeen));
            on.link.flushLater();
        }
        detach();
        return call;
    }

    void deliver(Decoder in) throws ProtocolException {
        Delivered delivery = new Delivered();
        delivery.tag = in.wide();
        delivery.inMemory = (in.octet() & IN_MEMORY) != 0;
        delivery.message = Descriptors.decodeCompactMessage(in);
        buffer.add(delivery);
    }

    boolean isReady() {
        return !buffer.isEmpty() || failure != null || stopped;
    }

    /** Reports whether the server has nothing more to say of it. */
    boolean isOver() {
        return stopped && settling.isEmpty();
    }

    @Override
    public Delivery next(long waitMillis, Cancellation cancellation) throws MqiException {
        Wait wait = new Wait(waitMillis, cancellation);
        return handle.following(() -> next(wait));
    }

    private Delivery next(Wait wait) throws MqiException {
        Boundary.Ticket ticket = new Boundary.Ticket(Boundary.Kind.DELIVERY);
        synchronized (dispatcher) {
            for (dispatcher.checkOpen(); !stopped && !wait.isCancelled(); dispatcher.checkOpen()) {
                boolean waiting = !buffer.isEmpty();
                if (waiting && handle.connection.gate.mayBegin(ticket)) {
                    return take();
                }
                if (!waiting && failure != null) {
                    throw Dispatcher.copy(failure);
                }
                int left = waiting || on == null ? -1 : wait.left();
                if (left == 0 || !dispatcher.pause(wait, Math.max(left, 0))) {
                    break;
                }
            }
            return null;
        }
    }

    private Delivered take() {
        Delivered delivery = buffer.remove();
        lastSeen = delivery.tag;
        inHand++;
        handle.connection.replies.arrived(handle, delivery.message.descriptor(), null);
        taken += delivery.message.data().length;
        if (taken >= CREDIT_STEP) {
            on.link.send(Request.of(Segment.CREDIT, id, taken), 0);
            on.link.flushLater();
            taken = 0;
        }
        return delivery;
    }

    private void settle(Delivered delivery, boolean requeue) throws MqiException {
        Link link;
        synchronized (dispatcher) {
            dispatcher.checkOpen();
            if (delivery.sequence != 0 || stopped) {
                throw new MqiException(Reason.HOBJ_ERROR,
                        stopped ? "the read-ahead was closed" : "the delivery was already acknowledged or requeued");
            }
            if (delivery.from != run) {
                throw new MqiException(Reason.BACKED_OUT,
                        "the message was delivered before a reconnection, so it is back on the queue");
            }
            inHand--;
            on.unsettled++;
            delivery.requeued = requeue;
            delivery.sequence = dispatcher.sendTracked(on, Calls.settle(id, delivery.tag, requeue));
            settling.add(delivery);
            link = on.link;
            if (!buffer.isEmpty()) { // more are likely to follow, and can share a write
                link.flushLater();
                return;
            }
        }
        link.flush();
    }

    /** Takes a SETTLED. */
    void settled(Conversation from, int count, int reason) throws ProtocolException {
        if (count < 0 || count > settling.size()) {
            throw new ProtocolException("acknowledgements are confirmed that were not sent");
        }
        from.unsettled -= count;
        for (int i = 0; i < count; i++) {
            answerOldest(reason == 0 ? null : new MqiException(reason, ""));
        }
    }

    private void answerOldest(MqiException outcome) {
        dispatcher.tracker.answer(settling.remove().sequence);
        dispatcher.note(outcome);
        settled++;
        if (outcome != null && (unreported == null || unreported.getReason() != Reason.CALL_INTERRUPTED)) {
            unreported = outcome; // an unknown outcome is never hidden
        }
    }

    /** Gives the unanswered settlements their outcomes. If one took effect, so did all before it. */
    void resolve(ResumeReport report) {
        long done = settling.stream().mapToLong(d -> d.sequence).filter(n -> report.of(n) != null).max().orElse(0);
        while (!settling.isEmpty()) {
            answerOldest(settling.peek().sequence <= done ? null : outcomeWithoutRecord(settling.peek(), report));
        }
    }

    private static MqiException outcomeWithoutRecord(Delivered delivery, ResumeReport report) {
        if (delivery.requeued) {
            return null; // the loss of the link has requeued it anyway
        }
        MqiException doubt = report.doubtAbout(delivery.sequence, true);
        if (doubt != null) {
            return doubt;
        }
        if (!delivery.inMemory || !report.isDoubtful(delivery.sequence)) {
            return new MqiException(Reason.BACKED_OUT, "the connection was lost before the acknowledgement took "
                    + "effect, so the message is back on the queue");
        }
        return !report.hasReloaded() ? null // the message has gone with the instance
                : ResumeReport.interrupted("if the queue has NPMCLASS(HIGH), the message may come again");
    }

    @Override
    public void flush() throws MqiException {
        synchronized (dispatcher) {
            long sent = settled + settling.size();
            dispatcher.awaitUntil(() -> settled >= sent);
            MqiException outcome = unreported;
            unreported = null;
            if (outcome != null) {
                throw Dispatcher.copy(outcome);
            }
        }
    }

    /** Ends the stream for good, and returns the call that tells the server, if one is needed. */
    Call stop() {
        stopped = true;
        dispatcher.notifyAll();
        if (dispatcher.ended != null) {
            detach();
        }
        Call call = withdraw();
        handle.connection.consumptions.prune();
        return call;
    }

    @Override
    public void close() throws MqiException {
        synchronized (dispatcher) {
            Call call = stop();
            dispatcher.awaitUntil(() -> call == null || call.done);
        }
        flush();
    }
}
