package io.github.troikamq.jms;

import jakarta.jms.JMSException;
import jakarta.jms.XAQueueConnection;
import jakarta.jms.XAQueueSession;
import jakarta.jms.XATopicConnection;
import jakarta.jms.XATopicSession;

/** A connection that can also make XA sessions. */
final class TroikaXAConnection extends TroikaConnection implements XAQueueConnection, XATopicConnection {
    TroikaXAConnection(FactoryProperties factory, String user, String password, Domain domain) throws JMSException {
        super(factory, user, password, domain);
    }

    @Override
    public TroikaXASession createXASession() throws JMSException {
        return addSession(mqi -> new TroikaXASession(this, mqi, Domain.ANY));
    }

    @Override
    public XAQueueSession createXAQueueSession() throws JMSException {
        return addSession(mqi -> new TroikaXASession(this, mqi, Domain.QUEUES));
    }

    @Override
    public XATopicSession createXATopicSession() throws JMSException {
        return addSession(mqi -> new TroikaXASession(this, mqi, Domain.TOPICS));
    }
}
