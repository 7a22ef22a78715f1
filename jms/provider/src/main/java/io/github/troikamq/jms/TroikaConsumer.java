package io.github.troikamq.jms;

import io.github.troikamq.channel.Cancellation;
import io.github.troikamq.channel.MqiConnection;
import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.Reason;
import io.github.troikamq.channel.Source;
import io.github.troikamq.jms.message.TroikaMessage;
import jakarta.jms.IllegalStateException;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageFormatException;
import jakarta.jms.MessageListener;
import jakarta.jms.Queue;
import jakarta.jms.QueueReceiver;
import jakarta.jms.Topic;
import jakarta.jms.TopicSubscriber;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/** Receives from a queue or a subscription, when asked to or for a listener. */
final class TroikaConsumer implements QueueReceiver, TopicSubscriber, AwaitingConsumer {
    private final TroikaSession session;
    private final UnitOfWork unit;
    private final DeliveryGate gate;
    private final Origin origin;
    private final Reader reader;
    private final Inbound inbound;

    private final AtomicBoolean closed = new AtomicBoolean();
    private volatile MessageListener listener;
    /** The thread that is in this consumer's listener, if any. */
    private volatile Thread delivering;
    private boolean closedByListener;

    TroikaConsumer(TroikaSession session, Origin origin) throws JMSException {
        this.session = session;
        this.unit = session.unit;
        this.gate = session.gate;
        this.origin = origin;
        TroikaConnection connection = session.connection;
        this.inbound = connection.inbound(origin.destination);
        try {
            this.reader = new Reader(session.mqi, unit, origin, connection.readAheadWindow(origin.destination));
        } catch (MqiException e) {
            throw Failures.of("open " + origin.destination + " to receive", e);
        }
        connection.temporaries.countConsumers(origin.destination, 1);
    }

    @Override
    public Message receive() throws JMSException {
        return receive(0);
    }

    @Override
    public Message receive(long timeout) throws JMSException {
        return receive(waitOf(timeout), null);
    }

    @Override
    public Message receiveNoWait() throws JMSException {
        return receive(0, null);
    }

    /** Turns JMS's timeout, in which 0 has no end, into the channel layer's. */
    static long waitOf(long timeout) {
        return timeout == 0 ? MqiConnection.FOREVER : Math.max(timeout, 0);
    }

    /** Receives a message. If a type is given, the message must have a body of that type. */
    Message receive(long waitMillis, Class<?> bodyType) throws JMSException {
        checkOpen();
        if (listener != null) {
            throw new IllegalStateException("a consumer that has a listener cannot also be asked to receive");
        }
        if (unit.isAutomatic() && session.dispatcher.isInUse()) {
            // Acknowledging this message would acknowledge the listener's too.
            throw new IllegalStateException("a session that has listeners cannot also receive: use another session");
        }
        return whileStarted(waitMillis, (deadline, cancellation) -> receive(deadline, cancellation, bodyType));
    }

    @Override
    public boolean awaitMessage(long timeout) throws JMSException {
        checkOpen();
        return whileStarted(waitOf(timeout), (deadline, cancellation) ->
                session.mqi.awaitAny(List.of(source()), deadline.left(), cancellation)) != null;
    }

    private interface Attempt<T> {
        T make(Deadline deadline, Cancellation cancellation) throws JMSException, MqiException;
    }

    /** Repeats an attempt, whenever the connection is started, until it gives something or the time is up. */
    private <T> T whileStarted(long waitMillis, Attempt<T> attempt) throws JMSException {
        Deadline deadline = new Deadline(waitMillis);
        while (true) {
            DeliveryGate.Pass pass = gate.enter(this, deadline);
            T result = null;
            if (pass != null) {
                try {
                    result = attempt.make(deadline, pass.cancellation);
                } catch (MqiException e) {
                    throw failure(e);
                } finally {
                    gate.leave(pass);
                }
            }
            if (result == null && waitMillis != 0 && Thread.currentThread().isInterrupted()) {
                throw Failures.linked(new JMSException("interrupted while receiving from " + origin.destination),
                        new InterruptedException());
            }
            if (result != null || pass == null || deadline.left() == 0) {
                return result;
            }
        }
    }

    private Message receive(Deadline deadline, Cancellation cancellation, Class<?> bodyType)
            throws JMSException, MqiException {
        boolean automatic = unit.isAutomatic();
        while (true) {
            // A transaction's owner is there to be told that it has been backed out.
            Received received = next(deadline, cancellation, automatic && bodyType == null, !unit.isTransacted());
            if (received == null) {
                return null;
            }
            TroikaMessage message = decode(received, automatic);
            if (bodyType != null && !hasBody(message, bodyType)) {
                if (automatic) {
                    unit.setPending(received);
                }
                message.getBody(bodyType);
                throw new MessageFormatException("the message has no body that is a " + bodyType.getName());
            }
            if (!automatic || received.acknowledge()) {
                return message;
            }
        }
    }

    private static boolean hasBody(TroikaMessage message, Class<?> type) throws JMSException {
        return message.getClass() != TroikaMessage.class && message.isBodyAssignableTo(type);
    }

    private Received next(Deadline deadline, Cancellation cancellation, boolean mayRemove, boolean resume)
            throws MqiException {
        while (true) {
            try {
                return reader.next(deadline, cancellation, mayRemove);
            } catch (MqiException e) {
                if (e.getReason() != Reason.BACKED_OUT || !resume || !unit.resumeAfterLoss()) {
                    throw e;
                }
            }
        }
    }

    private TroikaMessage decode(Received received, boolean automatic) {
        if (!automatic) {
            unit.noteWork();
        }
        TroikaMessage message = inbound.decode(received.message, session.mqi.queueManager());
        message.markReceived(session.acknowledger);
        return message;
    }

    Source source() throws MqiException {
        return reader.source();
    }

    JMSException failure(MqiException cause) {
        return Failures.of("receive from " + origin.destination, cause);
    }

    /** Gets a message for a listener, or null. The caller holds a pass. */
    Received nextForListener(long waitMillis, Cancellation cancellation) throws MqiException {
        return next(new Deadline(waitMillis), cancellation, false, true);
    }

    /** Gives a message to a listener, and then acknowledges it if that is done automatically. */
    void deliver(Received received, MessageListener to) throws MqiException {
        boolean automatic = unit.isAutomatic();
        TroikaMessage message = decode(received, automatic);
        delivering = Thread.currentThread();
        boolean handled = session.dispatcher.call(to, message, automatic ? received : null);
        delivering = null;
        try {
            if (automatic && handled) {
                received.acknowledge();
            } else if (automatic) {
                received.giveBack();
            }
        } finally {
            if (closedByListener) {
                reader.close();
            }
        }
    }

    MessageListener listener() {
        return listener;
    }

    @Override
    public MessageListener getMessageListener() throws JMSException {
        checkOpen();
        return listener;
    }

    @Override
    public void setMessageListener(MessageListener value) throws JMSException {
        checkOpen();
        try {
            unit.returnPending();
        } catch (MqiException e) {
            throw failure(e);
        }
        listener = value;
        session.dispatcher.update(this);
        gate.drainGets(this); // or a message that is sent after this could go to the old listener
    }

    @Override
    public String getMessageSelector() throws JMSException {
        checkOpen();
        return origin.selector;
    }

    @Override
    public Queue getQueue() throws JMSException {
        checkOpen();
        return (Queue) origin.destination;
    }

    @Override
    public Topic getTopic() throws JMSException {
        checkOpen();
        return (Topic) origin.destination;
    }

    @Override
    public boolean getNoLocal() throws JMSException {
        checkOpen();
        return origin.noLocal;
    }

    @Override
    public void close() throws JMSException {
        if (!abandon()) {
            return;
        }
        session.dispatcher.update(this);
        gate.drain(this);
        if (delivering == Thread.currentThread()) {
            closedByListener = true; // Its message has yet to be acknowledged.
            return;
        }
        try {
            reader.close();
        } catch (MqiException e) {
            throw Failures.of("close " + origin.destination, e);
        }
    }

    /** Marks the consumer as closed, and reports whether it was open. Its handle stays open. */
    boolean abandon() {
        if (closed.getAndSet(true)) {
            return false;
        }
        session.forget(this);
        session.connection.temporaries.countConsumers(origin.destination, -1);
        return true;
    }

    boolean isClosed() {
        return closed.get();
    }

    private void checkOpen() throws JMSException {
        session.checkOpen();
        if (isClosed()) {
            throw new IllegalStateException("the consumer is closed");
        }
    }
}
