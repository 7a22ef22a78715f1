package io.github.troikamq.jms;

import io.github.troikamq.channel.MqiConnection;
import jakarta.jms.JMSException;
import jakarta.jms.QueueSession;
import jakarta.jms.Session;
import jakarta.jms.TopicSession;
import jakarta.jms.XAQueueSession;
import jakarta.jms.XATopicSession;
import javax.transaction.xa.XAResource;

/** A session whose transactions are a transaction manager's. Outside one, it acknowledges automatically. */
final class TroikaXASession extends TroikaSession implements XAQueueSession, XATopicSession {
    TroikaXASession(TroikaConnection connection, MqiConnection mqi, Domain domain) {
        super(connection, mqi, domain, SESSION_TRANSACTED, true);
    }

    @Override
    public XAResource getXAResource() {
        return mqi.xaResource();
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
