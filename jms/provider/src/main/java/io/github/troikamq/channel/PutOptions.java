package io.github.troikamq.channel;

/** How a message is put. A put takes their values, so one object may serve many. */
public final class PutOptions {
    /** Makes the put part of the connection's unit of work, or of its XA branch. */
    public boolean syncpoint;
    /** Hides the message from readers until so long after the put. */
    public long deliveryDelayMillis;
    /** Makes a publication its topic's retained one. */
    public boolean retain;
    /** Where the message's context comes from. */
    public Context context = Context.DEFAULT;
}
