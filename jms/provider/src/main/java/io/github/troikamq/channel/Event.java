package io.github.troikamq.channel;

/** A step in the life of a connection that the application did not ask for. */
public final class Event {
    /** The kinds of event. */
    public enum Kind {
        /** The socket is lost or the application is moving, and calls wait. */
        RECONNECTING,
        /** Handles, subscriptions, temporary queues and read-aheads are in use again. */
        RECONNECTED,
        /** The connection has ended for good, and not by being closed. Every call on it fails. */
        ENDED
    }

    private final Kind kind;
    private final MqiConnection connection;
    private final MqiException cause;

    /** Makes an event. */
    public Event(Kind kind, MqiConnection connection, MqiException cause) {
        this.kind = kind;
        this.connection = connection;
        this.cause = cause;
    }

    /** Returns what has happened. */
    public Kind kind() {
        return kind;
    }

    /** Returns the connection to which it has happened. */
    public MqiConnection connection() {
        return connection;
    }

    /** Returns why the connection was lost or has ended. It is null for RECONNECTED. */
    public MqiException cause() {
        return cause;
    }
}
