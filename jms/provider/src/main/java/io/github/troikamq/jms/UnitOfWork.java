package io.github.troikamq.jms;

import io.github.troikamq.channel.MqiConnection;
import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.Reason;
import jakarta.jms.Session;

/**
 * What a session has sent and received and has yet to commit or acknowledge. Every acknowledgement mode but read-ahead
 * is a unit of work of the session's own MQI connection, and the modes differ in who commits it.
 */
final class UnitOfWork {
    private final MqiConnection mqi;
    private final int mode;
    private final boolean xa;

    /** The mode outside a branch. */
    private volatile int localMode;
    /** Whether the application has work in the unit. */
    private volatile boolean used;
    /** Whether a failover has backed out work that the application has not been told about. */
    private volatile boolean lost;
    /** A message that is acknowledged automatically, and has been got but not yet acknowledged. */
    private volatile Received pending;

    UnitOfWork(MqiConnection mqi, int mode, boolean xa) {
        this.mqi = mqi;
        this.mode = mode;
        this.xa = xa;
        localMode = xa ? Session.AUTO_ACKNOWLEDGE : mode;
    }

    int mode() {
        return mode;
    }

    boolean isXa() {
        return xa;
    }

    boolean inBranch() {
        return xa && mqi.inBranch();
    }

    /** Reports whether the session is outside any branch, and there has this mode. */
    boolean isLocally(int wanted) {
        return localMode == wanted && !inBranch();
    }

    /** Backs out the work that is outside any branch, and sets the mode of what follows. */
    void setLocalMode(int value) throws MqiException {
        localMode = value;
        try {
            returnPending();
            backOut();
        } catch (MqiException e) {
            if (e.getReason() != Reason.ENVIRONMENT_ERROR) { // the work is a branch's
                throw e;
            }
        }
    }

    /** Reports whether sends are part of a transaction. */
    boolean isTransacted() {
        return localMode == Session.SESSION_TRANSACTED || inBranch();
    }

    /** Reports whether each message is acknowledged as it is delivered. */
    boolean isAutomatic() {
        return localMode != Session.CLIENT_ACKNOWLEDGE && !isTransacted();
    }

    void noteWork() {
        used = !inBranch();
    }

    void commit() throws MqiException {
        if (lost) {
            backOut();
            throw new MqiException(Reason.BACKED_OUT, "the connection was lost, and the messages will come again");
        }
        used = false;
        mqi.commit();
    }

    void backOut() throws MqiException {
        lost = false;
        used = false;
        mqi.backOut();
    }

    /**
     * Lets gets go on after one has failed with BACKED_OUT, and reports whether they can. What the application had done
     * is gone, so its next commit or acknowledgement will fail, and back out the rest.
     */
    boolean resumeAfterLoss() throws MqiException {
        if (inBranch()) {
            return false;
        }
        lost |= used;
        mqi.backOut();
        return true;
    }

    void setPending(Received received) {
        pending = received;
    }

    /** Returns the pending message if it is this reader's. Another's goes back, as a commit would acknowledge it. */
    Received takePending(Reader reader) throws MqiException {
        Received received = pending;
        if (received == null || received.reader != reader) {
            returnPending();
            return null;
        }
        pending = null;
        return received;
    }

    void returnPending() throws MqiException {
        Received received = pending;
        pending = null;
        if (received != null) {
            received.giveBack();
        }
    }
}
