package io.github.troikamq.jms;

import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.dial.Dialer;
import jakarta.jms.JMSException;
import jakarta.jms.XAConnection;
import jakarta.jms.XAJMSContext;
import jakarta.jms.XAQueueConnection;
import jakarta.jms.XAQueueConnectionFactory;
import jakarta.jms.XATopicConnection;
import jakarta.jms.XATopicConnectionFactory;
import java.util.Set;

/** Makes connections whose sessions can take part in a transaction manager's transactions. */
public class TroikaXAConnectionFactory extends TroikaConnectionFactory
        implements XAQueueConnectionFactory, XATopicConnectionFactory {
    private static final long serialVersionUID = 1L;

    /** Makes a factory for port 1414 of this host. */
    public TroikaXAConnectionFactory() {
    }

    /**
     * Returns the names under which to look for this factory's branches: its queue manager's or group's, and that of
     * each entry in the channel table that shares an address with it. Some may be groups.
     */
    public final Set<String> queueManagerNames() throws JMSException {
        try {
            return new Dialer(settings(null, null)).queueManagerNames();
        } catch (MqiException e) {
            throw Failures.of("list the queue managers", e);
        }
    }

    @Override
    public XAConnection createXAConnection() throws JMSException {
        return createXAConnection(null, null);
    }

    @Override
    public XAConnection createXAConnection(String user, String password) throws JMSException {
        return new TroikaXAConnection(this, user, password, Domain.ANY);
    }

    @Override
    public XAQueueConnection createXAQueueConnection() throws JMSException {
        return createXAQueueConnection(null, null);
    }

    @Override
    public XAQueueConnection createXAQueueConnection(String user, String password) throws JMSException {
        return new TroikaXAConnection(this, user, password, Domain.QUEUES);
    }

    @Override
    public XATopicConnection createXATopicConnection() throws JMSException {
        return createXATopicConnection(null, null);
    }

    @Override
    public XATopicConnection createXATopicConnection(String user, String password) throws JMSException {
        return new TroikaXAConnection(this, user, password, Domain.TOPICS);
    }

    @Override
    public XAJMSContext createXAContext() {
        return createXAContext(null, null);
    }

    @Override
    public XAJMSContext createXAContext(String user, String password) {
        return Failures.unchecked(() -> new TroikaXAContext(new TroikaXAConnection(this, user, password, Domain.ANY)));
    }
}
