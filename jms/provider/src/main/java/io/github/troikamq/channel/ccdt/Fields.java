package io.github.troikamq.channel.ccdt;

import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The fields that an entry may have, and the values that each takes. In a path, [] marks a list. */
final class Fields {
    private static final String ENTRY = ".channel[].";

    private static final List<Field> ALL = List.of(
            new Field("name", "a name of up to 20 characters", value -> value.matches("[\\w./%]{0,20}")),
            oneOf("type", "CLIENTCONNECTION"),
            text("clientConnection.queueManager", 48),
            text("clientConnection.connection[].host", 264),
            number("clientConnection.connection[].port", 1, 65_535),
            text("transmissionSecurity.cipherSpecification", 64),
            text("transmissionSecurity.certificateLabel", 64),
            text("transmissionSecurity.certificatePeerName", 1024),
            text("transmissionSecurity.requirePartnerCertificate", 64),
            number("connectionManagement.clientWeight", 0, 99),
            oneOf("connectionManagement.affinity", "PREFERRED", "NONE"),
            oneOf("connectionManagement.defaultReconnect", "NO", "YES", "QUEUEMANAGER", "DISABLED"),
            number("connectionManagement.heartbeatInterval", 0, 999_999),
            number("connectionManagement.sharingConversations", 0, 999_999_999),
            number("connectionManagement.keepAliveInterval", -1, 99_999),
            number("connectionManagement.disconnectInterval", 0, 999_999),
            text("connectionManagement.localAddress[].host", 264),
            number("connectionManagement.localAddress[].port", 0, 65_535),
            number("connectionManagement.localAddress[].portRange.low", 0, 65_535),
            number("connectionManagement.localAddress[].portRange.high", 0, 65_535),
            text("general.description", 1024),
            number("general.maximumMessageLength", 0, 100 << 20),
            text("timestamps.altered", 64),
            oneOf("compression.header[]", "NONE", "SYSTEM"),
            oneOf("compression.message[]", "NONE", "RLE", "ZLIBFAST", "ZLIBHIGH", "LZ4FAST", "LZ4HIGH", "ANY"),
            text("exits.security.name", 999), text("exits.security.userData", 999),
            text("exits.send[].name", 999), text("exits.send[].userData", 999),
            text("exits.receive[].name", 999), text("exits.receive[].userData", 999));

    private static final class Field {
        final String path;
        final String range;
        final Predicate<String> allows;

        Field(String path, String range, Predicate<String> allows) {
            this.path = ENTRY + path;
            this.range = range;
            this.allows = allows;
        }

        /** Returns what belongs at a path that leads to this field, or ABSENT for any other. */
        Node.Shape shapeAt(String start) {
            if (!path.regionMatches(true, 0, start, 0, start.length())) {
                return Node.Shape.ABSENT;
            }
            if (path.length() == start.length()) {
                return Node.Shape.SCALAR;
            }
            char next = path.charAt(start.length());
            if (next == '[') {
                return Node.Shape.LIST;
            }
            return next == '.' ? Node.Shape.OBJECT : Node.Shape.ABSENT;
        }
    }

    private Fields() {
    }

    private static Field text(String path, int length) {
        return new Field(path, "up to " + length + " bytes",
                value -> value.getBytes(StandardCharsets.UTF_8).length <= length);
    }

    private static Field number(String path, int least, int most) {
        return new Field(path, least + " to " + most, value -> value.matches("[+-]?\\d{1,9}(\\.0*)?")
                && integer(value) >= least && integer(value) <= most);
    }

    private static Field oneOf(String path, String... words) {
        return new Field(path, String.join(" or ", words), value -> Stream.of(words).anyMatch(value::equalsIgnoreCase));
    }

    /** Reads a number that has been checked. Some generators write 1414.0. */
    static int integer(String value) {
        return Integer.parseInt(value.split("\\.")[0]);
    }

    /** Checks a node and all below it. A field that is not known is ignored, unless it may be meant for security. */
    static void check(Node node, String path) throws TableException {
        if (node.shape == Node.Shape.ABSENT) {
            return;
        }
        String name = path.replaceFirst("(?i)^\\.(channel\\[]\\.)?", "");
        Field field = ALL.stream().filter(f -> f.shapeAt(path) != Node.Shape.ABSENT).findFirst().orElse(null);
        if (field == null) {
            if (path.matches("(?is).*(security|cipher|exits).*")) {
                throw new TableException(node.line, "\"%.120s\" is not known, and may have been meant to protect the "
                        + "connection: mend its name, or remove it", name);
            }
        } else if (field.shapeAt(path) != node.shape) {
            throw new TableException(node.line, "%s %s, not %s", path.isEmpty() ? "a table is" : name + " takes",
                    field.shapeAt(path).description, node.shape.description);
        } else if (node.shape != Node.Shape.SCALAR) {
            checkChildren(node, path);
        } else if (!field.allows.test(node.text)) {
            throw new TableException(node.line, "%s is \"%.80s\", but it takes %s", name, node.text, field.range);
        }
    }

    private static void checkChildren(Node parent, String path) throws TableException {
        Map<String, Integer> lines = new HashMap<>();
        for (Node child : parent.children) {
            if (parent.shape == Node.Shape.LIST) {
                check(child, path + "[]");
                continue;
            }
            Integer earlier = lines.put(child.name.toLowerCase(Locale.ROOT), child.line);
            if (earlier != null) {
                throw new TableException(child.line, "\"%.80s\" is given twice (line %d too): remove one", child.name,
                        earlier);
            }
            // A name that looks like a path must not pass for one.
            check(child, path + "." + child.name.replace('.', '_').replace('[', '_'));
        }
    }
}
