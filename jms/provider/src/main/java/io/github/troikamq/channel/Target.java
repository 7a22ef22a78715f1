package io.github.troikamq.channel;

import java.util.Objects;

/** A queue or a topic, by name. */
public final class Target {
    private final boolean topic;
    private final String name;
    private final String queueManager;

    private Target(boolean topic, String name, String queueManager) {
        this.topic = topic;
        this.name = Objects.requireNonNull(name);
        this.queueManager = queueManager == null ? "" : queueManager;
    }

    /** Names a queue and its owner. An owner that is null or empty is the connection's queue manager. */
    public static Target queue(String name, String queueManager) {
        return new Target(false, name, queueManager);
    }

    /** Names a topic by its string. */
    public static Target topic(String topicString) {
        return new Target(true, topicString, "");
    }

    /** Reports whether this is a topic. */
    public boolean isTopic() {
        return topic;
    }

    /** Returns the queue's name, or the topic string. */
    public String name() {
        return name;
    }

    /** Returns the queue's owner, or an empty string. */
    public String queueManager() {
        return queueManager;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Target && topic == ((Target) other).topic && name.equals(((Target) other).name)
                && queueManager.equals(((Target) other).queueManager);
    }

    @Override
    public int hashCode() {
        return name.hashCode() * 31 + queueManager.hashCode();
    }
}
