package io.github.troikamq.channel.ccdt;

import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.Reason;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** An instance's host and port. */
public final class Address {
    private static final int MAX_NAMES = 64;
    private static final Pattern WITH_PORT = Pattern.compile("([^(]*)\\(\\s*(\\d{1,5})\\s*\\)");
    private static final Pattern IPV4 = Pattern.compile("((25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)(\\.(?!$)|$)){4}");
    private static final Pattern IPV6 = Pattern.compile("(?=.*:.*:)[\\p{XDigit}:.]{2,45}(%[\\w.-]+)?");
    private static final Pattern HOST_NAME = Pattern.compile("(?![\\d.]+$)[\\w.-]{1,253}");

    public final String host;
    public final int port;

    private Address(String host, int port) {
        this.host = host;
        this.port = port;
    }

    /** Checks a host name or an IP address, and a port. */
    public static Address of(String text, int port) throws MqiException {
        String host = text.strip().replaceFirst("^\\[(.*)]$", "$1");
        if (Stream.of(HOST_NAME, IPV4, IPV6).noneMatch(form -> form.matcher(host).matches())) {
            throw new MqiException(Reason.HOST_NOT_AVAILABLE,
                    String.format("\"%.300s\" is not a host name or an IP address", text));
        }
        if (port < 1 || port > 65_535) {
            throw new MqiException(Reason.HOST_NOT_AVAILABLE, "the port " + port + " is not from 1 to 65535");
        }
        return new Address(host, port);
    }

    /** Reads a list such as {@code athos(1414),porthos}. */
    public static List<Address> parseList(String list, int defaultPort) throws MqiException {
        List<Address> addresses = new ArrayList<>();
        for (String name : list.split(",")) {
            Matcher parts = WITH_PORT.matcher(name.strip());
            if (parts.matches()) {
                addresses.add(of(parts.group(1), Integer.parseInt(parts.group(2))));
            } else if (name.contains("(") || name.matches("[^:]*:[^:]*")) {
                throw new MqiException(Reason.HOST_NOT_AVAILABLE,
                        String.format("\"%.300s\" has no valid port: write host(port)", name.strip()));
            } else if (!name.isBlank()) {
                addresses.add(of(name, defaultPort));
            }
        }
        if (addresses.isEmpty() || addresses.size() > MAX_NAMES) {
            throw new MqiException(Reason.HOST_NOT_AVAILABLE,
                    "a connection name list has from 1 to " + MAX_NAMES + " names, each written as host(port)");
        }
        return addresses;
    }

    /** Reports whether this is the address that the text, {@code host(port)}, names. */
    public boolean is(String text) {
        return toString().equalsIgnoreCase(text);
    }

    /** Returns the address as Go writes it, which is what a draw goes by. */
    String withColon() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }

    @Override
    public String toString() {
        return host + "(" + port + ")";
    }
}
