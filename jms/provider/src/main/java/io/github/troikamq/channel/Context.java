package io.github.troikamq.channel;

/** Where a put takes a message's identity and origin from. A handle that is opened for one allows those before it. */
public enum Context {
    /** The queue manager describes this application. */
    DEFAULT,
    /** The identity is as the descriptor gives it. */
    SET_IDENTITY,
    /** Both are as the descriptor gives them. */
    SET_ALL
}
