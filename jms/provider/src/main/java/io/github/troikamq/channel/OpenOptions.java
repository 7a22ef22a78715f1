package io.github.troikamq.channel;

/** What an object is opened for, and how. At least one of the first four must be set. Opening takes their values. */
public final class OpenOptions {
    /** For puts. */
    public boolean output;
    /** For gets that remove, and read-ahead. The queue's DEFSOPT says whether it is shared. */
    public boolean input;
    /** For gets that browse. */
    public boolean browse;
    /** For a handle that only holds its object: a dynamic queue, or a client id. */
    public boolean inquire;

    /** Limits gets, waits and read-ahead to the messages for which it is true. Null or empty selects all. */
    public String selector;
    /** If not null, limits gets and waits to the message that has this id of 24 bytes. */
    public byte[] matchMessageId;
    /** If not null, limits gets and waits to the messages that have this correlation id of 24 bytes. */
    public byte[] matchCorrelationId;
    /** Names the queue that opening a model queue makes. A final star stands for a unique ending. */
    public String dynamicName = "AMQ.*";
    /** The most that the handle's puts do with context. */
    public Context context = Context.DEFAULT;
}
