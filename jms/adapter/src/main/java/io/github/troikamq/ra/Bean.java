package io.github.troikamq.ra;

import jakarta.resource.spi.InvalidPropertyException;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** An object that a server configures. Its properties are text, which all servers can set, and are checked on use. */
public abstract class Bean implements Serializable {
    private static final long serialVersionUID = 1L;

    private final TreeMap<String, String> values = new TreeMap<>();

    Bean() {
    }

    final void set(String name, String value) {
        if (value == null || value.isEmpty()) {
            values.remove(name);
        } else {
            values.put(name, value);
        }
    }

    /** Returns a property, or null if it is not set. */
    final String get(String name) {
        return values.get(name);
    }

    /** Returns which of the words a property is, in any case. The first is the default. */
    final String choice(String name, String... words) throws InvalidPropertyException {
        String value = values.getOrDefault(name, words[0]).strip();
        return List.of(words).stream().filter(value::equalsIgnoreCase).findFirst().orElseThrow(
                () -> invalid(name, "takes " + String.join(" or ", words) + ", not \"" + value + "\"", null));
    }

    final boolean flag(String name) throws InvalidPropertyException {
        return Boolean.parseBoolean(choice(name, "false", "true"));
    }

    static InvalidPropertyException invalid(String name, String complaint, Exception cause) {
        return new InvalidPropertyException("the property " + name + " " + complaint, cause);
    }

    final Map<String, String> values() {
        return values;
    }
}
