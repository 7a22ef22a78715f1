package io.github.troikamq.jms;

import jakarta.jms.BytesMessage;
import jakarta.jms.ConnectionMetaData;
import jakarta.jms.Destination;
import jakarta.jms.ExceptionListener;
import jakarta.jms.IllegalStateRuntimeException;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.JMSProducer;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Queue;
import jakarta.jms.QueueBrowser;
import jakarta.jms.StreamMessage;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TemporaryTopic;
import jakarta.jms.TextMessage;
import jakarta.jms.Topic;
import java.io.Serializable;
import java.util.concurrent.atomic.AtomicInteger;

/** The simplified API's connection and session in one. Contexts made from one another share the connection. */
class TroikaContext implements JMSContext {
    private final TroikaConnection connection;
    /** How many contexts have the connection open. */
    private final AtomicInteger users;
    private final int mode;

    /** Null until it is needed, so that a client id can be set first. */
    private TroikaSession session;
    private volatile boolean autoStart = true;
    private volatile boolean closed;

    TroikaContext(TroikaConnection connection, int mode) {
        this(connection, new AtomicInteger(), mode);
    }

    private TroikaContext(TroikaConnection connection, AtomicInteger users, int mode) {
        this.connection = connection;
        this.users = users;
        this.mode = mode;
        users.incrementAndGet();
    }

    TroikaSession newSession() throws JMSException {
        return connection.createSession(mode);
    }

    final synchronized TroikaSession session() throws JMSException {
        checkOpen();
        if (session == null) {
            session = newSession();
        }
        return session;
    }

    private TroikaConnection connection() {
        checkOpen();
        return connection;
    }

    private void checkOpen() {
        if (closed) {
            throw new IllegalStateRuntimeException("the context is closed");
        }
    }

    private JMSConsumer consumer(Failures.Call<TroikaConsumer> create) {
        JMSConsumer consumer = new ContextConsumer(Failures.unchecked(create));
        if (autoStart) {
            start();
        }
        return consumer;
    }

    @Override
    public JMSContext createContext(int sessionMode) {
        Failures.runUnchecked(() -> TroikaConnection.checkMode(sessionMode));
        return new TroikaContext(connection(), users, sessionMode);
    }

    @Override
    public JMSProducer createProducer() {
        return Failures.unchecked(() -> new ContextProducer(session()));
    }

    @Override
    public String getClientID() {
        return Failures.unchecked(() -> connection().getClientID());
    }

    @Override
    public void setClientID(String id) {
        Failures.runUnchecked(() -> connection().setClientID(id));
    }

    @Override
    public ConnectionMetaData getMetaData() {
        return Failures.unchecked(() -> connection().getMetaData());
    }

    @Override
    public ExceptionListener getExceptionListener() {
        return Failures.unchecked(() -> connection().getExceptionListener());
    }

    @Override
    public void setExceptionListener(ExceptionListener listener) {
        Failures.runUnchecked(() -> connection().setExceptionListener(listener));
    }

    @Override
    public void start() {
        Failures.runUnchecked(() -> connection().start());
    }

    @Override
    public void stop() {
        Failures.runUnchecked(() -> connection().stop());
    }

    @Override
    public void setAutoStart(boolean value) {
        checkOpen();
        autoStart = value;
    }

    @Override
    public boolean getAutoStart() {
        checkOpen();
        return autoStart;
    }

    @Override
    public boolean getTransacted() {
        return getSessionMode() == SESSION_TRANSACTED;
    }

    @Override
    public int getSessionMode() {
        checkOpen();
        return mode;
    }

    @Override
    public void commit() {
        Failures.runUnchecked(() -> session().commit());
    }

    @Override
    public void rollback() {
        Failures.runUnchecked(() -> session().rollback());
    }

    @Override
    public void recover() {
        Failures.runUnchecked(() -> session().recover());
    }

    @Override
    public void acknowledge() {
        Failures.runUnchecked(() -> session().acknowledge());
    }

    @Override
    public void unsubscribe(String name) {
        Failures.runUnchecked(() -> session().unsubscribe(name));
    }

    @Override
    public Message createMessage() {
        return Failures.unchecked(() -> session().createMessage());
    }

    @Override
    public BytesMessage createBytesMessage() {
        return Failures.unchecked(() -> session().createBytesMessage());
    }

    @Override
    public MapMessage createMapMessage() {
        return Failures.unchecked(() -> session().createMapMessage());
    }

    @Override
    public ObjectMessage createObjectMessage() {
        return Failures.unchecked(() -> session().createObjectMessage());
    }

    @Override
    public ObjectMessage createObjectMessage(Serializable object) {
        return Failures.unchecked(() -> session().createObjectMessage(object));
    }

    @Override
    public StreamMessage createStreamMessage() {
        return Failures.unchecked(() -> session().createStreamMessage());
    }

    @Override
    public TextMessage createTextMessage() {
        return Failures.unchecked(() -> session().createTextMessage());
    }

    @Override
    public TextMessage createTextMessage(String text) {
        return Failures.unchecked(() -> session().createTextMessage(text));
    }

    @Override
    public Queue createQueue(String name) {
        return Failures.unchecked(() -> session().createQueue(name));
    }

    @Override
    public Topic createTopic(String name) {
        return Failures.unchecked(() -> session().createTopic(name));
    }

    @Override
    public TemporaryQueue createTemporaryQueue() {
        return Failures.unchecked(() -> session().createTemporaryQueue());
    }

    @Override
    public TemporaryTopic createTemporaryTopic() {
        return Failures.unchecked(() -> session().createTemporaryTopic());
    }

    @Override
    public QueueBrowser createBrowser(Queue queue) {
        return Failures.unchecked(() -> session().createBrowser(queue));
    }

    @Override
    public QueueBrowser createBrowser(Queue queue, String selector) {
        return Failures.unchecked(() -> session().createBrowser(queue, selector));
    }

    @Override
    public JMSConsumer createConsumer(Destination destination) {
        return consumer(() -> session().createConsumer(destination));
    }

    @Override
    public JMSConsumer createConsumer(Destination destination, String selector) {
        return consumer(() -> session().createConsumer(destination, selector));
    }

    @Override
    public JMSConsumer createConsumer(Destination destination, String selector, boolean noLocal) {
        return consumer(() -> session().createConsumer(destination, selector, noLocal));
    }

    @Override
    public JMSConsumer createDurableConsumer(Topic topic, String name) {
        return consumer(() -> session().createDurableConsumer(topic, name));
    }

    @Override
    public JMSConsumer createDurableConsumer(Topic topic, String name, String selector, boolean noLocal) {
        return consumer(() -> session().createDurableConsumer(topic, name, selector, noLocal));
    }

    @Override
    public JMSConsumer createSharedConsumer(Topic topic, String name) {
        return consumer(() -> session().createSharedConsumer(topic, name));
    }

    @Override
    public JMSConsumer createSharedConsumer(Topic topic, String name, String selector) {
        return consumer(() -> session().createSharedConsumer(topic, name, selector));
    }

    @Override
    public JMSConsumer createSharedDurableConsumer(Topic topic, String name) {
        return consumer(() -> session().createSharedDurableConsumer(topic, name));
    }

    @Override
    public JMSConsumer createSharedDurableConsumer(Topic topic, String name, String selector) {
        return consumer(() -> session().createSharedDurableConsumer(topic, name, selector));
    }

    @Override
    public void close() {
        Failures.runUnchecked(() -> {
            TroikaSession made;
            synchronized (this) {
                made = session;
            }
            if (made != null) {
                made.close();
            }
            if (markClosed() && users.decrementAndGet() == 0) {
                connection.close();
            }
        });
    }

    private synchronized boolean markClosed() {
        boolean wasOpen = !closed;
        closed = true;
        return wasOpen;
    }
}
