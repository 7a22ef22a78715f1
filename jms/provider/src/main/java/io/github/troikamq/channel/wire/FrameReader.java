package io.github.troikamq.channel.wire;

import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Turns a stream into frames. Each segment opens with this header:
 *
 * <pre>
 * 0 "TSH "   4 length, BE   8 order   9 type   10 flags   11 flags 2   12 sequence (8)   20 encoding   24 CCSID (2)
 * </pre>
 */
public final class FrameReader {
    private static final int EYECATCHER = 0x54534820;
    private static final int MAX_SEGMENT = Segment.MAX_SIZE + 36;
    private static final int MAX_FRAME = Segment.MAX_MESSAGE + (16 << 10);

    /** Where the bytes come from. */
    public interface Input {
        /** Reads as {@link InputStream#read(byte[], int, int)} does. */
        int read(byte[] into, int offset, int length) throws IOException;
    }

    private final Input input;
    private final byte[] buffer = new byte[2 * MAX_SEGMENT];
    private final ByteBuffer bigEndian = ByteBuffer.wrap(buffer);
    private int start;
    private int end;

    /** Makes a reader. */
    public FrameReader(Input input) {
        this.input = input;
    }

    /** Reports whether {@link #next} would return without waiting, and with a frame that is no heartbeat. */
    public boolean hasFrame() {
        return end - start >= Segment.HEADER_SIZE && bigEndian.getInt(start + 4) <= end - start
                && buffer[start + 9] != Segment.HEARTBEAT
                && (buffer[start + 10] & Segment.FLAGS_WHOLE) == Segment.FLAGS_WHOLE;
    }

    /** Reads a frame. */
    public Frame next() throws IOException {
        ByteBuffer first = segment();
        int type = Byte.toUnsignedInt(first.get(first.position() - 19));
        int flags = Byte.toUnsignedInt(first.get(first.position() - 18));
        long sequence = first.getLong(first.position() - 16);
        if (!Segment.splits(type) || (flags & Segment.FLAGS_WHOLE) == Segment.FLAGS_WHOLE) {
            return new Frame(type, flags, sequence, first);
        }
        if ((flags & Segment.FLAG_FIRST) == 0) {
            throw outOfOrder();
        }
        return new Frame(type, flags, sequence, assemble(first, type));
    }

    private ByteBuffer assemble(ByteBuffer first, int type) throws IOException {
        Encoder whole = new Encoder(4 * MAX_SEGMENT).bytes(buffer, first.position(), first.remaining());
        for (int flags = 0; (flags & Segment.FLAG_LAST) == 0;) {
            ByteBuffer part = segment();
            flags = part.get(part.position() - 18);
            if (part.get(part.position() - 19) != (byte) type || (flags & Segment.FLAG_FIRST) != 0) {
                throw outOfOrder();
            }
            if (whole.size() + part.remaining() > MAX_FRAME) {
                throw new ProtocolException("an answer is longer than any message");
            }
            whole.bytes(buffer, part.position(), part.remaining());
        }
        return ByteBuffer.wrap(whole.array(), 0, whole.size()).order(first.order());
    }

    private static ProtocolException outOfOrder() {
        return new ProtocolException("the segments of an answer are out of order");
    }

    /** Returns the next segment, in its byte order and positioned just after its header. */
    private ByteBuffer segment() throws IOException {
        need(8);
        int length = bigEndian.getInt(start + 4);
        if (bigEndian.getInt(start) != EYECATCHER || length < Segment.HEADER_SIZE || length > MAX_SEGMENT) {
            throw new ProtocolException("it does not speak the MQ channel protocol");
        }
        need(length);
        ByteOrder order = buffer[start + 8] == 1 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN;
        ByteBuffer body = ByteBuffer.wrap(buffer, start + Segment.HEADER_SIZE, length - Segment.HEADER_SIZE);
        start += length;
        return body.order(order);
    }

    private void need(int count) throws IOException {
        while (end - start < count) {
            System.arraycopy(buffer, start, buffer, 0, end - start);
            end -= start;
            start = 0;
            int got = input.read(buffer, end, buffer.length - end);
            if (got < 0) {
                throw new EOFException();
            }
            end += got;
        }
    }
}
