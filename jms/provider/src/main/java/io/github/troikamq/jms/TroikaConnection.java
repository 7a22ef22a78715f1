package io.github.troikamq.jms;

import io.github.troikamq.channel.Application;
import io.github.troikamq.channel.Event;
import io.github.troikamq.channel.MqiConnection;
import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.session.Connector;
import io.github.troikamq.jms.message.ObjectFilter;
import jakarta.jms.ConnectionConsumer;
import jakarta.jms.ConnectionMetaData;
import jakarta.jms.Destination;
import jakarta.jms.ExceptionListener;
import jakarta.jms.IllegalStateException;
import jakarta.jms.JMSException;
import jakarta.jms.Queue;
import jakarta.jms.QueueConnection;
import jakarta.jms.QueueSession;
import jakarta.jms.ServerSessionPool;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.Topic;
import jakarta.jms.TopicConnection;
import jakarta.jms.TopicSession;
import java.lang.System.Logger.Level;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;

/** A connection: one application instance, whose first MQI connection holds its client id and temporary queues. */
class TroikaConnection implements QueueConnection, TopicConnection {
    final Temporaries temporaries = new Temporaries();

    private final Application application;
    private final Domain domain;
    private final ClientId clientId;
    private final ObjectFilter objectFilter;
    private final String temporaryModel;
    private final String temporaryPrefix;
    private final boolean matchTargetClient;
    private final boolean readAhead;
    private final int readAheadWindow;
    private final boolean putAsync;

    private final Set<TroikaSession> sessions = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean ended = new AtomicBoolean();
    private final Object closing = new Object();
    private volatile ExceptionListener exceptionListener;
    private volatile boolean reconnecting;
    private volatile boolean closed;
    private boolean started;

    TroikaConnection(FactoryProperties factory, String user, String password, Domain domain) throws JMSException {
        this.domain = domain;
        String filter = factory.getObjectFilter();
        objectFilter = new ObjectFilter(filter.isEmpty() ? System.getProperty("troika.jms.objectFilter") : filter);
        temporaryModel = factory.getTemporaryModel();
        temporaryPrefix = factory.getTempQPrefix();
        matchTargetClient = factory.getTargetClientMatching();
        readAhead = factory.getReadAheadAllowed() == 1;
        readAheadWindow = factory.getReadAheadWindow();
        putAsync = factory.getPutAsyncAllowed() == 1;
        try {
            application = Connector.connect(factory.settings(user, password));
        } catch (MqiException e) {
            throw Failures.of("connect", e);
        }
        application.setListener(this::onEvent);
        clientId = new ClientId(application.connection());
        if (!factory.getClientID().isEmpty()) {
            try {
                clientId.claim(factory.getClientID());
            } catch (JMSException e) {
                disconnect();
                throw e;
            }
        }
    }

    private void onEvent(Event event) {
        if (event.connection() == application.connection()) {
            reconnecting = event.kind() != Event.Kind.RECONNECTED;
        }
        if (event.kind() == Event.Kind.ENDED && !ended.getAndSet(true)) {
            report(Failures.of("stay connected", event.cause()));
        }
    }

    /** Tells the exception listener, on a thread from which it may close the connection. */
    final void report(JMSException failure) {
        ExceptionListener listener = exceptionListener;
        if (closed) {
            return;
        } else if (listener == null) {
            Failures.LOG.log(Level.WARNING, failure.getMessage());
            return;
        }
        new Thread(() -> {
            synchronized (ended) {
                listener.onException(failure);
            }
        }, "troika-jms-exception-listener").start();
    }

    final String origin() {
        return clientId.origin();
    }

    final String subscriptionName(String name, boolean durable) throws JMSException {
        return clientId.subscriptionName(name, durable);
    }

    final Inbound inbound(TroikaDestination source) {
        return new Inbound(source, temporaries, objectFilter, matchTargetClient);
    }

    final int readAheadWindow(TroikaDestination source) {
        return source.getReadAheadAllowed() == 1 || source.getReadAheadAllowed() < 0 && readAhead ? readAheadWindow : 0;
    }

    final boolean allowsAsyncPuts(TroikaDestination to) {
        return to.getPutAsyncAllowed() == 1 || to.getPutAsyncAllowed() < 0 && putAsync;
    }

    final TemporaryQueue createTemporaryQueue() throws JMSException {
        return temporaries.createQueue(application.connection(), temporaryModel, temporaryPrefix);
    }

    /** Makes a session on an MQI connection of its own. */
    final <S extends TroikaSession> S addSession(Function<MqiConnection, S> make) throws JMSException {
        use();
        S session;
        try {
            session = make.apply(application.newConnection());
        } catch (MqiException e) {
            throw Failures.of("create a session", e);
        }
        synchronized (sessions) {
            checkOpen();
            sessions.add(session);
            if (started) {
                session.gate.start();
            }
        }
        return session;
    }

    /** Reports whether the session has yet to be disconnected, which is then for the caller to do. */
    final boolean forget(TroikaSession session) {
        return sessions.remove(session);
    }

    static void checkMode(int mode) throws JMSException {
        if (mode < Session.SESSION_TRANSACTED || mode > Session.DUPS_OK_ACKNOWLEDGE) {
            throw new JMSException("the session mode " + mode + " is not one of JMS's");
        }
    }

    private TroikaSession createSession(Domain sessionDomain, boolean transacted, int acknowledgeMode)
            throws JMSException {
        int untransacted = acknowledgeMode == Session.SESSION_TRANSACTED ? Session.AUTO_ACKNOWLEDGE : acknowledgeMode;
        int mode = transacted ? Session.SESSION_TRANSACTED : untransacted;
        checkMode(mode);
        return addSession(mqi -> new TroikaSession(this, mqi, sessionDomain, mode, false));
    }

    @Override
    public TroikaSession createSession(int mode) throws JMSException {
        return createSession(Domain.ANY, mode == Session.SESSION_TRANSACTED, mode);
    }

    @Override
    public Session createSession() throws JMSException {
        return createSession(Session.AUTO_ACKNOWLEDGE);
    }

    @Override
    public Session createSession(boolean transacted, int acknowledgeMode) throws JMSException {
        return createSession(Domain.ANY, transacted, acknowledgeMode);
    }

    @Override
    public QueueSession createQueueSession(boolean transacted, int acknowledgeMode) throws JMSException {
        return createSession(Domain.QUEUES, transacted, acknowledgeMode);
    }

    @Override
    public TopicSession createTopicSession(boolean transacted, int acknowledgeMode) throws JMSException {
        return createSession(Domain.TOPICS, transacted, acknowledgeMode);
    }

    @Override
    public ConnectionConsumer createConnectionConsumer(Destination destination, String selector,
            ServerSessionPool pool, int maxMessages) throws JMSException {
        use();
        return consume(new Origin(this, destination, selector, false), pool, maxMessages);
    }

    @Override
    public ConnectionConsumer createConnectionConsumer(Queue destination, String selector, ServerSessionPool pool,
            int maxMessages) throws JMSException {
        return createConnectionConsumer((Destination) destination, selector, pool, maxMessages);
    }

    @Override
    public ConnectionConsumer createConnectionConsumer(Topic destination, String selector, ServerSessionPool pool,
            int maxMessages) throws JMSException {
        return createConnectionConsumer((Destination) destination, selector, pool, maxMessages);
    }

    @Override
    public ConnectionConsumer createDurableConnectionConsumer(Topic topic, String name, String selector,
            ServerSessionPool pool, int maxMessages) throws JMSException {
        return consume(subscription(topic, selector).named(this, name, true, false), pool, maxMessages);
    }

    @Override
    public ConnectionConsumer createSharedConnectionConsumer(Topic topic, String name, String selector,
            ServerSessionPool pool, int maxMessages) throws JMSException {
        return consume(subscription(topic, selector).named(this, name, false, true), pool, maxMessages);
    }

    @Override
    public ConnectionConsumer createSharedDurableConnectionConsumer(Topic topic, String name, String selector,
            ServerSessionPool pool, int maxMessages) throws JMSException {
        return consume(subscription(topic, selector).named(this, name, true, true), pool, maxMessages);
    }

    private Origin subscription(Topic topic, String selector) throws JMSException {
        use();
        domain.require(Domain.TOPICS, "createDurableConnectionConsumer");
        return new Origin(this, topic, selector, false);
    }

    private ConnectionConsumer consume(Origin origin, ServerSessionPool pool, int maxMessages) throws JMSException {
        TroikaSession own = createSession(Session.CLIENT_ACKNOWLEDGE);
        try {
            return new TroikaConnectionConsumer(own, origin.shareable(own), pool, maxMessages);
        } catch (JMSException e) {
            own.close();
            throw e;
        }
    }

    @Override
    public String getClientID() throws JMSException {
        checkOpen();
        return clientId.get();
    }

    @Override
    public void setClientID(String id) throws JMSException {
        checkOpen();
        clientId.claim(id);
    }

    @Override
    public ConnectionMetaData getMetaData() throws JMSException {
        checkOpen();
        return new TroikaMetaData();
    }

    @Override
    public ExceptionListener getExceptionListener() throws JMSException {
        checkOpen();
        return exceptionListener;
    }

    @Override
    public void setExceptionListener(ExceptionListener listener) throws JMSException {
        checkOpen();
        exceptionListener = listener;
    }

    @Override
    public void start() throws JMSException {
        use();
        synchronized (sessions) {
            started = true;
            sessions.forEach(session -> session.gate.start());
        }
    }

    @Override
    public void stop() throws JMSException {
        use();
        for (TroikaSession session : sessions) {
            session.checkNotInListener("stop");
        }
        synchronized (sessions) {
            started = false;
            sessions.forEach(session -> session.gate.stop());
        }
        sessions.forEach(session -> session.gate.drain(null));
    }

    @Override
    public void close() throws JMSException {
        for (TroikaSession session : sessions) {
            session.checkNotInListener("close");
            session.sender.completions.checkNotInListener("close");
        }
        synchronized (closing) {
            if (closed) {
                return;
            }
            // Listeners that are still at work may use the connection, and even make sessions.
            sessions.forEach(session -> session.gate.close());
            sessions.forEach(session -> session.gate.drain(null));
            synchronized (sessions) {
                closed = true;
            }
            for (TroikaSession session : sessions) {
                session.endDeliveries();
            }
            sessions.clear();
            if (!reconnecting) {
                temporaries.deleteAll();
            }
            disconnect();
        }
    }

    private void disconnect() throws JMSException {
        try {
            application.close();
        } catch (MqiException e) {
            throw Failures.of("close the connection", e);
        }
    }

    /** Notes that it is now too late to set a client id. */
    private void use() throws JMSException {
        checkOpen();
        clientId.fix();
    }

    private void checkOpen() throws JMSException {
        if (closed) {
            throw new IllegalStateException("the connection is closed");
        }
    }
}
