package io.github.troikamq.channel;

/** What {@link Handle#inquire} learns. An alias has only its base queue, and its numbers are -1. */
public final class QueueAttributes {
    /** CURDEPTH. */
    public int depth;
    /** IPPROCS. */
    public int readers;
    /** BOTHRESH. */
    public int backoutThreshold;
    /** BOQNAME, or empty. */
    public String backoutQueue = "";
    /** The TARGET of an alias, or empty. */
    public String baseQueue = "";
}
