package io.github.troikamq.ra;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;

/** Lists and completes the prepared branches of all members. It holds no connection between calls. */
final class Recovery implements XAResource {
    /** How long one call waits for a failover. The transaction manager tries again. */
    static final int PATIENCE_SECONDS = 30;

    private final Members members;

    Recovery(Members members) {
        this.members = members;
    }

    static XAException failure(int code, String message, Throwable cause) {
        XAException failure = new XAException(message);
        failure.errorCode = code;
        failure.initCause(cause);
        return failure;
    }

    /** A list that lacked a member's branches would say that they are complete, so there is none in that case. */
    @Override
    public Xid[] recover(int flags) throws XAException {
        List<Xid> found = new ArrayList<>();
        if ((flags & TMSTARTRSCAN) != 0) {
            members.visit(member -> found.addAll(List.of(member.recover(TMSTARTRSCAN))));
        }
        return found.toArray(new Xid[0]);
    }

    /** Makes a call at each member until one knows the branch. */
    void complete(Members.Visit call) throws XAException {
        AtomicBoolean done = new AtomicBoolean();
        try {
            members.visit(member -> {
                try {
                    if (!done.get()) {
                        call.to(member);
                        done.set(true);
                    }
                } catch (XAException e) {
                    if (e.errorCode != XAException.XAER_NOTA) {
                        throw e;
                    }
                }
            });
        } catch (XAException e) {
            if (!done.get()) {
                throw e;
            }
        }
        if (!done.get()) {
            throw failure(XAException.XAER_NOTA, "no queue manager has the branch", null);
        }
    }

    @Override
    public void commit(Xid xid, boolean onePhase) throws XAException {
        complete(member -> member.commit(xid, onePhase));
    }

    @Override
    public void rollback(Xid xid) throws XAException {
        complete(member -> member.rollback(xid));
    }

    @Override
    public void forget(Xid xid) throws XAException {
        complete(member -> member.forget(xid));
    }

    private static XAException onlyForRecovery() {
        return failure(XAException.XAER_PROTO, "this resource is only for recovery", null);
    }

    @Override
    public void start(Xid xid, int flags) throws XAException {
        throw onlyForRecovery();
    }

    @Override
    public void end(Xid xid, int flags) throws XAException {
        throw onlyForRecovery();
    }

    @Override
    public int prepare(Xid xid) throws XAException {
        throw onlyForRecovery();
    }

    @Override
    public boolean isSameRM(XAResource other) {
        return other == this;
    }

    @Override
    public int getTransactionTimeout() {
        return 0;
    }

    @Override
    public boolean setTransactionTimeout(int seconds) {
        return false;
    }
}
