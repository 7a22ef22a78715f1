package io.github.troikamq.jms;

import jakarta.jms.JMSException;
import jakarta.jms.TemporaryTopic;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.SecureRandom;
import java.util.regex.Pattern;

/**
 * A topic whose string is the digest of a random key. The queue manager lets only those who have the key subscribe.
 * The AMQP port gives its temporary topics strings that look alike.
 */
final class TroikaTemporaryTopic extends TroikaTopic implements TemporaryTopic {
    static final Pattern NAME = Pattern.compile("TEMP/[A-Z2-7]{26,}");

    private static final long serialVersionUID = 1L;
    private static final SecureRandom RANDOM = new SecureRandom();

    /** Null in a copy that has come in a message from another connection. */
    private final transient Temporaries owner;

    TroikaTemporaryTopic(Temporaries owner) {
        this.owner = owner;
    }

    static String newKey() {
        StringBuilder key = new StringBuilder();
        RANDOM.ints(26).forEach(n -> key.append(character(n)));
        return key.toString();
    }

    static String nameFor(String key) {
        StringBuilder name = new StringBuilder("TEMP/");
        try {
            for (byte b : MessageDigest.getInstance("SHA-256").digest(key.getBytes(StandardCharsets.US_ASCII))) {
                name.append(character(b));
            }
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every Java platform has SHA-256", e);
        }
        return name.toString();
    }

    private static char character(int bits) {
        return "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567".charAt(bits & 31);
    }

    @Override
    public void delete() throws JMSException {
        Temporaries.delete(owner, this);
    }
}
