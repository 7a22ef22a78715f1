package io.github.troikamq.channel;

/**
 * A stream of deliveries from one queue. It takes no part in the unit of work. It goes on through a reconnection, and
 * what was not acknowledged by then is delivered again. The queue manager itself moves messages aside at BOTHRESH.
 */
public interface ReadAhead extends Source, AutoCloseable {
    /** Returns the next delivery, or null. It waits as {@link Handle#get} does. */
    Delivery next(long waitMillis, Cancellation cancellation) throws MqiException;

    /**
     * Waits until each acknowledgement and requeue so far has its outcome. It throws if one of those since the last
     * flush failed: after {@code BACKED_OUT} that message comes again.
     */
    void flush() throws MqiException;

    /**
     * Ends the stream, returns the unacknowledged messages to the queue, and flushes. The backout count rises only of
     * those that {@link #next} has returned. It may be called again.
     */
    @Override
    void close() throws MqiException;
}
