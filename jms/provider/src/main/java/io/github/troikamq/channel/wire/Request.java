package io.github.troikamq.channel.wire;

/** A frame to send: its structures, and then any message data. */
public final class Request {
    private static final byte[] NO_DATA = {};

    public final int type;
    final int flags;
    final Encoder head;
    final byte[] data;

    Request(int type, int flags, Encoder head, byte[] data) {
        this.type = type;
        this.flags = flags;
        this.head = head;
        this.data = data;
    }

    Request(int type, int flags, Encoder head) {
        this(type, flags, head, NO_DATA);
    }

    Request(int type, Encoder head) {
        this(type, 0, head);
    }

    /** Returns a request whose body, if it has one, is 32-bit integers. */
    public static Request of(int type, int... words) {
        Encoder out = new Encoder(Integer.BYTES * words.length);
        for (int word : words) {
            out.word(word);
        }
        return new Request(type, out);
    }
}
