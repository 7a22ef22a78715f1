package io.github.troikamq.header;

import java.util.Locale;

/** Typed values as text, with the dt attribute that names the type. */
public final class Values {
    private static final char[] DIGITS = "0123456789abcdef".toCharArray();

    private Values() {
    }

    /** Returns bytes as hexadecimal digits in lower case. */
    public static String hex(byte[] bytes) {
        char[] text = new char[2 * bytes.length];
        for (int i = 0; i < bytes.length; i++) {
            text[2 * i] = DIGITS[bytes[i] >> 4 & 0xF];
            text[2 * i + 1] = DIGITS[bytes[i] & 0xF];
        }
        return new String(text);
    }

    /** Returns the bytes that hexadecimal digits spell, or null if the text is anything else. */
    public static byte[] unhex(String text) {
        byte[] bytes = new byte[text.length() / 2];
        for (int i = 0; i < bytes.length; i++) {
            int value = Character.digit(text.charAt(2 * i), 16) << 4 | Character.digit(text.charAt(2 * i + 1), 16);
            if (value < 0) {
                return null;
            }
            bytes[i] = (byte) value;
        }
        return text.length() % 2 == 0 ? bytes : null;
    }

    /** Returns the dt attribute of a value, which is null for a string. */
    static String type(Object value) {
        if (value instanceof String) {
            return null;
        } else if (value instanceof Integer) {
            return "i4";
        } else if (value instanceof Long) {
            return "i8";
        } else if (value instanceof Boolean) {
            return "boolean";
        } else if (value instanceof Byte) {
            return "i1";
        } else if (value instanceof Short) {
            return "i2";
        } else if (value instanceof Float) {
            return "r4";
        } else if (value instanceof Double) {
            return "r8";
        }
        return value instanceof Character ? "char" : "bin.hex";
    }

    static String text(Object value) {
        if (value instanceof Boolean) {
            return (Boolean) value ? "1" : "0";
        }
        return value instanceof byte[] ? hex((byte[]) value).toUpperCase(Locale.ROOT) : value.toString();
    }

    /** Reads a value. Text of a type that is not known here is a string. */
    static Object parse(String type, String text) throws FormatException {
        try {
            Object value = type == null ? text : parseTyped(type.toLowerCase(Locale.ROOT), text);
            if (value != null) {
                return value;
            }
        } catch (NumberFormatException e) {
            throw new FormatException("a value of type " + type + " is not such a number");
        }
        throw new FormatException("a value is not of its type, " + type);
    }

    private static Object parseTyped(String type, String text) {
        String trimmed = text.trim();
        switch (type) {
            case "boolean":
                return "1".equals(trimmed) || "true".equalsIgnoreCase(trimmed);
            case "i1":
                return Byte.valueOf(trimmed);
            case "i2":
                return Short.valueOf(trimmed);
            case "i4":
                return Integer.valueOf(trimmed);
            case "i8":
            case "int":
                return Long.valueOf(trimmed);
            case "r4":
                return Float.valueOf(trimmed);
            case "r8":
                return Double.valueOf(trimmed);
            case "char":
                return text.length() == 1 ? Character.valueOf(text.charAt(0)) : null;
            case "bin.hex":
                return unhex(trimmed);
            default:
                return text;
        }
    }
}
