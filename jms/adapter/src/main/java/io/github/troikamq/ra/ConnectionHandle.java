package io.github.troikamq.ra;

import jakarta.jms.ConnectionConsumer;
import jakarta.jms.ConnectionMetaData;
import jakarta.jms.Destination;
import jakarta.jms.ExceptionListener;
import jakarta.jms.IllegalStateException;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Queue;
import jakarta.jms.QueueConnection;
import jakarta.jms.QueueSession;
import jakarta.jms.ServerSessionPool;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import jakarta.jms.TopicConnection;
import jakarta.jms.TopicSession;

/** An application's hold on a pooled connection. It refuses what Jakarta EE forbids in a web or EJB container. */
public final class ConnectionHandle implements QueueConnection, TopicConnection {
    private final Temporaries temporaries = new Temporaries();
    private volatile PooledConnection pooled;
    private volatile boolean closed;
    private boolean started;
    /** The session or context, while one is open. */
    private Lease session;
    private int mode = Session.AUTO_ACKNOWLEDGE;

    ConnectionHandle(PooledConnection pooled) {
        this.pooled = pooled;
    }

    static IllegalStateException forbidden(String call) {
        return new IllegalStateException(call + "() may not be used in a Jakarta EE web or EJB container");
    }

    PooledConnection pooled() throws IllegalStateException {
        if (closed) {
            throw new IllegalStateException("the connection is closed");
        }
        return pooled;
    }

    Temporaries temporaries() {
        return temporaries;
    }

    int mode() {
        return mode;
    }

    /** Returns the connection that the handle has had. Its producers and consumers are made again when next used. */
    PooledConnection moveTo(PooledConnection next) throws JMSException {
        PooledConnection last = pooled;
        if (next != last) {
            if (session != null) {
                session.detach();
                last.setMode(Session.AUTO_ACKNOWLEDGE);
                next.setMode(mode);
            }
            pooled = next;
            if (started) {
                next.connection.start();
            }
        }
        return last;
    }

    /** Within a transaction of the server's, the mode that is asked for counts for nothing. */
    private Object open(int wanted, Lease.Source source, Class<?>... types) throws JMSException {
        if (session != null) {
            throw new IllegalStateException("in a Jakarta EE container a connection has one session at a time");
        }
        mode = pooled().isEnlisted() ? Session.AUTO_ACKNOWLEDGE : wanted;
        pooled.setMode(mode);
        session = new Lease(this, null, source, types);
        return session.proxy;
    }

    void sessionClosed() throws JMSException {
        session = null;
        if (!pooled.isBroken()) {
            pooled.setMode(Session.AUTO_ACKNOWLEDGE);
        }
    }

    /** Returns the handle as a context, which closes it. */
    JMSContext intoContext(int wanted) throws JMSException {
        try {
            return (JMSContext) open(wanted, () -> pooled().session.asContext(), JMSContext.class);
        } catch (JMSException e) {
            close();
            throw e;
        }
    }

    @Override
    public Session createSession(int wanted) throws JMSException {
        return (Session) open(wanted, () -> pooled().session, QueueSession.class, TopicSession.class);
    }

    @Override
    public Session createSession() throws JMSException {
        return createSession(Session.AUTO_ACKNOWLEDGE);
    }

    @Override
    public Session createSession(boolean transacted, int acknowledgeMode) throws JMSException {
        int untransacted = acknowledgeMode == Session.SESSION_TRANSACTED ? Session.AUTO_ACKNOWLEDGE : acknowledgeMode;
        return createSession(transacted ? Session.SESSION_TRANSACTED : untransacted);
    }

    @Override
    public QueueSession createQueueSession(boolean transacted, int acknowledgeMode) throws JMSException {
        return (QueueSession) createSession(transacted, acknowledgeMode);
    }

    @Override
    public TopicSession createTopicSession(boolean transacted, int acknowledgeMode) throws JMSException {
        return (TopicSession) createSession(transacted, acknowledgeMode);
    }

    @Override
    public void start() throws JMSException {
        pooled().connection.start();
        started = true;
    }

    @Override
    public void close() throws JMSException {
        if (closed) {
            return;
        }
        closed = true;
        try {
            if (session != null) {
                session.close();
            }
            temporaries.deleteAll();
        } finally {
            pooled.closed(this);
        }
    }

    @Override
    public String getClientID() throws JMSException {
        return pooled().connection.getClientID();
    }

    @Override
    public ConnectionMetaData getMetaData() throws JMSException {
        return pooled().connection.getMetaData();
    }

    @Override
    public ExceptionListener getExceptionListener() {
        return null;
    }

    @Override
    public void setExceptionListener(ExceptionListener listener) throws JMSException {
        throw forbidden("setExceptionListener");
    }

    @Override
    public void setClientID(String id) throws JMSException {
        throw forbidden("setClientID");
    }

    @Override
    public void stop() throws JMSException {
        throw forbidden("stop");
    }

    @Override
    public ConnectionConsumer createConnectionConsumer(Destination from, String selector,
            ServerSessionPool pool, int maxMessages) throws JMSException {
        throw forbidden("createConnectionConsumer");
    }

    @Override
    public ConnectionConsumer createConnectionConsumer(Queue from, String selector,
            ServerSessionPool pool, int maxMessages) throws JMSException {
        throw forbidden("createConnectionConsumer");
    }

    @Override
    public ConnectionConsumer createConnectionConsumer(Topic from, String selector,
            ServerSessionPool pool, int maxMessages) throws JMSException {
        throw forbidden("createConnectionConsumer");
    }

    @Override
    public ConnectionConsumer createDurableConnectionConsumer(Topic from, String name, String selector,
            ServerSessionPool pool, int maxMessages) throws JMSException {
        throw forbidden("createDurableConnectionConsumer");
    }

    @Override
    public ConnectionConsumer createSharedConnectionConsumer(Topic from, String name, String selector,
            ServerSessionPool pool, int maxMessages) throws JMSException {
        throw forbidden("createSharedConnectionConsumer");
    }

    @Override
    public ConnectionConsumer createSharedDurableConnectionConsumer(Topic from, String name, String selector,
            ServerSessionPool pool, int maxMessages) throws JMSException {
        throw forbidden("createSharedDurableConnectionConsumer");
    }
}
