package io.github.troikamq.ra;

import io.github.troikamq.jms.ContainerSession;
import jakarta.jms.JMSException;
import java.util.Arrays;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;

/** A session's XA resource as a server gets it. Servers recover through any session, so it answers for all members. */
final class SessionResource implements XAResource {
    private final ContainerSession session;
    private final XAResource own;
    private final Members members;
    private final Recovery recovery;
    private volatile Throwable veto;
    private volatile Xid latest;
    /** A branch that is complete, though the server has yet to end it. */
    private volatile Xid settled;

    SessionResource(ContainerSession session, Members members) {
        this.session = session;
        this.members = members;
        own = session.getXAResource();
        recovery = new Recovery(members);
    }

    /** Makes the branch that is under way roll back, whatever the server means to do with it. Null withdraws that. */
    void veto(Throwable cause) {
        veto = cause;
    }

    /** Commits the branch that is under way, which must be all of its transaction's work. */
    void commitAlone() throws XAException {
        own.end(latest, TMSUCCESS);
        settled = latest;
        own.commit(latest, true);
    }

    private boolean isSettled(Xid xid) {
        Xid known = settled;
        return known != null && Arrays.equals(known.getGlobalTransactionId(), xid.getGlobalTransactionId())
                && Arrays.equals(known.getBranchQualifier(), xid.getBranchQualifier());
    }

    @Override
    public void start(Xid xid, int flags) throws XAException {
        own.start(xid, flags);
        latest = xid;
        try {
            members.requireRecoverable(session.queueManager()); // only now can it no longer move
        } catch (JMSException e) {
            own.end(xid, TMFAIL);
            own.rollback(xid);
            throw Recovery.failure(XAException.XAER_RMERR, e.getMessage(), e);
        }
    }

    @Override
    public void end(Xid xid, int flags) throws XAException {
        if (isSettled(xid)) {
            return;
        }
        Throwable cause = veto;
        own.end(xid, cause == null ? flags : TMFAIL);
        if (cause != null && (flags & TMFAIL) == 0) {
            throw Recovery.failure(XAException.XA_RBROLLBACK, "the message could not be delivered", cause);
        }
    }

    @Override
    public int prepare(Xid xid) throws XAException {
        return isSettled(xid) ? XA_RDONLY : own.prepare(xid);
    }

    private void complete(Xid xid, Members.Visit call) throws XAException {
        if (isSettled(xid)) {
            return;
        }
        try {
            call.to(own);
        } catch (XAException e) {
            if (e.errorCode != XAException.XAER_NOTA || !members.isGroup()) {
                throw e;
            }
            recovery.complete(call);
        }
    }

    @Override
    public void commit(Xid xid, boolean onePhase) throws XAException {
        complete(xid, member -> member.commit(xid, onePhase));
    }

    @Override
    public void rollback(Xid xid) throws XAException {
        complete(xid, member -> member.rollback(xid));
    }

    @Override
    public void forget(Xid xid) throws XAException {
        complete(xid, member -> member.forget(xid));
    }

    @Override
    public Xid[] recover(int flags) throws XAException {
        return (members.isGroup() ? recovery : own).recover(flags);
    }

    /** A branch is never joined, so that each one has one session to say whether it may commit. */
    @Override
    public boolean isSameRM(XAResource other) {
        return other == this;
    }

    @Override
    public int getTransactionTimeout() throws XAException {
        return own.getTransactionTimeout();
    }

    @Override
    public boolean setTransactionTimeout(int seconds) throws XAException {
        return own.setTransactionTimeout(seconds);
    }
}
