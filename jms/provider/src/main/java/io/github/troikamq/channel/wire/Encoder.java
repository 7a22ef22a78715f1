package io.github.troikamq.channel.wire;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Appends little-endian fields to a buffer that grows. */
public final class Encoder {
    private ByteBuffer buffer;

    /** Makes an empty encoder that expects about so many bytes. */
    public Encoder(int capacity) {
        buffer = ByteBuffer.allocate(capacity).order(ByteOrder.LITTLE_ENDIAN);
    }

    static byte[] utf8(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    private ByteBuffer room(int size) {
        if (buffer.remaining() < size) {
            int capacity = Math.max(buffer.position() + size, 2 * buffer.capacity());
            buffer = ByteBuffer.allocate(capacity).order(ByteOrder.LITTLE_ENDIAN).put(buffer.flip());
        }
        return buffer;
    }

    /** Appends 32 bits. */
    public Encoder word(int value) {
        room(Integer.BYTES).putInt(value);
        return this;
    }

    /** Appends 64 bits. */
    public Encoder wide(long value) {
        room(Long.BYTES).putLong(value);
        return this;
    }

    Encoder half(int value) {
        room(Short.BYTES).putShort((short) value);
        return this;
    }

    Encoder octet(int value) {
        room(1).put((byte) value);
        return this;
    }

    Encoder bytes(byte[] value) {
        return bytes(value, 0, value.length);
    }

    Encoder bytes(byte[] value, int offset, int length) {
        room(length).put(value, offset, length);
        return this;
    }

    Encoder fill(int value, int count) {
        int start = room(count).position();
        Arrays.fill(buffer.array(), start, start + count, (byte) value);
        buffer.position(start + count);
        return this;
    }

    Encoder zeros(int count) {
        return fill(0, count);
    }

    /** Appends bytes, and zeros to a multiple of 4. */
    Encoder padded(byte[] value) {
        return bytes(value).zeros(-value.length & 3);
    }

    /** Appends a field of text that is padded with blanks. */
    Encoder text(String value, int width) {
        byte[] text = utf8(value);
        int length = Math.min(text.length, width);
        return bytes(text, 0, length).fill(' ', width - length);
    }

    /** Appends a length byte and text. */
    Encoder shortText(String value) {
        byte[] text = utf8(value);
        return octet(text.length).bytes(text);
    }

    /** Appends the four letters and the version that open a structure. */
    Encoder structure(String name, int version) {
        return text(name, 4).word(version);
    }

    int size() {
        return buffer.position();
    }

    byte[] array() {
        return buffer.array();
    }

    void clear() {
        buffer.clear();
    }
}
