package io.github.troikamq.header;

import java.util.HashMap;
import java.util.Map;

/**
 * Reads the tags of a folder, or of a map or stream body, one at a time. These look like XML, but an XML parser cannot
 * read them: their values may hold any character, and their names any Java identifier.
 */
final class Markup {
    private static final Map<String, String> ENTITIES =
            Map.of("amp", "&", "lt", "<", "gt", ">", "quot", "\"", "apos", "'");
    private static final int LONGEST_ENTITY = "&#x0010FFFF;".length();

    private final String source;
    private int position;

    private String text;
    private String name;
    private Map<String, String> attributes;
    private boolean closing;
    private boolean empty;

    Markup(String source) {
        this.source = source;
    }

    /** Moves to the next tag. */
    void next() throws FormatException {
        int start = source.indexOf('<', position);
        if (start < 0) {
            throw notClosed();
        }
        text = source.substring(position, start);
        closing = source.startsWith("/", start + 1);
        position = start + (closing ? 2 : 1);
        name = word();
        attributes = Map.of();
        empty = false;
        for (char c = peek(); c != '>'; c = peek()) {
            if (c <= ' ' || c == '/' || c == '?') {
                empty |= c == '/';
                position++;
            } else {
                readAttribute();
            }
        }
        position++;
    }

    private void readAttribute() throws FormatException {
        String key = word();
        while (peek() <= ' ' || peek() == '=') {
            position++;
        }
        int end = peek() == '"' || peek() == '\'' ? source.indexOf(peek(), position + 1) : -1;
        if (end < 0) {
            throw new FormatException("an attribute has no value in quotes");
        }
        attributes = attributes.isEmpty() ? new HashMap<>() : attributes;
        attributes.put(key, unescape(source.substring(position + 1, end)));
        position = end + 1;
    }

    private String word() throws FormatException {
        int start = position;
        for (char c = peek(); c > ' ' && c != '>' && c != '/' && c != '='; c = peek()) {
            position++;
        }
        return source.substring(start, position);
    }

    private char peek() throws FormatException {
        if (position == source.length()) {
            throw notClosed();
        }
        return source.charAt(position);
    }

    static FormatException notClosed() {
        return new FormatException("an element is not closed");
    }

    String name() {
        return name;
    }

    String attribute(String key) {
        return attributes.get(key);
    }

    boolean isClosing() {
        return closing;
    }

    /** Reports whether the tag closes itself. */
    boolean isEmpty() {
        return empty;
    }

    boolean isNull() {
        return "true".equals(attribute("xsi:nil")) || "1".equals(attribute("xsi:nil"));
    }

    /** Returns the text between the previous tag and this one. */
    String textBefore() {
        return unescape(text);
    }

    /** Replaces entities and character references. A stray ampersand stands for itself. */
    private static String unescape(String text) {
        if (text.indexOf('&') < 0) {
            return text;
        }
        StringBuilder out = new StringBuilder(text.length());
        int i = 0;
        while (i < text.length()) {
            int length = text.charAt(i) != '&' ? -1
                    : text.substring(i, Math.min(text.length(), i + LONGEST_ENTITY)).indexOf(';');
            String entity = length < 0 ? null : entity(text.substring(i + 1, i + length));
            if (entity == null) {
                out.append(text.charAt(i++));
            } else {
                out.append(entity);
                i += length + 1;
            }
        }
        return out.toString();
    }

    private static String entity(String name) {
        if (!name.startsWith("#")) {
            return ENTITIES.get(name);
        }
        try {
            boolean hex = name.startsWith("#x");
            return Character.toString(Integer.parseInt(name.substring(hex ? 2 : 1), hex ? 16 : 10));
        } catch (IllegalArgumentException e) {
            return null;
        }
    }

    /** Appends text so that it can stand between tags. */
    static void escape(StringBuilder out, String text) {
        int i = 0;
        while (i < text.length()) {
            int c = text.codePointAt(i);
            i += Character.charCount(c);
            if (c == '&') {
                out.append("&amp;");
            } else if (c == '<') {
                out.append("&lt;");
            } else if (c == '>') {
                out.append("&gt;");
            } else if (c < ' ' || c >= Character.MIN_SURROGATE && c <= Character.MAX_SURROGATE) {
                out.append(String.format("&#x%X;", c));
            } else {
                out.appendCodePoint(c);
            }
        }
    }

    /** Appends the rest of an element whose opening tag has been begun: its type, its value and its closing tag. */
    static void finishElement(StringBuilder out, String name, Object value, char quote) {
        String type = value == null ? null : Values.type(value);
        if (value == null) {
            out.append(" xsi:nil=").append(quote).append("true").append(quote);
        } else if (type != null) {
            out.append(" dt=").append(quote).append(type).append(quote);
        }
        out.append('>');
        escape(out, value == null ? "" : Values.text(value));
        out.append("</").append(name).append('>');
    }
}
