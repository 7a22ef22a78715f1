package io.github.troikamq.jms;

import jakarta.jms.Connection;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.QueueConnection;
import jakarta.jms.QueueConnectionFactory;
import jakarta.jms.TopicConnection;
import jakarta.jms.TopicConnectionFactory;

/**
 * Makes connections to a queue manager. It serves as a queue and as a topic connection factory too.
 *
 * <pre>{@code
 * TroikaConnectionFactory factory = new TroikaConnectionFactory();
 * factory.setConnectionNameList("athos(1414),porthos(1414),aramis(1414)");
 * factory.setChannel("APP");
 * }</pre>
 */
public class TroikaConnectionFactory extends FactoryProperties
        implements QueueConnectionFactory, TopicConnectionFactory {
    private static final long serialVersionUID = 1L;

    /** Makes a factory for port 1414 of this host. */
    public TroikaConnectionFactory() {
    }

    @Override
    public Connection createConnection() throws JMSException {
        return createConnection(null, null);
    }

    @Override
    public Connection createConnection(String user, String password) throws JMSException {
        return new TroikaConnection(this, user, password, Domain.ANY);
    }

    @Override
    public QueueConnection createQueueConnection() throws JMSException {
        return createQueueConnection(null, null);
    }

    @Override
    public QueueConnection createQueueConnection(String user, String password) throws JMSException {
        return new TroikaConnection(this, user, password, Domain.QUEUES);
    }

    @Override
    public TopicConnection createTopicConnection() throws JMSException {
        return createTopicConnection(null, null);
    }

    @Override
    public TopicConnection createTopicConnection(String user, String password) throws JMSException {
        return new TroikaConnection(this, user, password, Domain.TOPICS);
    }

    @Override
    public JMSContext createContext() {
        return createContext(JMSContext.AUTO_ACKNOWLEDGE);
    }

    @Override
    public JMSContext createContext(int mode) {
        return createContext(null, null, mode);
    }

    @Override
    public JMSContext createContext(String user, String password) {
        return createContext(user, password, JMSContext.AUTO_ACKNOWLEDGE);
    }

    @Override
    public JMSContext createContext(String user, String password, int mode) {
        return Failures.unchecked(() -> {
            TroikaConnection.checkMode(mode);
            return new TroikaContext(new TroikaConnection(this, user, password, Domain.ANY), mode);
        });
    }
}
