package io.github.troikamq.channel.ccdt;

import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.Reason;
import io.github.troikamq.channel.tls.CipherSpec;
import io.github.troikamq.channel.tls.PeerPattern;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One version of a table. It does not change. */
public final class Table {
    static final int MAX_SIZE = 8 << 20;

    private static final int MAX_ADDRESSES = 256;
    private static final int DEFAULT_PORT = 1414;

    private final List<Entry> entries = new ArrayList<>();

    /** Reads a file. The name is for messages. */
    Table(String name, byte[] file) throws MqiException {
        if (file.length > MAX_SIZE) {
            throw new MqiException(Reason.CCDT_URL_ERROR, name + " is larger than 8 MB: is it a channel table?");
        }
        if (new String(file, 0, Math.min(file.length, 4), StandardCharsets.US_ASCII).equals("AMQR")) {
            throw new MqiException(Reason.CCDT_URL_ERROR, name + " is a binary channel table, and Troika reads only "
                    + "JSON ones: make one from its CLNTCONN definitions with troika ccdt generate --mqsc FILE");
        }
        try {
            Node root = Json.parse(file);
            Fields.check(root, "");
            for (Node channel : root.get("channel").children) {
                entries.add(entry(name, channel));
            }
            if (entries.isEmpty()) {
                throw new TableException(root.line,
                        "the table has no channels: write {\"channel\": [{\"name\": ...}]}");
            }
        } catch (TableException e) {
            throw new MqiException(Reason.CCDT_URL_ERROR, name + " " + e.getMessage(), e);
        }
    }

    private static Entry entry(String table, Node channel) throws TableException {
        for (String required : List.of("name", "type")) {
            if (channel.get(required).text.isEmpty()) {
                throw new TableException(channel.line,
                        "this channel has no %s: each needs \"name\" and \"type\": \"clientConnection\"", required);
            }
        }
        Node management = channel.get("connectionManagement");
        Entry entry = new Entry();
        entry.channel = channel.get("name").text;
        entry.queueManager = channel.get("clientConnection").get("queueManager").text;
        entry.addresses = addresses(channel.get("clientConnection").get("connection"));
        entry.weight = number(management.get("clientWeight"), 0);
        entry.heartbeatSeconds = number(management.get("heartbeatInterval"), 0);
        entry.noAffinity = "none".equalsIgnoreCase(management.get("affinity").text);
        entry.reconnect = management.get("defaultReconnect").text.toUpperCase(Locale.ROOT);
        String refusal = readSecurity(channel.get("transmissionSecurity"), entry);
        refusal = refusal != null ? refusal : refuseExits(channel.get("exits"));
        entry.refusal = refusal == null ? null : table + " " + refusal;
        return entry;
    }

    private static int number(Node node, int otherwise) {
        return node.text.isEmpty() ? otherwise : Fields.integer(node.text);
    }

    private static List<Address> addresses(Node connections) throws TableException {
        if (connections.children.size() > MAX_ADDRESSES) {
            throw new TableException(connections.line,
                    "this channel has more than %d connections: spread them over several entries", MAX_ADDRESSES);
        }
        List<Address> addresses = new ArrayList<>();
        for (Node connection : connections.children) {
            Node host = connection.get("host");
            if (host.text.isEmpty()) {
                throw new TableException(connection.line, "this connection has no host: add \"host\"");
            }
            try {
                addresses.add(Address.of(host.text, number(connection.get("port"), DEFAULT_PORT)));
            } catch (MqiException e) {
                throw new TableException(host.line, "host is \"%.80s\": write only a host name or an IP address, and "
                        + "the port in \"port\"", host.text);
            }
        }
        return addresses;
    }

    /** Returns why the entry is refused, or null. */
    private static String readSecurity(Node security, Entry entry) throws TableException {
        Node cipher = security.get("cipherSpecification");
        Node peer = security.get("certificatePeerName");
        if (cipher.text.isEmpty()) {
            return null;
        }
        entry.cipherSpec = cipher.text;
        try {
            entry.peerName = new PeerPattern(peer.text).toString();
        } catch (MqiException e) {
            throw new TableException(peer.line, "transmissionSecurity.certificatePeerName: %s", e.getDetail());
        }
        try {
            CipherSpec.parse(cipher.text);
            return null;
        } catch (MqiException e) {
            return TableException.atLine(cipher.line, "transmissionSecurity.cipherSpecification is refused: %s",
                    e.getDetail());
        }
    }

    private static String refuseExits(Node exits) {
        return Stream.of(List.of(exits.get("security")), exits.get("send").children, exits.get("receive").children)
                .flatMap(List::stream).map(exit -> exit.get("name")).filter(name -> !name.text.isEmpty())
                .map(name -> TableException.atLine(name.line, "the exit \"%.80s\" is refused: Troika runs no exits, so "
                        + "whatever it checks or changes would be skipped", name.text))
                .findFirst().orElse(null);
    }

    /** Returns a name without the star that marks a queue manager group. */
    public static String group(String name) {
        return name.startsWith("*") ? name.substring(1) : name;
    }

    /** Returns the entries that have an address for a queue manager or a group, in the table's order. */
    public List<Entry> select(String name) {
        return entries.stream().filter(e -> group(e.queueManager).equals(group(name)) && !e.addresses.isEmpty())
                .collect(Collectors.toList());
    }

    /** Returns the queue managers and groups whose entries have an address. */
    public List<String> namesAt(Address address) {
        return entries.stream().filter(e -> e.addresses.stream().anyMatch(own -> own.is(address.toString())))
                .map(e -> group(e.queueManager)).collect(Collectors.toList());
    }

    /** Says that {@link #select} found nothing, and what it would find. */
    public MqiException noEntry(String name) {
        String names = entries.stream().filter(e -> !e.addresses.isEmpty()).map(e -> '"' + e.queueManager + '"')
                .distinct().limit(20).collect(Collectors.joining(", "));
        return new MqiException(Reason.Q_MGR_NAME_ERROR, "no entry with a connection has the queueManager \""
                + group(name) + "\"; the table has " + (names.isEmpty() ? "none at all" : names));
    }
}
