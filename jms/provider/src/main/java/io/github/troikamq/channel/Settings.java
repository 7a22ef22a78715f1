package io.github.troikamq.channel;

import javax.net.ssl.SSLSocketFactory;

/**
 * Where a queue manager is and how to stay connected to it. Connecting takes a copy, checks it, and names what is
 * wrong. For text, null and empty both mean "not set".
 *
 * <p>The first of these that is set gives the addresses: {@link #ccdtUrl}, {@link #connectionNameList}, {@link #host}.
 */
public final class Settings implements Cloneable {
    /** The {@link #balancingTimeoutSeconds} of an application whose work a move never interrupts. */
    public static final int NEVER = -2;

    /** The ways to reach a queue manager. */
    public enum Transport {
        /** TCP. */
        CLIENT,
        /** Shared memory, which is refused. */
        BINDINGS,
        /** The same as CLIENT. */
        BINDINGS_THEN_CLIENT
    }

    /** Whether, and to what, a lost connection is made again. */
    public enum Reconnect {
        /** As the channel table says, or else ANY. */
        AS_DEFINED,
        /** To any queue manager that the first connection would accept. */
        ANY,
        /** Only to the queue manager that the first connection found. */
        SAME_QUEUE_MANAGER,
        /** Never: calls fail with CONNECTION_BROKEN, and one that was cut off with CALL_INTERRUPTED. */
        DISABLED
    }

    /** How to reach the queue manager. */
    public Transport transport = Transport.CLIENT;
    /** The queue manager. With none, or with a name that starts with a star, whichever answers is accepted. */
    public String queueManager;
    /** The host of a single instance. */
    public String host = "localhost";
    /** Its port, and that of each name in the list that has none. */
    public int port = 1414;
    /** The instances, as in {@code athos(1414),porthos(1414)}. */
    public String connectionNameList;
    /** A JSON channel table: a path, or a file, http or https URL. */
    public String ccdtUrl;
    /** The SVRCONN channel. The default is SYSTEM.DEF.SVRCONN. With a table, each entry names its own. */
    public String channel;
    /** Up to 28 bytes. The default is MQAPPLNAME, or else the name of the main class or jar. */
    public String applicationName;

    /** The user to authenticate as. */
    public String user;
    /** The user's password. */
    public String password;
    /** Lets the password go to another host without TLS, as TROIKA_PLAIN_PASSWORD=yes does. */
    public boolean plainPassword;

    /** What happens when a connection is lost. */
    public Reconnect reconnect = Reconnect.AS_DEFINED;
    /** How long one reconnection may take. */
    public int reconnectTimeoutSeconds = 1800;
    /** How long an instance may be silent before its connections count as lost. The least is 500. */
    public int silenceLimitMillis = 1200;

    /** Turns TLS on: a JSSE cipher suite, a CipherSpec, or one of *ANY, *TLS12, *TLS13 and their ORHIGHER forms. */
    public String cipherSuite;
    /** A pattern, as for SSLPEER, that the queue manager's certificate must match. It turns TLS on. */
    public String peerName;
    /** Supplies the trust and the keys in place of the JVM's defaults. It turns TLS on. */
    public SSLSocketFactory socketFactory;

    /** Whether a uniform cluster may ask the application to move. Only one that reconnects to ANY ever does. */
    public boolean movable = true;
    /** Whether a move waits for the reply to each request. */
    public boolean requestReply;
    /** Whether a move backs out units of work rather than wait for them. */
    public boolean ignoreTransactions;
    /** How long a move waits before it interrupts work: seconds, 0 for not at all, or {@link #NEVER}. */
    public int balancingTimeoutSeconds = 10;

    @Override
    public Settings clone() {
        try {
            return (Settings) super.clone();
        } catch (CloneNotSupportedException e) {
            throw new AssertionError(e);
        }
    }
}
