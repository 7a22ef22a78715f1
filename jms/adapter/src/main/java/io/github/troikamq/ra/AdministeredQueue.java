package io.github.troikamq.ra;

import io.github.troikamq.jms.TroikaQueue;
import jakarta.jms.JMSException;
import jakarta.jms.Queue;

/** A queue that a server defines. */
public class AdministeredQueue extends AdministeredDestination implements Queue {
    private static final long serialVersionUID = 1L;

    /** Makes a queue that has yet to be named. */
    public AdministeredQueue() {
    }

    @Override
    public String getQueueName() throws JMSException {
        TroikaQueue queue = new TroikaQueue(required("baseQueueName"));
        if (getBaseQueueManagerName() != null) {
            queue.setBaseQueueManagerName(getBaseQueueManagerName());
        }
        return uri(queue);
    }

    /** Sets the queue's name or URI. */
    public void setBaseQueueName(String value) {
        set("baseQueueName", value);
    }

    public String getBaseQueueName() {
        return get("baseQueueName");
    }

    /** Sets the queue's owner. */
    public void setBaseQueueManagerName(String value) {
        set("baseQueueManagerName", value);
    }

    public String getBaseQueueManagerName() {
        return get("baseQueueManagerName");
    }
}
