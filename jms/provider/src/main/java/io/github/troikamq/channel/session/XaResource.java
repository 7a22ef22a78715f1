package io.github.troikamq.channel.session;

import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.wire.BranchId;
import io.github.troikamq.channel.wire.Handshake;
import io.github.troikamq.channel.wire.Segment;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;

/**
 * A connection as a resource manager. Whatever keeps a call from learning its outcome is XAER_RMFAIL, and a branch is
 * never asked about at a queue manager other than its own.
 */
final class XaResource implements XAResource {
    private static final int SCAN_STEP = 100;
    private static final String LOST = "the connection was lost, and the branch is rolled back";
    /** The branches that this process has started and not seen completed. Any resource may complete one. */
    private static final Map<BranchId, Branch> INCOMPLETE = new ConcurrentHashMap<>();

    private final Connection connection;
    private final Dispatcher dispatcher;
    private final Unit unit;
    /** Admits one call at a time. */
    private final Object turn = new Object();
    private final Set<BranchId> started = new HashSet<>();
    private final Set<BranchId> suspended = new HashSet<>();
    /** Those that were associated or suspended on a link that failed, and have yet to be ended. */
    private final Set<BranchId> lost = new HashSet<>();
    private boolean starting;
    /** The thread that made the latest association. */
    private Thread worker;
    private volatile int timeoutSeconds;

    private static final class Branch {
        final String queueManagerId;
        /** Its work is said to be undone. The queue manager may yet have it, if only the answer to an end was lost. */
        volatile boolean doomed;

        Branch(String queueManagerId) {
            this.queueManagerId = queueManagerId;
        }
    }

    XaResource(Connection connection) {
        this.connection = connection;
        dispatcher = connection.dispatcher;
        unit = connection.unit;
    }

    /** Reports whether a move would part the connection from a branch. */
    boolean hasBranches() {
        started.removeIf(id -> !INCOMPLETE.containsKey(id));
        return starting || !started.isEmpty();
    }

    void linkLost() {
        suspended.forEach(this::lose);
        suspended.clear();
        if (unit.branch != null) {
            lose(unit.branch);
        }
    }

    private void lose(BranchId id) {
        lost.add(id);
        Branch branch = INCOMPLETE.get(id);
        if (branch != null) {
            branch.doomed = true;
        }
    }

    void forgetBranches() {
        started.forEach(INCOMPLETE::remove);
    }

    private static XAException failure(int code, String detail) {
        XAException e = new XAException(detail.isEmpty() ? "XA return code " + code : detail);
        e.errorCode = code;
        return e;
    }

    private static BranchId check(Xid xid) throws XAException {
        BranchId id = BranchId.of(xid);
        if (id == null) {
            throw failure(XAException.XAER_INVAL, "the XID is not valid");
        }
        return id;
    }

    /** Makes a call on a branch, or on none if the id is null. */
    private XaCall invoke(BranchId id, Dispatcher.Sender<XaCall> sender) throws XAException {
        connection.instance.home.keepForXa();
        synchronized (turn) {
            try {
                return dispatcher.invoke(null, on -> {
                    Branch branch = id == null ? null : INCOMPLETE.get(id);
                    if (branch != null && !branch.queueManagerId.equals(on.link.queueManagerId())) {
                        return XaCall.decided(XAException.XAER_RMFAIL, "the branch is at " + branch.queueManagerId
                                + ", and the connection at " + on.link.queueManagerId());
                    }
                    return on.link.has(Handshake.FEATURE_XA) ? sender.send(on)
                            : XaCall.decided(XAException.XAER_RMFAIL, "the queue manager has no XA; upgrade it");
                });
            } catch (MqiException e) {
                throw (XAException) failure(XAException.XAER_RMFAIL, e.getMessage()).initCause(e);
            }
        }
    }

    private static void throwUnlessOk(XaCall call) throws XAException {
        if (call.code != XA_OK) {
            throw failure(call.code, call.detail);
        }
    }

    /** A failover forgets a branch that is not prepared, and that is a rollback. */
    private static void explainNoSuchBranch(XaCall call, boolean known) {
        if (known && call.code == XAException.XAER_NOTA) {
            call.code = XAException.XA_RBCOMMFAIL;
            call.detail = LOST;
        }
    }

    @Override
    public void start(Xid xid, int flags) throws XAException {
        BranchId id = check(xid);
        Boundary.Ticket ticket = new Boundary.Ticket(Boundary.Kind.UNIT);
        XaCall call = invoke(id, on -> {
            unit.drainGets(on);
            if (!dispatcher.isUsable(on) || !connection.gate.mayBeginBranch(ticket) && dispatcher.pause(null, 0)) {
                throw Call.RETRY;
            }
            if (unit.branch != null) {
                return XaCall.decided(XAException.XAER_PROTO, "the connection has yet to end branch " + unit.branch);
            }
            if (unit.state != Unit.State.EMPTY) {
                return XaCall.decided(XAException.XAER_OUTSIDE, "the connection has a local unit of work");
            }
            if (flags != TMNOFLAGS && lost.contains(id)) {
                return XaCall.decided(XAException.XA_RBCOMMFAIL, LOST);
            }
            return dispatcher.send(on, new Start(id, flags, on), id.request(Segment.XA_START, flags, timeoutSeconds));
        });
        explainNoSuchBranch(call, INCOMPLETE.containsKey(id));
        throwUnlessOk(call);
    }

    @Override
    public void end(Xid xid, int flags) throws XAException {
        BranchId id = check(xid);
        XaCall call;
        synchronized (dispatcher) {
            if ((flags & TMFAIL) != 0) {
                abandonUnlessWorker(id);
            }
            call = endIfLost(id); // without waiting for the reconnection
        }
        if (call == null) {
            call = invoke(id, on -> {
                unit.drainGets(on);
                if (!dispatcher.isUsable(on)) {
                    throw Call.RETRY;
                }
                return Objects.requireNonNullElseGet(endIfLost(id),
                        () -> dispatcher.send(on, new End(id, flags), id.request(Segment.XA_END, flags, 0)));
            });
        }
        if ((flags & TMFAIL) == 0 || !XaCall.isRollback(call.code)) {
            throwUnlessOk(call);
        }
    }

    /** Otherwise what the worker sends or receives next would be outside any transaction, and take effect at once. */
    private void abandonUnlessWorker(BranchId id) {
        if (id.equals(unit.branch) && Thread.currentThread() != worker) {
            unit.abandoned = true;
        }
    }

    private XaCall endIfLost(BranchId id) {
        if (!lost.remove(id)) {
            return null;
        }
        dissociate(id);
        return XaCall.decided(XAException.XA_RBCOMMFAIL, LOST);
    }

    private void dissociate(BranchId id) {
        suspended.remove(id);
        if (id.equals(unit.branch)) {
            unit.branch = null;
            unit.beginNext();
        }
    }

    /** A call that changes which branch work under syncpoint joins. No get is sent while it is under way. */
    private class Association extends XaCall {
        Association() {
            unit.barriers++;
        }

        @Override
        void ended() {
            unit.barriers--;
        }
    }

    private final class Start extends Association {
        private final BranchId id;
        private final int flags;
        private final String queueManagerId;
        private final Thread caller = Thread.currentThread();

        Start(BranchId id, int flags, Conversation on) {
            this.id = id;
            this.flags = flags;
            queueManagerId = on.link.queueManagerId();
            starting = true;
        }

        @Override
        MqiException lost(MqiException cause) {
            if (flags != TMNOFLAGS) { // it may have been associated, and then it is rolled back
                lose(id);
            }
            return RETRY;
        }

        @Override
        void ended() {
            super.ended();
            starting = false;
            if (failure == null && code == XA_OK) {
                hasBranches(); // forgets those that others have completed
                if (flags == TMNOFLAGS || !INCOMPLETE.containsKey(id)) {
                    INCOMPLETE.put(id, new Branch(queueManagerId));
                }
                started.add(id);
                suspended.remove(id);
                lost.remove(id);
                unit.branch = id;
                unit.abandoned = false;
                worker = caller;
            }
        }
    }

    private final class End extends Association {
        private final BranchId id;
        private final int flags;

        End(BranchId id, int flags) {
            this.id = id;
            this.flags = flags;
        }

        @Override
        void ended() {
            super.ended();
            if (failure == null && (code == XA_OK || isRollback(code))) {
                dissociate(id);
                if (code == XA_OK && (flags & TMSUSPEND) != 0) {
                    suspended.add(id);
                }
            }
        }
    }

    private XaCall complete(Xid xid, int type, int flags) throws XAException {
        BranchId id = check(xid);
        boolean firstPhase = type == Segment.XA_PREPARE || flags == TMONEPHASE;
        Branch branch = INCOMPLETE.get(id);
        if (firstPhase && branch != null && branch.doomed) {
            rollback(id);
            return XaCall.decided(XAException.XA_RBCOMMFAIL, LOST);
        }
        XaCall call = invoke(id, on -> {
            if (lost.remove(id)) { // a transaction manager may give up on it without an end
                abandonUnlessWorker(id);
                dissociate(id);
            }
            return dispatcher.send(on, new XaCall(), id.request(type, flags, 0));
        });
        boolean prepared = type == Segment.XA_PREPARE && call.code == XA_OK;
        if (!prepared && call.code != XAException.XA_RETRY && call.code >= 0 || call.code == XAException.XAER_NOTA) {
            INCOMPLETE.remove(id);
        }
        explainNoSuchBranch(call, branch != null && firstPhase);
        if (branch != null && type == Segment.XA_ROLLBACK && call.code == XAException.XAER_NOTA) {
            call.code = XA_OK;
        }
        return call;
    }

    @Override
    public int prepare(Xid xid) throws XAException {
        XaCall call = complete(xid, Segment.XA_PREPARE, TMNOFLAGS);
        if (call.code != XA_RDONLY) {
            throwUnlessOk(call);
        }
        return call.code;
    }

    @Override
    public void commit(Xid xid, boolean onePhase) throws XAException {
        throwUnlessOk(complete(xid, Segment.XA_COMMIT, onePhase ? TMONEPHASE : TMNOFLAGS));
    }

    @Override
    public void rollback(Xid xid) throws XAException {
        throwUnlessOk(complete(xid, Segment.XA_ROLLBACK, TMNOFLAGS));
    }

    @Override
    public void forget(Xid xid) throws XAException {
        throwUnlessOk(complete(xid, Segment.XA_FORGET, TMNOFLAGS));
    }

    /** The start of a scan gives all the branches, since some transaction managers read no further. */
    @Override
    public Xid[] recover(int flags) throws XAException {
        if ((flags & ~(TMSTARTRSCAN | TMENDRSCAN)) != 0) {
            throw failure(XAException.XAER_INVAL, "recover takes only TMSTARTRSCAN and TMENDRSCAN");
        }
        connection.instance.anchored = true;
        List<Xid> found = new ArrayList<>();
        AtomicReference<Conversation> scanning = new AtomicReference<>();
        synchronized (turn) {
            for (boolean more = (flags & TMSTARTRSCAN) != 0; more;) {
                XaCall call = invoke(null, on -> {
                    boolean anew = scanning.getAndSet(on) != on;
                    if (anew) {
                        found.clear();
                    }
                    return dispatcher.send(on, new XaCall(), BranchId.recover(anew ? TMSTARTRSCAN : 0, SCAN_STEP));
                });
                throwUnlessOk(call);
                found.addAll(call.recovered);
                more = call.recovered.size() == SCAN_STEP;
            }
        }
        return found.toArray(new Xid[0]);
    }

    @Override
    public boolean isSameRM(XAResource other) {
        if (!(other instanceof XaResource)) {
            return false;
        }
        Connection peer = ((XaResource) other).connection;
        return connection.reconnector.lastLink().sameQueueManager(peer.reconnector.lastLink())
                && connection.instance.dialer.settings.user.equals(peer.instance.dialer.settings.user);
    }

    @Override
    public int getTransactionTimeout() {
        return timeoutSeconds;
    }

    @Override
    public boolean setTransactionTimeout(int seconds) throws XAException {
        if (seconds < 0) {
            throw failure(XAException.XAER_INVAL, "the timeout is negative");
        }
        timeoutSeconds = seconds;
        return true;
    }
}
