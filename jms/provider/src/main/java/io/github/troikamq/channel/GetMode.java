package io.github.troikamq.channel;

/** What a get does with its message. */
public enum GetMode {
    /** Removes it for good. If the socket is lost while it is on its way, it is returned after the reconnection. */
    REMOVE,
    /** Removes it as part of the connection's unit of work, or of its XA branch. */
    SYNCPOINT,
    /** Reads the first, and leaves it on the queue. */
    BROWSE_FIRST,
    /** Reads the one after the last that was browsed. After a reconnection that is the first again. */
    BROWSE_NEXT
}
