package io.github.troikamq.channel;

import java.util.function.Consumer;

/**
 * One application instance: connections that share a tag, are always on one queue manager, and move together. A JMS
 * connection is the first of them, and each of its sessions is another.
 */
public interface Application extends AutoCloseable {
    /** Returns the connection that was made first. It lasts as long as the application. */
    MqiConnection connection();

    /** Makes another connection, with its own socket, handles and unit of work. */
    MqiConnection newConnection() throws MqiException;

    /**
     * Sets who is told of the events of every connection, or null for nobody. It is called on the connection's own
     * thread, one event at a time. So it must return soon, and must leave calls on the application to another thread.
     */
    void setListener(Consumer<Event> listener);

    /** Closes every connection, all at once, as {@link MqiConnection#close} does. It may be called again. */
    @Override
    void close() throws MqiException;
}
