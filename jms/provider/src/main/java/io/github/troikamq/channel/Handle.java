package io.github.troikamq.channel;

/**
 * An open queue, topic or subscription. A reconnection opens it again; if that is refused, its calls throw the refusal.
 * A temporary queue is made again under the same name, empty, and the application's other handles to it follow.
 */
public interface Handle extends Source, AutoCloseable {
    /** Returns the name that was opened, or that of the queue which a model queue made. */
    String name();

    /** Returns the name of the queue that an alias or a subscription stood for when it was opened. */
    String resolvedName();

    /**
     * Puts a message and returns its id, which the queue manager chooses if the descriptor has none. Neither the
     * descriptor nor the data is changed.
     */
    byte[] put(Descriptor descriptor, byte[] data, PutOptions options) throws MqiException;

    /**
     * Sends a put and does not wait for its outcome. Messages reach the queue in the order of the calls. The descriptor
     * and the data must not change until the confirm is done. It blocks while 8,192 puts or 32 MB of the connection's
     * are unconfirmed. After an exception, nothing was sent.
     */
    Confirm putAsync(Descriptor descriptor, byte[] data, PutOptions options) throws MqiException;

    /**
     * Gets the next message. Its properties are in an MQRFH2 at the start of the data, and nothing is converted. The
     * wait goes on through a reconnection. A message that is taken just as the wait is cancelled is returned.
     *
     * @param waitMillis how long to wait: 0, a time, or {@link MqiConnection#FOREVER}
     * @param cancellation ends the wait, and may be null
     * @return the message, or null if none came before the wait ended or the handle was closed
     */
    MqiMessage get(GetMode mode, long waitMillis, Cancellation cancellation) throws MqiException;

    /**
     * Has the queue manager stream messages, at most {@code window} (1 to 65,535) of them unacknowledged. A handle has
     * one read-ahead at a time. It goes by the handle's selector, and not by its ids to match.
     */
    ReadAhead readAhead(int window) throws MqiException;

    /**
     * Closes the handle and its read-ahead, ends its waiting gets, and waits for its puts. Work in a unit stays there.
     * A temporary queue ends with the handle that made it. The handle is closed whatever is thrown, and may be closed
     * again.
     */
    @Override
    void close() throws MqiException;

    /** Closes a dynamic queue, and deletes it with its messages. The handle is closed whatever is thrown. */
    void delete() throws MqiException;
}
