package io.github.troikamq.header;

/** Says why data cannot be read or written in the form that was asked for. */
public final class FormatException extends Exception {
    private static final long serialVersionUID = 1L;

    FormatException(String message) {
        super(message);
    }
}
