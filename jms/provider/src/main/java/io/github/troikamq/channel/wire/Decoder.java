package io.github.troikamq.channel.wire;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** Reads the fields of a frame's body. */
public final class Decoder {
    private final ByteBuffer buffer;

    Decoder(ByteBuffer buffer) {
        this.buffer = buffer;
    }

    private ByteBuffer need(int size) throws ProtocolException {
        if (size < 0 || size > buffer.remaining()) {
            throw new ProtocolException("a structure is cut short");
        }
        return buffer;
    }

    /** Returns how many bytes are left. */
    public int remaining() {
        return buffer.remaining();
    }

    /** Reads 32 bits. */
    public int word() throws ProtocolException {
        return need(Integer.BYTES).getInt();
    }

    /** Reads 64 bits. */
    public long wide() throws ProtocolException {
        return need(Long.BYTES).getLong();
    }

    /** Reads a byte, without a sign. */
    public int octet() throws ProtocolException {
        return Byte.toUnsignedInt(need(1).get());
    }

    int half() throws ProtocolException {
        return Short.toUnsignedInt(need(Short.BYTES).getShort());
    }

    /** Returns a copy of the next bytes. */
    public byte[] bytes(int count) throws ProtocolException {
        need(count);
        byte[] bytes = new byte[count];
        buffer.get(bytes);
        return bytes;
    }

    /** Passes over bytes. */
    public Decoder skip(int count) throws ProtocolException {
        need(count).position(buffer.position() + count);
        return this;
    }

    /** Reads a field of text that is padded with blanks. A NUL ends the text. */
    public String text(int width) throws ProtocolException {
        int start = need(width).position();
        int length = 0;
        for (int i = 0; i < width && buffer.get(start + i) != 0; i++) {
            if (buffer.get(start + i) != ' ') {
                length = i + 1;
            }
        }
        skip(width);
        return length == 0 ? "" : new String(buffer.array(), start, length, StandardCharsets.UTF_8);
    }

    /** Reads all that is left as text. */
    public String restAsText() throws ProtocolException {
        return text(remaining());
    }

    String shortText() throws ProtocolException {
        return text(octet());
    }

    /** Reads the four letters that open a structure, and returns its version. */
    int structure(String name) throws ProtocolException {
        if (!text(4).equals(name)) {
            throw new ProtocolException("the structure " + name + " is missing");
        }
        return word();
    }
}
