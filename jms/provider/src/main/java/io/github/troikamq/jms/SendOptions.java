package io.github.troikamq.jms;

import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;

/** What a producer says of a message. The destination's options can overrule the first three. */
final class SendOptions {
    final int deliveryMode;
    final int priority;
    final long timeToLive;
    final long deliveryDelay;

    SendOptions(int deliveryMode, int priority, long timeToLive, long deliveryDelay) throws JMSException {
        if (deliveryMode != DeliveryMode.PERSISTENT && deliveryMode != DeliveryMode.NON_PERSISTENT) {
            throw new JMSException("the delivery mode " + deliveryMode + " is neither PERSISTENT nor NON_PERSISTENT");
        }
        if (priority < 0 || priority > 9) {
            throw new JMSException("the priority " + priority + " is not from 0 to 9");
        }
        if (timeToLive < 0 || deliveryDelay < 0) {
            throw new JMSException("a time to live or a delivery delay cannot be negative");
        }
        this.deliveryMode = deliveryMode;
        this.priority = priority;
        this.timeToLive = timeToLive;
        this.deliveryDelay = deliveryDelay;
    }

    static SendOptions initial() throws JMSException {
        return new SendOptions(Message.DEFAULT_DELIVERY_MODE, Message.DEFAULT_PRIORITY, 0, 0);
    }

    SendOptions withDeliveryMode(int value) throws JMSException {
        return new SendOptions(value, priority, timeToLive, deliveryDelay);
    }

    SendOptions withPriority(int value) throws JMSException {
        return new SendOptions(deliveryMode, value, timeToLive, deliveryDelay);
    }

    SendOptions withTimeToLive(long value) throws JMSException {
        return new SendOptions(deliveryMode, priority, value, deliveryDelay);
    }

    SendOptions withDeliveryDelay(long value) throws JMSException {
        return new SendOptions(deliveryMode, priority, timeToLive, value);
    }
}
