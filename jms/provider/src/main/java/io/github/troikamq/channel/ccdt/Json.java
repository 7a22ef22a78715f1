package io.github.troikamq.channel.ccdt;

import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads JSON, and allows a comma before a closing bracket. The provider runs without libraries, so it has its own. */
final class Json {
    private static final int MAX_DEPTH = 16;
    private static final Pattern LITERAL =
            Pattern.compile("true|false|null|-?(0|[1-9]\\d*+)(\\.\\d++)?([eE][+-]?\\d++)?");
    private static final Pattern ESCAPE = Pattern.compile("[\"\\\\/bfnrt]|u\\p{XDigit}{4}");

    private final String text;
    private int at;
    private int line = 1;

    private Json(String text) {
        this.text = text;
    }

    /** Reads a file that an editor has saved as UTF-8 or UTF-16, with any line endings. */
    static Node parse(byte[] file) throws TableException {
        String text = new String(file, charsetOf(file)).replaceFirst("^\\uFEFF", "").replaceAll("\r\n?", "\n");
        Json json = new Json(text.endsWith("\032") ? text.substring(0, text.indexOf('\032')) : text);
        Node root = json.value(0);
        if (json.peek() >= 0) {
            throw json.unexpected();
        }
        return root;
    }

    /** A table starts with an ASCII character, so a zero byte there is UTF-16 without a mark. */
    private static Charset charsetOf(byte[] file) {
        if (file.length < 2 || file[0] == file[1]) {
            return StandardCharsets.UTF_8;
        }
        if (file[0] == 0 || file[0] == (byte) 0xFE) {
            return StandardCharsets.UTF_16BE;
        }
        return file[1] == 0 || file[0] == (byte) 0xFF ? StandardCharsets.UTF_16LE : StandardCharsets.UTF_8;
    }

    /** Returns the next character that is not white space, or -1 at the end. */
    private int peek() {
        for (; at < text.length() && " \t\n".indexOf(text.charAt(at)) >= 0; at++) {
            line += text.charAt(at) == '\n' ? 1 : 0;
        }
        return at < text.length() ? text.charAt(at) : -1;
    }

    private boolean take(char expected) {
        boolean found = peek() == expected;
        at += found ? 1 : 0;
        return found;
    }

    private void expect(char expected) throws TableException {
        if (!take(expected)) {
            throw unexpected();
        }
    }

    private TableException unexpected() {
        if (at >= text.length()) {
            return new TableException(line, "this is not JSON: it ends too soon");
        }
        char c = text.charAt(at);
        if (c > '~' || c < ' ') {
            return new TableException(line, "this is not JSON: it has the character U+%04X (%s): type a plain one",
                    (int) c, Character.getName(c));
        }
        return new TableException(line, "this is not JSON (at '%c'): look for a missing comma, quote or bracket here "
                + "or just before, or for a comment", c);
    }

    private Node value(int depth) throws TableException {
        if (depth > MAX_DEPTH) {
            throw new TableException(line, "values are nested more than %d deep: is this a channel table?", MAX_DEPTH);
        }
        if (take('[')) {
            return children(new Node(Node.Shape.LIST, line), ']', depth);
        }
        if (take('{')) {
            return children(new Node(Node.Shape.OBJECT, line), '}', depth);
        }
        boolean quoted = peek() == '"';
        String scalar = quoted ? string() : match(LITERAL);
        if (!quoted && "null".equals(scalar)) {
            return new Node(Node.Shape.ABSENT, line);
        }
        Node node = new Node(Node.Shape.SCALAR, line);
        node.text = scalar.strip();
        return node;
    }

    private Node children(Node parent, char closing, int depth) throws TableException {
        while (!take(closing)) {
            parent.children.add(parent.shape == Node.Shape.LIST ? value(depth + 1) : member(depth + 1));
            if (peek() != closing) {
                expect(',');
            }
        }
        return parent;
    }

    private Node member(int depth) throws TableException {
        String name = string();
        int nameLine = line;
        expect(':');
        Node member = value(depth);
        member.name = name;
        member.line = nameLine;
        return member;
    }

    private String match(Pattern pattern) throws TableException {
        Matcher matcher = pattern.matcher(text).region(at, text.length());
        if (!matcher.lookingAt()) {
            throw unexpected();
        }
        at = matcher.end();
        return matcher.group();
    }

    private String string() throws TableException {
        expect('"');
        StringBuilder value = new StringBuilder();
        while (at < text.length() && text.charAt(at) >= ' ') {
            char c = text.charAt(at++);
            if (c == '"') {
                return value.toString();
            }
            value.append(c == '\\' ? unescape(match(ESCAPE)) : c);
        }
        throw new TableException(line, "this is not JSON: a text lacks its closing quote, or holds a tab");
    }

    private static char unescape(String escape) {
        if (escape.length() > 1) {
            return (char) Integer.parseInt(escape.substring(1), 16);
        }
        return "\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(escape));
    }
}
