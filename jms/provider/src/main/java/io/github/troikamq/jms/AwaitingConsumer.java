package io.github.troikamq.jms;

import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;

/** What every consumer of this provider can do. A container uses it to begin a transaction only when there is work. */
public interface AwaitingConsumer extends MessageConsumer {
    /**
     * Waits until there is a message, and takes none. Another consumer may take it first.
     *
     * @param timeout in milliseconds, as for {@link #receive(long)}
     * @return false if the time is up or the consumer has been closed
     */
    boolean awaitMessage(long timeout) throws JMSException;
}
