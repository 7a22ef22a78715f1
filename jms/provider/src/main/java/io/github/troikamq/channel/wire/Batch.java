package io.github.troikamq.channel.wire;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Segments that wait to be written, in order. Short data is copied, and long data is written from where it lies. */
public final class Batch {
    private static final int MAX_COPIED = 64 << 10;
    private static final int MAX_KEPT = 256 << 10;
    private static final int FIRST_CAPACITY = 1024;

    private final List<Borrowed> borrowed = new ArrayList<>();
    private Encoder copied = new Encoder(FIRST_CAPACITY);

    /** Long data, and the place among the copied bytes where it belongs. */
    private static final class Borrowed {
        final int place;
        final ByteBuffer data;

        Borrowed(int place, ByteBuffer data) {
            this.place = place;
            this.data = data;
        }
    }

    /** Adds a request, split into segments of at most the given size. Its data must not change until it is written. */
    public void add(Request request, long sequence, int segmentSize) {
        Encoder head = request.head;
        byte[] data = request.data;
        int total = head.size() + data.length;
        if (Segment.hasLength(request.type)) {
            ByteBuffer.wrap(head.array()).putInt(Segment.HEADER_SIZE + total);
        }
        int done = 0;
        do {
            int length = Math.min(total - done, segmentSize - Segment.HEADER_SIZE);
            int place = (done == 0 ? Segment.FLAG_FIRST : 0) | (done + length == total ? Segment.FLAG_LAST : 0);
            header(request.type, request.flags | (Segment.splits(request.type) ? place : 0), sequence, length);
            int fromHead = Math.max(0, Math.min(head.size() - done, length));
            copied.bytes(head.array(), Math.min(done, head.size()), fromHead);
            int offset = Math.max(0, done - head.size());
            if (data.length > MAX_COPIED) {
                borrowed.add(new Borrowed(copied.size(), ByteBuffer.wrap(data, offset, length - fromHead)));
            } else {
                copied.bytes(data, offset, length - fromHead);
            }
            done += length;
        } while (done < total);
    }

    private void header(int type, int flags, long sequence, int length) {
        final int littleEndian = 2;
        final int encoding = 0x222;
        copied.text("TSH", 4).word(Integer.reverseBytes(Segment.HEADER_SIZE + length)).octet(littleEndian).octet(type)
                .octet(flags).octet(0).wide(sequence).word(encoding).half(Segment.CCSID).half(0);
    }

    /** Reports whether there is nothing to write. */
    public boolean isEmpty() {
        return copied.size() == 0;
    }

    /** Writes the segments and empties the batch. */
    public void writeTo(OutputStream out) throws IOException {
        int written = 0;
        for (Borrowed part : borrowed) {
            out.write(copied.array(), written, part.place - written);
            out.write(part.data.array(), part.data.position(), part.data.remaining());
            written = part.place;
        }
        out.write(copied.array(), written, copied.size() - written);
        borrowed.clear();
        if (copied.size() > MAX_KEPT) {
            copied = new Encoder(FIRST_CAPACITY);
        }
        copied.clear();
    }
}
