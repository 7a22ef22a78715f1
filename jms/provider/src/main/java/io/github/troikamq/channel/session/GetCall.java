package io.github.troikamq.channel.session;

import io.github.troikamq.channel.GetMode;
import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.MqiMessage;
import io.github.troikamq.channel.Reason;
import io.github.troikamq.channel.wire.Frame;
import io.github.troikamq.channel.wire.Get;
import java.net.ProtocolException;
import java.util.List;
import java.util.Objects;

/** One MQGET or AWAIT on a handle. */
final class GetCall extends Call {
    final OpenHandle handle;
    MqiMessage message;

    private final Connection connection;
    /** Null for an AWAIT. */
    private final GetMode mode;
    private Work work;

    private GetCall(OpenHandle handle, GetMode mode) {
        this.handle = handle;
        this.mode = mode;
        connection = handle.connection;
        waits = true;
        startsWork = mode != null && mode != GetMode.REMOVE;
    }

    /** Gets a message, or returns null once the wait is over or the handle is closed. */
    static MqiMessage get(OpenHandle handle, GetMode mode, Wait wait) throws MqiException {
        Dispatcher dispatcher = handle.connection.dispatcher;
        Boundary.Ticket ticket = new Boundary.Ticket(Boundary.Kind.UNIT);
        while (!wait.isCancelled()) {
            try {
                GetCall call = dispatcher.invoke(wait, on -> send(on, handle, mode, wait, ticket));
                return call == null ? null : call.message;
            } catch (MqiException e) {
                if (e.getReason() != Reason.NO_MSG_AVAILABLE) {
                    throw e;
                }
            }
            // The server also ends a wait early: for a commit, or before a move.
            if (wait.left() == 0 || mode == GetMode.REMOVE && !awaitMessage(handle, wait)) {
                break;
            }
        }
        return null;
    }

    /** A get that removes for good cannot be sent again, so it does its waiting in a call that can. */
    private static boolean awaitMessage(OpenHandle handle, Wait wait) throws MqiException {
        return AnyMessage.await(handle.connection, List.of(handle), wait) != null;
    }

    private static GetCall send(Conversation on, OpenHandle handle, GetMode mode, Wait wait, Boundary.Ticket ticket)
            throws MqiException {
        Connection connection = handle.connection;
        if (handle.closed) {
            return null;
        }
        handle.checkOpen();
        handle.browsing &= mode == GetMode.BROWSE_NEXT;
        GetCall call = new GetCall(handle, mode);
        if (call.isUnderSyncpoint() && connection.unit.barriers > 0
                || call.startsWork && !connection.gate.mayBegin(ticket)) {
            if (connection.dispatcher.pause(wait, 0)) {
                throw RETRY;
            }
            return null;
        }
        if (call.isUnderSyncpoint()) {
            call.work = connection.unit.join();
            connection.unit.gets++;
        }
        handle.browsing = false;
        int waitMillis = mode == GetMode.REMOVE ? 0 : wait.left();
        call.waits = waitMillis != 0;
        connection.dispatcher.send(on, call, handle.gets.request(handle.number, mode, waitMillis));
        connection.gate.review();
        return call;
    }

    static GetCall sendAwait(Conversation on, OpenHandle handle, int waitMillis) {
        return handle.connection.dispatcher.send(on, new GetCall(handle, null),
                handle.gets.await(handle.number, waitMillis));
    }

    boolean isUnderSyncpoint() {
        return mode == GetMode.SYNCPOINT;
    }

    @Override
    boolean isTracked() {
        return mode == GetMode.REMOVE;
    }

    @Override
    void read(Frame frame) throws ProtocolException {
        if (mode != null) {
            message = Get.message(frame.body);
        }
    }

    /** It is sent again if it took no message, or at most a non-persistent one, which the failover has lost anyway. */
    @Override
    MqiException resolve(ResumeReport report, Conversation next) {
        ResumeReport.Outcome outcome = report.of(sequence);
        if (outcome == null) {
            return Objects.requireNonNullElse(report.doubtAbout(sequence, true), RETRY);
        }
        message = outcome.got;
        return message != null ? null
                : new MqiException(Reason.CALL_INTERRUPTED, "it took a message that the queue manager could not keep");
    }

    @Override
    void ended() {
        connection.unit.gets -= isUnderSyncpoint() ? 1 : 0;
        if (isUnderSyncpoint() && failedWith(Reason.BACKED_OUT) && connection.unit.state == Unit.State.EMPTY) {
            connection.unit.state = Unit.State.OPEN; // The server refuses more work until it is told of the unit's end.
        }
        if (message == null) {
            return;
        }
        if (isUnderSyncpoint()) {
            connection.unit.state = Unit.State.OPEN;
            work.holds(message.descriptor(), null);
        }
        handle.browsing = mode == GetMode.BROWSE_FIRST || mode == GetMode.BROWSE_NEXT;
        if (!handle.browsing) {
            connection.replies.arrived(handle, message.descriptor(), work);
        }
    }
}
