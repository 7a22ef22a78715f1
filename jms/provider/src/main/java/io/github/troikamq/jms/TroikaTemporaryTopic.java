package io.github.troikamq.jms;

import jakarta.jms.JMSException;
import jakarta.jms.TemporaryTopic;
import java.security.SecureRandom;
import java.util.regex.Pattern;

/** A topic whose string nobody can guess. The AMQP port gives its temporary topics strings of the same form. */
final class TroikaTemporaryTopic extends TroikaTopic implements TemporaryTopic {
    static final Pattern NAME = Pattern.compile("TEMP/[A-Z2-7]{26,}");

    private static final long serialVersionUID = 1L;
    private static final SecureRandom RANDOM = new SecureRandom();

    /** Null in a copy that has come in a message from another connection. */
    private final transient Temporaries owner;

    TroikaTemporaryTopic(Temporaries owner) {
        this.owner = owner;
    }

    static String newName() {
        StringBuilder name = new StringBuilder("TEMP/");
        RANDOM.ints(26, 0, 32).forEach(n -> name.append((char) (n < 26 ? 'A' + n : '2' + n - 26)));
        return name.toString();
    }

    @Override
    public void delete() throws JMSException {
        Temporaries.delete(owner, this);
    }
}
