package io.github.troikamq.channel.session;

import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.Reason;
import io.github.troikamq.channel.wire.BranchId;
import io.github.troikamq.channel.wire.Calls;
import io.github.troikamq.channel.wire.Segment;
import java.util.Objects;

/**
 * A connection's unit of work, which may be that of an XA branch. The server takes calls in the order of their sending,
 * so a call belongs to the unit in which it was sent.
 */
final class Unit {
    enum State {
        EMPTY,
        OPEN,
        /** Its link failed, and the application has yet to end it. */
        LOST
    }

    State state = State.EMPTY;
    Work work = new Work();
    /** The branch that the unit belongs to, or null. */
    volatile BranchId branch;
    /** Another thread has rolled the branch back, as at a timeout, and the one that began it may yet work for it. */
    volatile boolean abandoned;
    /** Gets under syncpoint that have no answer yet. */
    int gets;
    /** How many calls keep new gets under syncpoint from being sent. */
    int barriers;

    private final Dispatcher dispatcher;
    private final Replies replies;

    Unit(Dispatcher dispatcher, Replies replies) {
        this.dispatcher = dispatcher;
        this.replies = replies;
    }

    static MqiException lost() {
        return new MqiException(Reason.BACKED_OUT,
                "the connection was lost during the unit of work, which is backed out; do the work again");
    }

    /** Refuses work for a lost unit, which would otherwise commit as if it were the whole. */
    Work join() throws MqiException {
        if (state == State.LOST) {
            throw lost();
        }
        if (abandoned) {
            throw new MqiException(Reason.BACKED_OUT, "the transaction manager has rolled the transaction back");
        }
        return work;
    }

    void beginNext() {
        state = State.EMPTY;
        work = new Work();
    }

    void linkLost() {
        if (state == State.OPEN || branch != null) {
            state = State.LOST;
            replies.undo(work);
        }
    }

    /**
     * Ends the waiting gets and releases the monitor until they are answered. Otherwise nobody could tell in which unit
     * such a get took its message. They wait again in the next.
     */
    void drainGets(Conversation on) {
        if (gets > 0) {
            barriers++;
            on.cancelWaits(call -> call instanceof GetCall && ((GetCall) call).isUnderSyncpoint());
            dispatcher.awaitUntil(() -> gets == 0);
            barriers--;
            dispatcher.notifyAll();
        }
    }

    private void checkLocal() throws MqiException {
        if (branch != null) {
            throw new MqiException(Reason.ENVIRONMENT_ERROR, "the transaction manager ends the work of an XA branch");
        }
    }

    private void refuseLost() throws MqiException {
        checkLocal();
        if (state == State.LOST) {
            beginNext();
            throw lost();
        }
    }

    void commit() throws MqiException {
        synchronized (dispatcher) {
            refuseLost(); // without waiting for the reconnection
        }
        dispatcher.invoke(null, on -> {
            drainGets(on);
            if (!dispatcher.isUsable(on)) {
                throw Call.RETRY;
            }
            refuseLost();
            if (state == State.EMPTY) {
                return null;
            }
            Commit call = new Commit(work);
            beginNext();
            return dispatcher.send(on, call, Calls.plain(Segment.MQCMIT));
        });
    }

    void backOut() throws MqiException {
        Conversation on;
        Call call = new Call();
        synchronized (dispatcher) {
            checkLocal();
            abandoned = false;
            if (dispatcher.current != null) {
                drainGets(dispatcher.current);
            }
            on = dispatcher.current;
            boolean held = state == State.OPEN && on != null;
            replies.undo(work);
            beginNext();
            dispatcher.checkOpen();
            if (!held) {
                return;
            }
            call.startsWork = true;
            dispatcher.send(on, call, Calls.plain(Segment.MQBACK));
        }
        on.link.flush();
        synchronized (dispatcher) {
            dispatcher.awaitUntil(() -> call.done);
        }
        if (call.failure != null && call.failure != Call.RETRY) { // the loss of the link does its work
            throw Dispatcher.copy(call.failure);
        }
    }

    private final class Commit extends Call {
        private final Work committed;

        Commit(Work committed) {
            this.committed = committed;
            committed.commit = this;
            startsWork = true;
        }

        @Override
        boolean isTracked() {
            return true;
        }

        @Override
        MqiException resolve(ResumeReport report, Conversation next) {
            if (report.of(sequence) != null) {
                return null;
            }
            return Objects.requireNonNullElseGet(report.doubtAbout(sequence, committed.leavesRecord()),
                    () -> new MqiException(Reason.BACKED_OUT,
                            "the connection was lost before the commit took effect; do the work again"));
        }

        @Override
        void ended() {
            if (failure != null) {
                replies.undo(committed);
            }
        }
    }
}
