package io.github.troikamq.channel;

/** The outcome of a pipelined put. It need not be waited for. */
public interface Confirm {
    /** Reports whether {@link #await} would return or throw at once. */
    boolean isDone();

    /** Waits for the outcome, through a reconnection if need be, and returns the message's id. */
    byte[] await() throws MqiException;
}
