package io.github.troikamq.channel.tls;

import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.Reason;
import java.math.BigInteger;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.naming.NamingException;
import javax.naming.directory.Attribute;
import javax.naming.ldap.LdapName;
import javax.naming.ldap.Rdn;
import javax.security.auth.x500.X500Principal;

/**
 * A pattern that chooses distinguished names, such as {@code CN=app*,OU=Payments}. An asterisk at either end of a value
 * stands for any text. Double quotes or a backslash keep a comma in a value.
 */
public final class PeerPattern {
    private static final int MAX_LENGTH = 4096;
    private static final String SERIAL_NUMBER = "SERIALNUMBER";
    /** The OID of each part, and the names that it has in a pattern. */
    private static final List<String> PARTS = List.of("0.9.2342.19200300.100.1.3 MAIL",
            "1.2.840.113549.1.9.1 E EMAILADDRESS", "0.9.2342.19200300.100.1.1 UID USERID", "2.5.4.3 CN",
            "2.5.4.12 T TITLE", "2.5.4.11 OU", "0.9.2342.19200300.100.1.25 DC", "2.5.4.10 O", "2.5.4.9 STREET",
            "2.5.4.7 L", "2.5.4.8 ST SP S", "2.5.4.17 PC POSTALCODE", "2.5.4.6 C",
            "1.2.840.113549.1.9.2 UNSTRUCTUREDNAME", "1.2.840.113549.1.9.8 UNSTRUCTUREDADDRESS", "2.5.4.46 DNQ");
    private static final Map<String, String> NAME_BY_OID = new HashMap<>();
    private static final Map<String, String> NAME_BY_ALIAS = new HashMap<>(Map.of(SERIAL_NUMBER, SERIAL_NUMBER));
    private static final Pattern VALUE_TOKEN = Pattern.compile("(?s)(?:\\\\\\p{XDigit}{2})++|\\\\?.");

    static {
        for (String part : PARTS) {
            List<String> words = List.of(part.split(" "));
            NAME_BY_OID.put(words.get(0), words.get(1));
            words.subList(1, words.size()).forEach(alias -> NAME_BY_ALIAS.put(alias, words.get(1)));
        }
    }

    private final String text;
    private final Map<String, List<Pattern>> terms = new HashMap<>();

    /** Reads a pattern. The empty one matches all. */
    public PeerPattern(String text) throws MqiException {
        this.text = text;
        if (text.length() > MAX_LENGTH) {
            throw new MqiException(Reason.SSL_PEER_NAME_ERROR, "a peer name has at most " + MAX_LENGTH + " characters");
        }
        for (String rest = "*".equals(text.strip()) ? "" : text; !rest.isBlank();) {
            String[] sides = rest.split("=", 2);
            String name = NAME_BY_ALIAS.get(sides[0].strip().toUpperCase(Locale.ROOT));
            if (name == null || sides.length < 2) {
                throw new MqiException(Reason.SSL_PEER_NAME_ERROR, String.format("\"%.80s\" is not a part of a "
                        + "distinguished name: write parts such as CN=app,OU=Payments,O=Example", sides[0].strip()));
            }
            rest = readValue(name, sides[1].stripLeading());
        }
    }

    /** Adds the term whose value starts the text, and returns what follows its separator. */
    private String readValue(String name, String rest) throws MqiException {
        List<String> tokens = new ArrayList<>();
        int end = 0; // of the tokens, without trailing blanks
        boolean quoted = false;
        int next = 0;
        for (Matcher token = VALUE_TOKEN.matcher(rest); token.find();) {
            next = token.end();
            String found = token.group();
            if (!quoted && (",".equals(found) || ";".equals(found))) {
                break;
            } else if ("\"".equals(found)) {
                quoted = !quoted;
            } else {
                tokens.add(found);
                end = quoted || !" ".equals(found) ? tokens.size() : end;
            }
        }
        if (quoted) {
            throw badValue(name, "lacks its closing double quote");
        }
        terms.computeIfAbsent(name, unused -> new ArrayList<>()).add(compile(name, tokens.subList(0, end)));
        return rest.substring(next);
    }

    private static Pattern compile(String name, List<String> tokens) throws MqiException {
        if (tokens.isEmpty()) {
            throw badValue(name, "is empty");
        }
        if (tokens.get(0).matches("[\\u2018\\u2019\\u201C-\\u201E]")) {
            throw badValue(name, "starts with a typographic quote: type a plain one");
        }
        StringBuilder expression = new StringBuilder();
        for (int i = 0; i < tokens.size(); i++) {
            String token = tokens.get(i);
            if ("\\".equals(token)) {
                throw badValue(name, "ends with a backslash");
            }
            if ("*".equals(token) && i > 0 && i < tokens.size() - 1) {
                throw badValue(name, "has an asterisk in the middle: put it at either end, or write \\* for one");
            }
            expression.append("*".equals(token) ? ".*" : Pattern.quote(unescape(token)));
        }
        return Pattern.compile(expression.toString(), Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE | Pattern.DOTALL);
    }

    private static String unescape(String token) {
        if (token.matches("\\\\\\p{XDigit}{2}.*")) {
            return URLDecoder.decode(token.replace('\\', '%'), StandardCharsets.UTF_8);
        }
        return token.startsWith("\\") ? token.substring(1) : token;
    }

    private static MqiException badValue(String name, String fault) {
        return new MqiException(Reason.SSL_PEER_NAME_ERROR, "the value of " + name + " " + fault);
    }

    /** Reports whether the pattern lets every name pass. */
    boolean isEmpty() {
        return terms.isEmpty();
    }

    /**
     * Reports whether a subject has every part of the pattern, in any case. It may have more. Several parts of one type
     * are matched in order from the largest unit.
     */
    boolean matches(X500Principal subject, BigInteger serialNumber) {
        Map<String, List<String>> values = valuesOf(subject);
        String digits = serialNumber.toString(16);
        String serial = ("0".repeat(digits.length() % 2) + digits).replaceAll("..(?!$)", "$0:");
        values.put(SERIAL_NUMBER, List.of(serial));
        for (Map.Entry<String, List<Pattern>> term : terms.entrySet()) {
            List<String> own = values.getOrDefault(term.getKey(), List.of());
            for (int i = 0; i < term.getValue().size(); i++) {
                if (i >= own.size() || !term.getValue().get(i).matcher(own.get(i)).matches()) {
                    return false;
                }
            }
        }
        return true;
    }

    private static Map<String, List<String>> valuesOf(X500Principal subject) {
        Map<String, List<String>> values = new HashMap<>();
        try {
            for (Rdn rdn : new LdapName(subject.getName(X500Principal.RFC2253, NAME_BY_OID)).getRdns()) {
                for (Attribute part : Collections.list(rdn.toAttributes().getAll())) {
                    for (Object value : Collections.list(part.getAll())) {
                        values.computeIfAbsent(part.getID(), unused -> new ArrayList<>()).add(String.valueOf(value));
                    }
                }
            }
        } catch (NamingException e) {
            values.clear(); // a name that cannot be read has no part that matches
        }
        return values;
    }

    @Override
    public String toString() {
        return text;
    }
}
