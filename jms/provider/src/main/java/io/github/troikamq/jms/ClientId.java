package io.github.troikamq.jms;

import io.github.troikamq.channel.MqiConnection;
import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.OpenOptions;
import io.github.troikamq.channel.Reason;
import io.github.troikamq.channel.Target;
import io.github.troikamq.header.Values;
import jakarta.jms.IllegalStateException;
import jakarta.jms.InvalidClientIDException;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.UUID;

/** A connection's client id, which the queue manager lets one connection have at a time, and what follows from it. */
final class ClientId {
    private static final int DIGEST_LENGTH = 24;

    private final MqiConnection mqi;
    private volatile String id;
    private volatile String origin = UUID.randomUUID().toString();
    private boolean fixed;

    ClientId(MqiConnection mqi) {
        this.mqi = mqi;
    }

    /** Returns the id, or null. */
    String get() {
        return id;
    }

    /** Names the publisher for noLocal, which leaves out what any connection with the same client id has published. */
    String origin() {
        return origin;
    }

    synchronized void fix() {
        fixed = true;
    }

    /** Takes an id until the MQI connection ends. */
    synchronized void claim(String wanted) throws JMSException {
        if (fixed) {
            throw new IllegalStateException("a client id can be set only once, and before the connection is used");
        }
        if (wanted == null || wanted.isEmpty()) {
            throw new InvalidClientIDException("a client id cannot be empty");
        }
        String digest = digest(wanted);
        OpenOptions options = new OpenOptions();
        options.inquire = true;
        try {
            mqi.open(Target.clientId(digest), options);
        } catch (MqiException e) {
            if (e.getReason() != Reason.OBJECT_IN_USE) {
                throw Failures.of("set the client id", e);
            }
            throw Failures.linked(new InvalidClientIDException(
                    "the client id \"" + wanted + "\" is in use: give each connection its own",
                    Integer.toString(e.getReason())), e);
        }
        id = wanted;
        origin = digest;
        fixed = true;
    }

    private static String digest(String text) {
        try {
            byte[] sum = MessageDigest.getInstance("SHA-256").digest(text.getBytes(StandardCharsets.UTF_8));
            return Values.hex(Arrays.copyOf(sum, DIGEST_LENGTH));
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError(e);
        }
    }

    /** Returns a subscription's name in MQSC. A durable one's is as IBM's provider makes it. */
    String subscriptionName(String name, boolean durable) throws JMSException {
        if (name == null || name.isEmpty()) {
            throw new InvalidDestinationException("a subscription needs a name");
        }
        String client = id == null ? "" : id.replace("%", "%25").replace(":", "%3A");
        return (durable ? "JMS:" : "JMS.SHARED:") + mqi.queueManager() + ":" + client + ":" + name;
    }
}
