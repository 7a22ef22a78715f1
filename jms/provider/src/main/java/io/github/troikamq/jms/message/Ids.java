package io.github.troikamq.jms.message;

import io.github.troikamq.channel.Descriptor;
import io.github.troikamq.header.Values;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Message, correlation and group ids, which JMS shows as "ID:" and hexadecimal digits. */
public final class Ids {
    private static final String PREFIX = "ID:";

    private Ids() {
    }

    /** Returns the text of an id. */
    public static String text(byte[] id) {
        return PREFIX + Values.hex(id);
    }

    /** Returns the bytes that an id spells. Any other text stands for itself, in UTF-8. */
    public static byte[] bytes(String id) {
        byte[] spelled = id.startsWith(PREFIX) ? Values.unhex(id.substring(PREFIX.length())) : null;
        return spelled == null ? id.getBytes(StandardCharsets.UTF_8) : spelled;
    }

    /** Returns those bytes as a descriptor holds them: cut to 24, or padded with zeros. */
    public static byte[] field(String id) {
        return Arrays.copyOf(bytes(id), Descriptor.ID_LENGTH);
    }
}
