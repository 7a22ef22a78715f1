package io.github.troikamq.channel.wire;

import java.net.ProtocolException;
import java.nio.ByteBuffer;

/** One whole answer or notice, put together from its segments. Its body is valid until the next frame is read. */
public final class Frame {
    public final int type;
    public final int flags;
    public final long sequence;
    public final Decoder body;

    Frame(int type, int flags, long sequence, ByteBuffer body) {
        this.type = type;
        this.flags = flags;
        this.sequence = sequence;
        this.body = new Decoder(body);
    }

    /** Returns the complaint about a frame that has no place where it came. */
    public ProtocolException unexpected() {
        return new ProtocolException(String.format("a segment of type %#x is out of place", type));
    }
}
