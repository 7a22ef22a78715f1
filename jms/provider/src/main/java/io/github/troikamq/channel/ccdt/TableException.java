package io.github.troikamq.channel.ccdt;

/** A fault that makes a whole table unfit for use. */
final class TableException extends Exception {
    private static final long serialVersionUID = 1L;

    TableException(int line, String format, Object... arguments) {
        super(atLine(line, format, arguments));
    }

    static String atLine(int line, String format, Object... arguments) {
        return "line " + line + ": " + String.format(format, arguments);
    }
}
