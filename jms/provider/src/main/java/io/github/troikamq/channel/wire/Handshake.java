package io.github.troikamq.channel.wire;

import io.github.troikamq.channel.Settings;
import java.net.ProtocolException;
import java.util.Locale;

/** The requests that turn a negotiated socket into a connection. */
public final class Handshake {
    /** Session, pipeline, consume, cancel, liveness and outcomes, all of which the provider needs. */
    public static final int BASE_FEATURES = 0x5F;
    public static final int FEATURE_XA = 0x400;
    public static final int FEATURE_DELAY = 0x800;
    /** The queue manager keeps the rules of JMS, such as to apply BOTHRESH to gets. */
    public static final int FEATURE_JMS = 0x8000;

    public static final int BALANCE_REQUEST_REPLY = 0x1;
    public static final int BALANCE_IGNORE_TRANSACTIONS = 0x2;
    public static final int BALANCE_STAY = 0x4;
    public static final int BALANCE_SCOUT = 0x8;

    private static final int FEATURE_MOVE = 0x80;
    private static final int FEATURE_STRETCH = 0x100;

    private Handshake() {
    }

    /** Says which user runs the program. */
    public static Request userId(String name) {
        return new Request(Segment.USER_ID, new Encoder(132).text("UID", 4).text(name.toUpperCase(Locale.ROOT), 12)
                .text("", 12).text(name, 64).zeros(40));
    }

    /** Returns a CONAUTH_INFO. */
    public static Request credentials(String user, String password) {
        int userLength = Encoder.utf8(user).length;
        int passwordLength = Encoder.utf8(password).length;
        return new Request(Segment.CREDENTIALS, new Encoder(128).structure("CAUT", 1).word(userLength)
                .word(passwordLength).word(userLength).word(passwordLength).padded(Encoder.utf8(user + password)));
    }

    /** Returns a HELLO. The session and the tag have 16 bytes each, and a timeout of -1 is never. */
    public static Request hello(byte[] session, byte[] tag, int balancingFlags, long balancingTimeoutMillis) {
        int features = BASE_FEATURES | FEATURE_MOVE | FEATURE_STRETCH | FEATURE_XA | FEATURE_DELAY | FEATURE_JMS;
        return new Request(Segment.HELLO, new Encoder(52).word(1).word(features).bytes(session).bytes(tag)
                .word(balancingFlags).wide(balancingTimeoutMillis));
    }

    /** Reads the features from the server's HELLO. */
    public static int features(Decoder hello) throws ProtocolException {
        return hello.skip(4).word();
    }

    /** Returns an MQCONN. */
    public static Request connect(String queueManager, String application, Settings.Reconnect reconnect) {
        final int java = 28;
        final int any = 0x100_0000;
        final int same = 0x400_0000;
        int options = reconnect == Settings.Reconnect.SAME_QUEUE_MANAGER ? same : any;
        return new Request(Segment.MQCONN, Calls.api(0, 348).text(queueManager, Descriptors.NAME).text(application, 28)
                .word(java).zeros(32).word(3).word(reconnect == Settings.Reconnect.DISABLED ? 0 : options)
                .structure("FCNO", 2).zeros(204));
    }
}
