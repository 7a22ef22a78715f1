package io.github.troikamq.jms;

import io.github.troikamq.channel.MqiConnection;
import io.github.troikamq.channel.MqiException;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.QueueSession;
import jakarta.jms.Session;
import jakarta.jms.TopicSession;
import jakarta.jms.XAQueueSession;
import jakarta.jms.XATopicSession;
import javax.transaction.xa.XAResource;

/** A session whose transactions are a transaction manager's. Outside one, it acknowledges automatically. */
final class TroikaXASession extends TroikaSession implements ContainerSession, XAQueueSession, XATopicSession {
    TroikaXASession(TroikaConnection connection, MqiConnection mqi, Domain domain) {
        super(connection, mqi, domain, SESSION_TRANSACTED, true);
    }

    @Override
    public XAResource getXAResource() {
        return mqi.xaResource();
    }

    @Override
    public boolean inBranch() {
        return unit.inBranch();
    }

    @Override
    public void setLocalMode(int mode) throws JMSException {
        TroikaConnection.checkMode(mode);
        try {
            unit.setLocalMode(mode);
        } catch (MqiException e) {
            throw Failures.of("roll back", e);
        }
    }

    @Override
    public String queueManager() {
        return mqi.queueManager();
    }

    @Override
    public JMSContext asContext() {
        return new TroikaContext(connection, SESSION_TRANSACTED) {
            @Override
            TroikaSession newSession() {
                return TroikaXASession.this;
            }
        };
    }

    @Override
    public Session getSession() throws JMSException {
        checkOpen();
        return this;
    }

    @Override
    public QueueSession getQueueSession() throws JMSException {
        checkOpen();
        return this;
    }

    @Override
    public TopicSession getTopicSession() throws JMSException {
        checkOpen();
        return this;
    }
}
