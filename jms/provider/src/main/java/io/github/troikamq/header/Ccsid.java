package io.github.troikamq.header;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** MQ's numbers for character sets and byte orders. Every set that the JVM has under IBM's number can be used. */
public final class Ccsid {
    /** The CCSID of UTF-8. */
    public static final int UTF8 = 1208;
    /** The encoding of Java's own numbers. */
    public static final int BIG_ENDIAN = 0x111;

    private static final int UTF16 = 1200;
    private static final Map<Integer, String> NAMED = Map.of(
            367, "US-ASCII", 819, "ISO-8859-1", 5346, "windows-1250", 5347, "windows-1251", 5348, "windows-1252",
            1386, "GBK", 5488, "GB18030", 954, "EUC-JP");
    private static final Pattern NUMBERED = Pattern.compile("(?i)(?:cp|ibm-?|windows-)0*(\\d{2,5})");

    private Ccsid() {
    }

    /** Returns the byte order of an encoding's integers. */
    public static ByteOrder order(int encoding) {
        return (encoding & 0xF) == 2 ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN;
    }

    /** Returns the character set of a CCSID. The encoding gives the byte order of UTF-16. */
    public static Charset charset(int ccsid, int encoding) throws FormatException {
        if (ccsid == UTF8 || ccsid == 0) {
            return UTF_8;
        }
        if (ccsid == UTF16 || ccsid == 13488 || ccsid == 17584) {
            return order(encoding) == ByteOrder.BIG_ENDIAN ? UTF_16BE : UTF_16LE;
        }
        try {
            return Charset.forName(NAMED.getOrDefault(ccsid, String.format("Cp%03d", ccsid)));
        } catch (IllegalArgumentException e) {
            throw new FormatException("this JVM has no character set for CCSID " + ccsid);
        }
    }

    /** Returns Java's name for a CCSID, or the number itself if that name would not lead back to it. */
    public static String name(int ccsid) {
        try {
            String name = charset(ccsid, BIG_ENDIAN).name();
            return parse(name) == ccsid ? name : Integer.toString(ccsid);
        } catch (FormatException e) {
            return Integer.toString(ccsid);
        }
    }

    /** Returns the CCSID for a number, or for the name of a Java character set. */
    public static int parse(String text) throws FormatException {
        if (UTF_8.name().equals(text)) {
            return UTF8;
        }
        try {
            return text.matches("\\d{1,5}") ? Integer.parseInt(text) : of(Charset.forName(text));
        } catch (IllegalArgumentException e) {
            throw new FormatException("\"" + text + "\" is neither a CCSID nor a character set");
        }
    }

    private static int of(Charset charset) throws FormatException {
        if (charset.equals(UTF_8)) {
            return UTF8;
        }
        if (charset.equals(StandardCharsets.UTF_16) || charset.equals(UTF_16BE)) {
            return UTF16;
        }
        Matcher number = NUMBERED.matcher(charset.name());
        if (number.matches()) {
            return Integer.parseInt(number.group(1));
        }
        for (Map.Entry<Integer, String> named : NAMED.entrySet()) {
            if (named.getValue().equals(charset.name())) {
                return named.getKey();
            }
        }
        return charset.aliases().stream().map(NUMBERED::matcher).filter(Matcher::matches)
                .map(alias -> Integer.valueOf(alias.group(1))).sorted().findFirst()
                .orElseThrow(() -> new FormatException("the character set " + charset + " has no CCSID"));
    }

    /** Returns text as bytes. */
    public static byte[] encode(String text, int ccsid, int encoding) throws FormatException {
        Charset charset = charset(ccsid, encoding);
        if (charset.equals(UTF_8) && !hasSurrogate(text)) {
            return text.getBytes(UTF_8);
        }
        try {
            ByteBuffer bytes = charset.newEncoder().encode(CharBuffer.wrap(text));
            return Arrays.copyOf(bytes.array(), bytes.limit());
        } catch (CharacterCodingException e) {
            throw new FormatException("the text has a character that CCSID " + ccsid + " lacks");
        }
    }

    private static boolean hasSurrogate(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (Character.isSurrogate(text.charAt(i))) {
                return true;
            }
        }
        return false;
    }

    /** Returns the text of the remaining bytes, and leaves the buffer as it is. */
    public static String decode(ByteBuffer bytes, int ccsid, int encoding) throws FormatException {
        Charset charset = charset(ccsid, encoding);
        if ((charset.equals(UTF_16BE) || charset.equals(UTF_16LE)) && startsWithMark(bytes)) {
            charset = StandardCharsets.UTF_16;
        }
        try {
            return charset.newDecoder().decode(bytes.duplicate()).toString();
        } catch (CharacterCodingException e) {
            throw new FormatException("the data is not text in CCSID " + ccsid);
        }
    }

    private static boolean startsWithMark(ByteBuffer bytes) {
        char first = bytes.remaining() < 2 ? 0 : bytes.getChar(bytes.position());
        return first == 0xFEFF || first == 0xFFFE;
    }
}
