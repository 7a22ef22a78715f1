package io.github.troikamq.channel;

/** A message that has been got. Both its parts belong to the receiver. */
public final class MqiMessage {
    private final Descriptor descriptor;
    private final byte[] data;

    /** Makes a message. */
    public MqiMessage(Descriptor descriptor, byte[] data) {
        this.descriptor = descriptor;
        this.data = data;
    }

    /** Returns the MQMD. */
    public Descriptor descriptor() {
        return descriptor;
    }

    /** Returns the data, with any headers. */
    public byte[] data() {
        return data;
    }
}
