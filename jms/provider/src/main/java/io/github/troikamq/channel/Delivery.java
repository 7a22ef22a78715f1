package io.github.troikamq.channel;

/** A message that stays on its queue, hidden from others, until it is acknowledged. */
public interface Delivery {
    /** Returns the message. */
    MqiMessage message();

    /**
     * Removes the message from its queue. It does not wait: see {@link ReadAhead#flush}. If the socket has been lost
     * since the delivery it throws {@code BACKED_OUT}, and the message comes again.
     */
    void acknowledge() throws MqiException;

    /** Returns the message to its place on the queue, with its backout count raised. It does not wait. */
    void requeue() throws MqiException;
}
