package io.github.troikamq.jms;

import io.github.troikamq.channel.MqiConnection;
import io.github.troikamq.channel.MqiException;
import io.github.troikamq.jms.message.TroikaMessage;
import jakarta.jms.Destination;
import jakarta.jms.IllegalStateException;
import jakarta.jms.JMSException;
import jakarta.jms.MessageListener;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.QueueBrowser;
import jakarta.jms.QueueSender;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TemporaryTopic;
import jakarta.jms.Topic;
import jakarta.jms.TopicPublisher;
import jakarta.jms.TransactionInProgressException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;

/** A session, which has an MQI connection and so a unit of work of its own. */
class TroikaSession extends SessionBase {
    final TroikaConnection connection;
    final MqiConnection mqi;
    final UnitOfWork unit;
    final Sender sender;
    final DeliveryGate gate = new DeliveryGate();
    final Dispatcher dispatcher = new Dispatcher(this);
    final TroikaMessage.Acknowledger acknowledger = this::acknowledge;

    private final Set<TroikaConsumer> consumers = ConcurrentHashMap.newKeySet();
    /** What connection consumers have left for {@link #run}. */
    private final ConcurrentLinkedQueue<Runnable> loaded = new ConcurrentLinkedQueue<>();
    private final Object closing = new Object();
    private volatile MessageListener listener;
    /** Set only once deliveries have ended, since a listener may use the session until then. */
    private volatile boolean closed;

    TroikaSession(TroikaConnection connection, MqiConnection mqi, Domain domain, int mode, boolean xa) {
        super(domain);
        this.connection = connection;
        this.mqi = mqi;
        this.unit = new UnitOfWork(mqi, mode, xa);
        this.sender = new Sender(connection, mqi, unit);
    }

    @Override
    final void checkOpen() throws JMSException {
        if (closed) {
            throw new IllegalStateException("the session is closed");
        }
    }

    @Override
    public boolean getTransacted() throws JMSException {
        return getAcknowledgeMode() == SESSION_TRANSACTED;
    }

    @Override
    public int getAcknowledgeMode() throws JMSException {
        checkOpen();
        return unit.mode();
    }

    @Override
    public void commit() throws JMSException {
        prepareToEndTransaction("commit");
        try {
            unit.commit();
        } catch (MqiException e) {
            throw Failures.of("commit", e);
        }
    }

    @Override
    public void rollback() throws JMSException {
        prepareToEndTransaction("rollback");
        try {
            unit.backOut();
        } catch (MqiException e) {
            throw Failures.of("roll back", e);
        }
    }

    private void prepareToEndTransaction(String call) throws JMSException {
        if (!getTransacted()) {
            throw new IllegalStateException(call + "() needs a transacted session");
        }
        if (!unit.isLocally(SESSION_TRANSACTED)) {
            throw new TransactionInProgressException(call + "() is for the transaction manager in an XA session");
        }
        sender.completions.await(call);
    }

    @Override
    public void recover() throws JMSException {
        checkOpen();
        if (unit.isTransacted()) {
            throw new IllegalStateException("recover() cannot be used in a transaction: call rollback()");
        }
        try {
            if (unit.isAutomatic()) {
                dispatcher.recover();
            } else {
                unit.backOut();
            }
        } catch (MqiException e) {
            throw Failures.of("recover", e);
        }
    }

    final void acknowledge() throws JMSException {
        checkOpen();
        try {
            if (unit.isLocally(CLIENT_ACKNOWLEDGE)) {
                unit.commit();
            }
        } catch (MqiException e) {
            throw Failures.of("acknowledge", e);
        }
    }

    @Override
    public MessageProducer createProducer(Destination destination) throws JMSException {
        checkOpen();
        return new TroikaProducer(this, destination);
    }

    @Override
    public QueueSender createSender(Queue queue) throws JMSException {
        return (QueueSender) createProducer(queue);
    }

    @Override
    public TopicPublisher createPublisher(Topic topic) throws JMSException {
        return (TopicPublisher) createProducer(topic);
    }

    final TroikaConsumer consume(Origin origin) throws JMSException {
        TroikaConsumer consumer = new TroikaConsumer(this, origin);
        consumers.add(consumer);
        return consumer;
    }

    final void forget(TroikaConsumer consumer) {
        consumers.remove(consumer);
    }

    private TroikaConsumer subscribe(Topic topic, String name, String selector, boolean noLocal, boolean durable,
            boolean shared) throws JMSException {
        check(Domain.TOPICS, durable ? "createDurableSubscriber" : "createSharedConsumer");
        return consume(new Origin(connection, topic, selector, noLocal).named(connection, name, durable, shared));
    }

    @Override
    public TroikaConsumer createConsumer(Destination destination, String selector, boolean noLocal)
            throws JMSException {
        checkOpen();
        return consume(new Origin(connection, destination, selector, noLocal));
    }

    @Override
    public TroikaConsumer createConsumer(Destination destination) throws JMSException {
        return createConsumer(destination, null, false);
    }

    @Override
    public TroikaConsumer createConsumer(Destination destination, String selector) throws JMSException {
        return createConsumer(destination, selector, false);
    }

    @Override
    public TroikaConsumer createReceiver(Queue queue) throws JMSException {
        return createConsumer(queue);
    }

    @Override
    public TroikaConsumer createReceiver(Queue queue, String selector) throws JMSException {
        return createConsumer(queue, selector);
    }

    @Override
    public TroikaConsumer createSubscriber(Topic topic) throws JMSException {
        return createConsumer(topic);
    }

    @Override
    public TroikaConsumer createSubscriber(Topic topic, String selector, boolean noLocal) throws JMSException {
        return createConsumer(topic, selector, noLocal);
    }

    @Override
    public TroikaConsumer createDurableSubscriber(Topic topic, String name) throws JMSException {
        return createDurableConsumer(topic, name);
    }

    @Override
    public TroikaConsumer createDurableSubscriber(Topic topic, String name, String selector, boolean noLocal)
            throws JMSException {
        return createDurableConsumer(topic, name, selector, noLocal);
    }

    @Override
    public TroikaConsumer createDurableConsumer(Topic topic, String name) throws JMSException {
        return createDurableConsumer(topic, name, null, false);
    }

    @Override
    public TroikaConsumer createDurableConsumer(Topic topic, String name, String selector, boolean noLocal)
            throws JMSException {
        return subscribe(topic, name, selector, noLocal, true, false);
    }

    @Override
    public TroikaConsumer createSharedConsumer(Topic topic, String name) throws JMSException {
        return createSharedConsumer(topic, name, null);
    }

    @Override
    public TroikaConsumer createSharedConsumer(Topic topic, String name, String selector) throws JMSException {
        return subscribe(topic, name, selector, false, false, true);
    }

    @Override
    public TroikaConsumer createSharedDurableConsumer(Topic topic, String name) throws JMSException {
        return createSharedDurableConsumer(topic, name, null);
    }

    @Override
    public TroikaConsumer createSharedDurableConsumer(Topic topic, String name, String selector) throws JMSException {
        return subscribe(topic, name, selector, false, true, true);
    }

    @Override
    public void unsubscribe(String name) throws JMSException {
        check(Domain.TOPICS, "unsubscribe");
        try {
            mqi.unsubscribe(connection.subscriptionName(name, true));
        } catch (MqiException e) {
            throw Failures.of("unsubscribe " + name, e);
        }
    }

    @Override
    public QueueBrowser createBrowser(Queue queue) throws JMSException {
        return createBrowser(queue, null);
    }

    @Override
    public QueueBrowser createBrowser(Queue queue, String selector) throws JMSException {
        check(Domain.QUEUES, "createBrowser");
        return new TroikaBrowser(this, new Origin(connection, queue, selector, false));
    }

    @Override
    public TemporaryQueue createTemporaryQueue() throws JMSException {
        check(Domain.QUEUES, "createTemporaryQueue");
        return connection.createTemporaryQueue();
    }

    @Override
    public TemporaryTopic createTemporaryTopic() throws JMSException {
        check(Domain.TOPICS, "createTemporaryTopic");
        return connection.temporaries.createTopic();
    }

    @Override
    public MessageListener getMessageListener() throws JMSException {
        checkOpen();
        return listener;
    }

    @Override
    public void setMessageListener(MessageListener value) throws JMSException {
        checkOpen();
        listener = value;
    }

    final void load(Runnable work) {
        loaded.add(work);
    }

    @Override
    public void run() {
        for (Runnable work = loaded.poll(); work != null; work = loaded.poll()) {
            work.run();
        }
    }

    /** Refuses a call that would have one of the session's message listeners wait for itself. */
    final void checkNotInListener(String call) throws IllegalStateException {
        if (dispatcher.isInListener()) {
            throw new IllegalStateException("a message listener cannot call " + call + "() on what delivers to it");
        }
    }

    @Override
    public void close() throws JMSException {
        checkNotInListener("close");
        sender.completions.checkNotInListener("close");
        endDeliveries();
        synchronized (closing) {
            if (connection.forget(this)) {
                try {
                    mqi.close();
                } catch (MqiException e) {
                    throw Failures.of("close the session", e);
                }
            }
        }
    }

    /** Does all of closing but to disconnect, which backs out the unit of work and closes the handles. */
    final void endDeliveries() throws JMSException {
        gate.close();
        gate.drain(null);
        sender.completions.await("close");
        closed = true;
        sender.completions.close();
        consumers.forEach(TroikaConsumer::abandon);
    }
}
