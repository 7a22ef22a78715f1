package io.github.troikamq.jms;

import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.XAJMSContext;
import javax.transaction.xa.XAResource;

/** A context whose transactions are a transaction manager's. */
final class TroikaXAContext extends TroikaContext implements XAJMSContext {
    private final TroikaXAConnection xaConnection;

    TroikaXAContext(TroikaXAConnection connection) {
        super(connection, SESSION_TRANSACTED);
        this.xaConnection = connection;
    }

    @Override
    TroikaSession newSession() throws JMSException {
        return xaConnection.createXASession();
    }

    @Override
    public JMSContext getContext() {
        return this;
    }

    @Override
    public XAResource getXAResource() {
        return Failures.unchecked(() -> session().mqi.xaResource());
    }
}
