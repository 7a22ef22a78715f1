package io.github.troikamq.header;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.troikamq.channel.Descriptor;
import java.nio.ByteBuffer;

/** Writes the fields of a header: big-endian, with text in UTF-8. */
final class Fields {
    private final ByteBuffer out;

    /** The size is that of the header and the body together. */
    Fields(int size) {
        out = ByteBuffer.allocate(size);
    }

    Fields number(int value) {
        out.putInt(value);
        return this;
    }

    Fields text(String value, int width) {
        return padded(value.getBytes(UTF_8), width);
    }

    Fields padded(byte[] value, int width) {
        out.put(value, 0, Math.min(value.length, width));
        for (int i = value.length; i < width; i++) {
            out.put((byte) ' ');
        }
        return this;
    }

    /** Writes what the descriptor says of the data, which is to follow this header. */
    Fields content(Descriptor md) {
        return number(md.encoding).number(md.ccsid).text(md.format, 8);
    }

    /** Appends the body, and makes the descriptor describe the header. */
    byte[] finish(Descriptor md, String format, byte[] body) {
        md.encoding = Ccsid.BIG_ENDIAN;
        md.ccsid = Ccsid.UTF8;
        md.format = format;
        return out.put(body).array();
    }
}
