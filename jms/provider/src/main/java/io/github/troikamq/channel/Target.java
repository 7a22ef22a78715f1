package io.github.troikamq.channel;

import java.util.Objects;

/** A queue, a topic or a client id, by name. */
public final class Target {
    private enum Kind { QUEUE, TOPIC, CLIENT_ID }

    private final Kind kind;
    private final String name;
    private final String queueManager;

    private Target(Kind kind, String name, String queueManager) {
        this.kind = kind;
        this.name = Objects.requireNonNull(name);
        this.queueManager = queueManager == null ? "" : queueManager;
    }

    /** Names a queue and its owner. An owner that is null or empty is the connection's queue manager. */
    public static Target queue(String name, String queueManager) {
        return new Target(Kind.QUEUE, name, queueManager);
    }

    /** Names a topic by its string. */
    public static Target topic(String topicString) {
        return new Target(Kind.TOPIC, topicString, "");
    }

    /** Names a client id of up to 48 characters. It is opened to inquire, by one handle at a time. */
    public static Target clientId(String name) {
        return new Target(Kind.CLIENT_ID, name, "");
    }

    /** Reports whether this is a topic. */
    public boolean isTopic() {
        return kind == Kind.TOPIC;
    }

    /** Reports whether this is a client id. */
    public boolean isClientId() {
        return kind == Kind.CLIENT_ID;
    }

    /** Returns the name, or the topic string. */
    public String name() {
        return name;
    }

    /** Returns the queue's owner, or an empty string. */
    public String queueManager() {
        return queueManager;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Target && kind == ((Target) other).kind && name.equals(((Target) other).name)
                && queueManager.equals(((Target) other).queueManager);
    }

    @Override
    public int hashCode() {
        return name.hashCode() * 31 + queueManager.hashCode();
    }
}
