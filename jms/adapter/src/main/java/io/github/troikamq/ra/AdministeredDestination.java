package io.github.troikamq.ra;

import io.github.troikamq.jms.TroikaDestination;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import java.util.Locale;
import java.util.Map;

/** A destination that a server defines. The provider knows it by its URI, which may have any other option. */
public abstract class AdministeredDestination extends Bean implements Destination {
    private static final long serialVersionUID = 1L;
    /** The options, and the number for which each of their words stands. */
    private static final Map<String, Map<String, String>> WORDS = Map.of(
            "CCSID", Map.of(),
            "expiry", Map.of("APP", "-2", "UNLIM", "0"),
            "persistence", Map.of("APP", "-2", "QDEF", "-1", "NON", "1", "PERS", "2", "HIGH", "3"),
            "priority", Map.of("APP", "-2", "QDEF", "-1"),
            "targetClient", Map.of("JMS", "0", "MQ", "1"));

    AdministeredDestination() {
    }

    final String required(String name) throws JMSException {
        if (get(name) == null) {
            throw new JMSException("the property " + name + " must be set");
        }
        return get(name);
    }

    /** Returns the URI of a destination, with this one's options added. */
    final String uri(TroikaDestination named) throws JMSException {
        for (Map.Entry<String, Map<String, String>> option : WORDS.entrySet()) {
            String value = get(option.getKey());
            if (value != null) {
                named.setStringProperty(option.getKey(),
                        option.getValue().getOrDefault(value.strip().toUpperCase(Locale.ROOT), value.strip()));
            }
        }
        return named.toURI();
    }

    @Override
    public final boolean equals(Object other) {
        return other != null && other.getClass() == getClass() && values().equals(((Bean) other).values());
    }

    @Override
    public final int hashCode() {
        return values().hashCode();
    }

    @Override
    public final String toString() {
        return values().toString();
    }

    /** Sets the character set of text. */
    public void setCCSID(String value) {
        set("CCSID", value);
    }

    public String getCCSID() {
        return get("CCSID");
    }

    /** Takes APP, UNLIM or milliseconds. */
    public void setExpiry(String value) {
        set("expiry", value);
    }

    public String getExpiry() {
        return get("expiry");
    }

    /** Takes APP, QDEF, PERS, NON or HIGH. */
    public void setPersistence(String value) {
        set("persistence", value);
    }

    public String getPersistence() {
        return get("persistence");
    }

    /** Takes APP, QDEF or 0 to 9. */
    public void setPriority(String value) {
        set("priority", value);
    }

    public String getPriority() {
        return get("priority");
    }

    /** Takes JMS, or MQ for messages without an MQRFH2. */
    public void setTargetClient(String value) {
        set("targetClient", value);
    }

    public String getTargetClient() {
        return get("targetClient");
    }
}
