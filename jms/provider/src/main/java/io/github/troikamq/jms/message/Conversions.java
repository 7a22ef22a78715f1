package io.github.troikamq.jms.message;

import jakarta.jms.MessageFormatException;

/** JMS's table of the types as which a value may be read. A missing value is read as {@code valueOf(null)} would. */
final class Conversions {
    private Conversions() {
    }

    static boolean isPrimitiveOrString(Object value) {
        return value == null || value instanceof String || value instanceof Integer || value instanceof Long
                || value instanceof Boolean || value instanceof Byte || value instanceof Short
                || value instanceof Float || value instanceof Double;
    }

    /** Returns a value that a map or a stream can hold, or a copy of it. */
    static Object toElement(Object value) throws MessageFormatException {
        if (!isPrimitiveOrString(value) && !(value instanceof Character) && !(value instanceof byte[])) {
            throw new MessageFormatException("a " + value.getClass().getName()
                    + " cannot be stored: use a primitive, a String or a byte[]");
        }
        return copy(value);
    }

    static Object copy(Object value) {
        return value instanceof byte[] ? ((byte[]) value).clone() : value;
    }

    static boolean toBoolean(Object value) throws MessageFormatException {
        return value instanceof Boolean ? (Boolean) value : Boolean.parseBoolean(text(value, "boolean"));
    }

    static byte toByte(Object value) throws MessageFormatException {
        return value instanceof Byte ? (Byte) value : Byte.parseByte(text(value, "byte"));
    }

    static short toShort(Object value) throws MessageFormatException {
        return value instanceof Short || value instanceof Byte ? ((Number) value).shortValue()
                : Short.parseShort(text(value, "short"));
    }

    static int toInt(Object value) throws MessageFormatException {
        return value instanceof Integer || value instanceof Short || value instanceof Byte
                ? ((Number) value).intValue() : Integer.parseInt(text(value, "int"));
    }

    static long toLong(Object value) throws MessageFormatException {
        return value instanceof Long || value instanceof Integer || value instanceof Short || value instanceof Byte
                ? ((Number) value).longValue() : Long.parseLong(text(value, "long"));
    }

    static float toFloat(Object value) throws MessageFormatException {
        return value instanceof Float ? (Float) value : Float.parseFloat(text(value, "float"));
    }

    static double toDouble(Object value) throws MessageFormatException {
        return value instanceof Double || value instanceof Float ? ((Number) value).doubleValue()
                : Double.parseDouble(text(value, "double"));
    }

    static char toChar(Object value) throws MessageFormatException {
        if (value == null) {
            throw new NullPointerException("null cannot be read as a char");
        }
        if (!(value instanceof Character)) {
            throw mismatch(value, "char");
        }
        return (Character) value;
    }

    static String toText(Object value) throws MessageFormatException {
        if (value instanceof byte[]) {
            throw mismatch(value, "String");
        }
        return value == null ? null : value.toString();
    }

    static byte[] toBytes(Object value) throws MessageFormatException {
        if (value != null && !(value instanceof byte[])) {
            throw mismatch(value, "byte[]");
        }
        return (byte[]) value;
    }

    private static String text(Object value, String type) throws MessageFormatException {
        if (value != null && !(value instanceof String)) {
            throw mismatch(value, type);
        }
        return (String) value;
    }

    private static MessageFormatException mismatch(Object value, String type) {
        return new MessageFormatException("a " + value.getClass().getSimpleName() + " cannot be read as a " + type);
    }
}
