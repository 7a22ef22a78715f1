package io.github.troikamq.channel.ccdt;

import java.util.List;

/** One channel of a table. It does not change once the table has been read. */
public final class Entry {
    public String channel = "";
    public String queueManager = "";
    public List<Address> addresses = List.of();
    /** Empty for no TLS, and then the peer name means nothing. */
    public String cipherSpec = "";
    public String peerName = "";
    public int weight;
    public boolean noAffinity;
    /** DEFRECON in upper case: YES, NO, QUEUEMANAGER, DISABLED or empty. */
    public String reconnect = "";
    public int heartbeatSeconds;
    /** Why the entry must not be dialled, or null. */
    public String refusal;
}
