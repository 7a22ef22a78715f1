package io.github.troikamq.channel.session;

import io.github.troikamq.channel.Confirm;
import io.github.troikamq.channel.Descriptor;
import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.PutOptions;
import io.github.troikamq.channel.Reason;
import io.github.troikamq.channel.dial.Link;
import io.github.troikamq.channel.wire.Frame;
import io.github.troikamq.channel.wire.Handshake;
import io.github.troikamq.channel.wire.Open;
import io.github.troikamq.channel.wire.Put;
import java.net.ProtocolException;

/** A put, kept until its answer in case it has to be sent again. */
final class PutCall extends Call implements Confirm {
    /** Stands for the outcome of a put that has been sent again, and so has none yet. */
    static final MqiException RESENT = new MqiException(Reason.RECONNECTING, "the put has been sent again");

    private final Connection connection;
    private final Put put;
    /** One of these says where it goes. */
    private final OpenHandle handle;
    private final Open unopened;
    private final boolean syncpoint;

    private boolean pipelined;
    /** It is persistent if its queue's default still is. */
    private boolean byDefault;
    private Work work;
    private Replies.Awaited request;
    private byte[] messageId;

    PutCall(Connection connection, OpenHandle handle, Open unopened, Put put, PutOptions options) {
        this.connection = connection;
        this.handle = handle;
        this.unopened = unopened;
        this.put = put;
        syncpoint = options.syncpoint;
        startsWork = syncpoint;
    }

    /** Sends the put. Unless it is to be pipelined, it also waits for the outcome. */
    PutCall start(boolean pipeline) throws MqiException {
        Conversation on;
        pipelined = pipeline;
        synchronized (connection.dispatcher) {
            on = admit();
            queue(on);
        }
        if (pipeline) {
            on.link.flushLater();
        } else {
            on.link.flush();
            await();
        }
        return this;
    }

    /** Waits for a link, for room in the window, and for a move to let it begin. */
    private Conversation admit() throws MqiException {
        Boundary.Ticket ticket = new Boundary.Ticket(
                connection.replies.expects(put.descriptor) ? Boundary.Kind.REQUEST : Boundary.Kind.UNIT);
        while (true) {
            Conversation on = connection.dispatcher.usable(null);
            if (handle != null) {
                handle.checkOpen();
            }
            if (syncpoint) {
                connection.unit.join();
            }
            MqiException misfit = misfit(on.link);
            if (misfit != null) {
                throw misfit;
            }
            boolean leavesWork = syncpoint || ticket.kind == Boundary.Kind.REQUEST;
            if (!connection.window.isFull() && (!leavesWork || connection.gate.mayBegin(ticket))) {
                return on;
            }
            connection.dispatcher.pause(null, 0);
        }
    }

    private MqiException misfit(Link link) {
        if (put.data.length > link.maxMessage()) {
            return new MqiException(Reason.DATA_LENGTH_ERROR,
                    "the message has " + put.data.length + " bytes and the channel's MAXMSGL is " + link.maxMessage());
        }
        return !put.isDelayed() || link.has(Handshake.FEATURE_DELAY) ? null : new MqiException(
                Reason.FUNCTION_NOT_SUPPORTED, link.queueManager() + " has no delivery delay; upgrade it");
    }

    private void queue(Conversation on) throws MqiException {
        byDefault = put.descriptor.persistence == Descriptor.PERSISTENCE_AS_QUEUE && handle != null
                && handle.persistentByDefault;
        if (syncpoint) {
            work = connection.unit.join();
            connection.unit.state = Unit.State.OPEN;
            work.sent(put.descriptor);
            if (pipelined) {
                joinUnit(); // or else the commit fails
            }
        }
        request = connection.replies.sent(put.descriptor, work);
        connection.window.take(put.data.length);
        if (handle != null) {
            handle.puts++;
        }
        // The server reads on after a pipelined put, so concurrent puts in that form share a sync.
        send(on, pipelined || !syncpoint && !on.calls.isEmpty());
    }

    private void joinUnit() {
        work.holds(put.descriptor, byDefault ? handle : null);
    }

    private void send(Conversation on, boolean compact) {
        if (handle == null) {
            connection.dispatcher.send(on, this, put.unopened(unopened));
        } else {
            connection.dispatcher.send(on, this, compact ? put.pipelined(handle.number) : put.standard(handle.number));
        }
    }

    @Override
    boolean isTracked() {
        return true;
    }

    @Override
    void read(Frame frame) throws ProtocolException {
        messageId = Put.messageId(frame);
        if (syncpoint) {
            joinUnit();
        }
    }

    @Override
    MqiException lost(MqiException cause) {
        return syncpoint && work.commit == null ? Unit.lost() : null;
    }

    @Override
    MqiException resolve(ResumeReport report, Conversation next) {
        ResumeReport.Outcome outcome = report.of(sequence);
        messageId = outcome == null || Descriptor.isNone(outcome.messageId) ? put.descriptor.messageId
                : outcome.messageId;
        if (syncpoint) {
            return afterCommit(outcome != null);
        }
        if (outcome != null && outcome.done) {
            return null;
        }
        byDefault = byDefault && handle.persistentByDefault; // as the new handle was told
        boolean persistent = byDefault || put.descriptor.persistence == Descriptor.PERSISTENT;
        MqiException doubt = report.doubtAbout(sequence, persistent);
        MqiException obstacle = doubt != null ? doubt : obstacleToResending(report, next);
        if (obstacle != null) {
            return obstacle;
        }
        long earlier = sequence; // it can no longer take effect
        send(next, true);
        connection.dispatcher.tracker.answer(earlier);
        return RESENT;
    }

    /** Reports whether the outcome follows that of a commit, which must then be resolved first. */
    boolean followsCommit() {
        return syncpoint;
    }

    private MqiException afterCommit(boolean staged) {
        Call commit = work.commit;
        if (commit.failure != null) {
            return commit.failedWith(Reason.CALL_INTERRUPTED) ? commit.failure
                    : new MqiException(Reason.BACKED_OUT, "its unit of work was backed out");
        }
        return staged || pipelined ? null // the refusal of a pipelined put would have failed the commit
                : ResumeReport.interrupted("its unit of work was committed before the put was answered");
    }

    private MqiException obstacleToResending(ResumeReport report, Conversation next) {
        if (report.isOvertaken(sequence)) { // a second attempt would arrive out of order
            return new MqiException(Reason.BACKED_OUT,
                    "the queue manager refused the put, and its reason was lost with the connection");
        }
        if (handle != null && handle.refusal != null) {
            return handle.refusal;
        }
        return misfit(next.link);
    }

    @Override
    void ended() {
        connection.window.release(put.data.length);
        if (handle != null) {
            handle.puts--;
        }
        if (request != null && !failedWith(Reason.CALL_INTERRUPTED)) {
            connection.replies.settle(request, failure == null ? messageId : null);
        }
    }

    @Override
    public boolean isDone() {
        return done;
    }

    @Override
    public byte[] await() throws MqiException {
        connection.dispatcher.outcomeOf(this);
        return messageId;
    }
}
