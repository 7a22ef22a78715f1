package io.github.troikamq.jms;

import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.XASession;

/** What every XA session of this provider can do. A container uses it to lend one session out in any mode. */
public interface ContainerSession extends XASession {
    /** Reports whether what is sent and received now belongs to a transaction manager's branch. */
    boolean inBranch();

    /**
     * Rolls back the work that is outside any branch, and sets the session mode of such work from now on. With
     * SESSION_TRANSACTED, {@link #commit} and {@link #rollback} end it.
     */
    void setLocalMode(int mode) throws JMSException;

    /** Returns the name of the queue manager that the session is connected to now. */
    String queueManager();

    /** Returns the session in the simplified API. Closing that closes the connection. */
    JMSContext asContext();
}
