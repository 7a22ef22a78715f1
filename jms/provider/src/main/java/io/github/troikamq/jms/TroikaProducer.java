package io.github.troikamq.jms;

import io.github.troikamq.channel.Handle;
import io.github.troikamq.channel.MqiException;
import jakarta.jms.CompletionListener;
import jakarta.jms.Destination;
import jakarta.jms.IllegalStateException;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Queue;
import jakarta.jms.QueueSender;
import jakarta.jms.Topic;
import jakarta.jms.TopicPublisher;

/** Sends to one destination, which it keeps open, or to any that a send names. */
final class TroikaProducer implements QueueSender, TopicPublisher {
    private final TroikaSession session;
    /** Both are null if the producer has no destination. */
    private final Destination destination;
    private final Handle handle;

    private SendOptions options = SendOptions.initial();
    private boolean disableMessageId;
    private boolean disableTimestamp;
    private volatile boolean closed;

    TroikaProducer(TroikaSession session, Destination destination) throws JMSException {
        this.session = session;
        this.destination = destination;
        this.handle = destination == null ? null : session.sender.open(TroikaDestination.of(destination));
    }

    private void sendToOwn(Message message, SendOptions sending, CompletionListener listener) throws JMSException {
        checkOpen();
        if (destination == null) {
            throw new UnsupportedOperationException("the producer has no destination, so each send must name one");
        }
        session.sender.send(destination, handle, message, sending, listener);
    }

    private void sendTo(Destination to, Message message, SendOptions sending, CompletionListener listener)
            throws JMSException {
        checkOpen();
        if (destination != null) {
            throw new UnsupportedOperationException("the producer has a destination, so a send cannot name one");
        }
        session.sender.send(to, null, message, sending, listener);
    }

    private SendOptions with(int mode, int priority, long timeToLive) throws JMSException {
        checkOpen();
        return new SendOptions(mode, priority, timeToLive, options.deliveryDelay);
    }

    private static CompletionListener required(CompletionListener listener) {
        if (listener == null) {
            throw new IllegalArgumentException("the completion listener is null");
        }
        return listener;
    }

    @Override
    public void send(Message message) throws JMSException {
        sendToOwn(message, options, null);
    }

    @Override
    public void send(Message message, int mode, int priority, long timeToLive) throws JMSException {
        sendToOwn(message, with(mode, priority, timeToLive), null);
    }

    @Override
    public void send(Message message, CompletionListener listener) throws JMSException {
        sendToOwn(message, options, required(listener));
    }

    @Override
    public void send(Message message, int mode, int priority, long timeToLive, CompletionListener listener)
            throws JMSException {
        sendToOwn(message, with(mode, priority, timeToLive), required(listener));
    }

    @Override
    public void send(Destination to, Message message) throws JMSException {
        sendTo(to, message, options, null);
    }

    @Override
    public void send(Destination to, Message message, int mode, int priority, long timeToLive) throws JMSException {
        sendTo(to, message, with(mode, priority, timeToLive), null);
    }

    @Override
    public void send(Destination to, Message message, CompletionListener listener) throws JMSException {
        sendTo(to, message, options, required(listener));
    }

    @Override
    public void send(Destination to, Message message, int mode, int priority, long timeToLive,
            CompletionListener listener) throws JMSException {
        sendTo(to, message, with(mode, priority, timeToLive), required(listener));
    }

    @Override
    public void send(Queue to, Message message) throws JMSException {
        sendTo(to, message, options, null);
    }

    @Override
    public void send(Queue to, Message message, int mode, int priority, long timeToLive) throws JMSException {
        sendTo(to, message, with(mode, priority, timeToLive), null);
    }

    @Override
    public void publish(Message message) throws JMSException {
        sendToOwn(message, options, null);
    }

    @Override
    public void publish(Message message, int mode, int priority, long timeToLive) throws JMSException {
        sendToOwn(message, with(mode, priority, timeToLive), null);
    }

    @Override
    public void publish(Topic to, Message message) throws JMSException {
        sendTo(to, message, options, null);
    }

    @Override
    public void publish(Topic to, Message message, int mode, int priority, long timeToLive) throws JMSException {
        sendTo(to, message, with(mode, priority, timeToLive), null);
    }

    @Override
    public int getDeliveryMode() throws JMSException {
        checkOpen();
        return options.deliveryMode;
    }

    @Override
    public void setDeliveryMode(int value) throws JMSException {
        checkOpen();
        options = options.withDeliveryMode(value);
    }

    @Override
    public int getPriority() throws JMSException {
        checkOpen();
        return options.priority;
    }

    @Override
    public void setPriority(int value) throws JMSException {
        checkOpen();
        options = options.withPriority(value);
    }

    @Override
    public long getTimeToLive() throws JMSException {
        checkOpen();
        return options.timeToLive;
    }

    @Override
    public void setTimeToLive(long value) throws JMSException {
        checkOpen();
        options = options.withTimeToLive(value);
    }

    @Override
    public long getDeliveryDelay() throws JMSException {
        checkOpen();
        return options.deliveryDelay;
    }

    @Override
    public void setDeliveryDelay(long value) throws JMSException {
        checkOpen();
        options = options.withDeliveryDelay(value);
    }

    @Override
    public boolean getDisableMessageID() throws JMSException {
        checkOpen();
        return disableMessageId;
    }

    @Override
    public void setDisableMessageID(boolean value) throws JMSException {
        checkOpen();
        disableMessageId = value; // JMS lets a provider pass over this hint.
    }

    @Override
    public boolean getDisableMessageTimestamp() throws JMSException {
        checkOpen();
        return disableTimestamp;
    }

    @Override
    public void setDisableMessageTimestamp(boolean value) throws JMSException {
        checkOpen();
        disableTimestamp = value; // JMS lets a provider pass over this hint.
    }

    @Override
    public Destination getDestination() throws JMSException {
        checkOpen();
        return destination;
    }

    @Override
    public Queue getQueue() throws JMSException {
        return (Queue) getDestination();
    }

    @Override
    public Topic getTopic() throws JMSException {
        return (Topic) getDestination();
    }

    @Override
    public void close() throws JMSException {
        session.sender.completions.await("close");
        boolean isOpen = !closed && handle != null && !session.gate.isClosed() && session.mqi.isOpen();
        closed = true;
        try {
            if (isOpen) {
                handle.close();
            }
        } catch (MqiException e) {
            throw Failures.of("close " + destination, e);
        }
    }

    private void checkOpen() throws JMSException {
        session.checkOpen();
        if (closed) {
            throw new IllegalStateException("the producer is closed");
        }
    }
}
