package io.github.troikamq.jms;

import io.github.troikamq.channel.Target;
import jakarta.jms.JMSException;
import jakarta.jms.TemporaryQueue;

/** A dynamic queue that a connection has made. */
final class TroikaTemporaryQueue extends TroikaQueue implements TemporaryQueue {
    private static final long serialVersionUID = 1L;

    /** Null in a copy that has come in a message from another connection. */
    private final transient Temporaries owner;

    TroikaTemporaryQueue(Temporaries owner) {
        this.owner = owner;
    }

    /** The queue moves with its connection, so its own connection never names a queue manager. */
    @Override
    Target target() {
        return owner == null ? super.target() : Target.queue(baseName(), "");
    }

    @Override
    public void delete() throws JMSException {
        Temporaries.delete(owner, this);
    }
}
