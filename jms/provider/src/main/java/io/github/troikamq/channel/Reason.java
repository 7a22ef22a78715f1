package io.github.troikamq.channel;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** MQ's reason codes: those that the provider acts on, and the names of all. */
public final class Reason {
    public static final int BACKED_OUT = 2003;
    public static final int CONNECTION_BROKEN = 2009;
    public static final int DATA_LENGTH_ERROR = 2010;
    public static final int DYNAMIC_Q_NAME_ERROR = 2011;
    public static final int ENVIRONMENT_ERROR = 2012;
    public static final int EXPIRY_ERROR = 2013;
    public static final int GET_INHIBITED = 2016;
    public static final int HCONN_ERROR = 2018;
    public static final int HOBJ_ERROR = 2019;
    public static final int SYNCPOINT_LIMIT_REACHED = 2024;
    public static final int MD_ERROR = 2026;
    public static final int MSG_TOO_BIG_FOR_Q = 2030;
    public static final int MSG_TOO_BIG_FOR_Q_MGR = 2031;
    public static final int NO_MSG_AVAILABLE = 2033;
    public static final int NOT_AUTHORIZED = 2035;
    public static final int OBJECT_IN_USE = 2042;
    public static final int OPTIONS_ERROR = 2046;
    public static final int PERSISTENT_NOT_ALLOWED = 2048;
    public static final int PUT_INHIBITED = 2051;
    public static final int Q_DELETED = 2052;
    public static final int Q_FULL = 2053;
    public static final int Q_NOT_EMPTY = 2055;
    public static final int Q_MGR_NAME_ERROR = 2058;
    public static final int Q_MGR_NOT_AVAILABLE = 2059;
    public static final int SECURITY_ERROR = 2063;
    public static final int UNKNOWN_OBJECT_NAME = 2085;
    public static final int UNKNOWN_OBJECT_Q_MGR = 2086;
    public static final int UNKNOWN_REMOTE_Q_MGR = 2087;
    public static final int CONTEXT_HANDLE_ERROR = 2097;
    public static final int CONTEXT_NOT_AVAILABLE = 2098;
    public static final int OBJECT_ALREADY_EXISTS = 2100;
    public static final int OBJECT_NAME_ERROR = 2152;
    public static final int Q_MGR_QUIESCING = 2161;
    public static final int Q_MGR_STOPPING = 2162;
    public static final int UNEXPECTED_ERROR = 2195;
    public static final int CONNECTION_STOPPING = 2203;
    public static final int CALL_IN_PROGRESS = 2219;
    public static final int FUNCTION_NOT_SUPPORTED = 2298;
    public static final int BACKOUT_THRESHOLD_REACHED = 2362;
    public static final int SSL_INITIALIZATION_ERROR = 2393;
    public static final int SSL_PEER_NAME_MISMATCH = 2398;
    public static final int SSL_PEER_NAME_ERROR = 2399;
    public static final int UNSUPPORTED_CIPHER_SUITE = 2400;
    public static final int TOPIC_STRING_ERROR = 2425;
    public static final int NO_SUBSCRIPTION = 2428;
    public static final int SUBSCRIPTION_IN_USE = 2429;
    public static final int SUB_ALREADY_EXISTS = 2432;
    public static final int SUB_NAME_ERROR = 2440;
    public static final int SELECTOR_SYNTAX_ERROR = 2459;
    public static final int CHANNEL_NOT_AVAILABLE = 2537;
    public static final int HOST_NOT_AVAILABLE = 2538;
    public static final int CHANNEL_CONFIG_ERROR = 2539;
    public static final int UNKNOWN_CHANNEL_NAME = 2540;
    public static final int STANDBY_Q_MGR = 2543;
    public static final int RECONNECTING = 2544;
    public static final int RECONNECT_QMID_MISMATCH = 2546;
    public static final int CALL_INTERRUPTED = 2549;
    public static final int RECONNECT_TIMED_OUT = 2556;
    public static final int PASSWORD_PROTECTION_ERROR = 2594;
    public static final int CCDT_URL_ERROR = 2600;
    public static final int Q_MGR_RECONNECT_REQUESTED = 2601;

    private Reason() {
    }

    /** Returns a reason's name, such as MQRC_Q_FULL. */
    public static String name(int reason) {
        return Names.BY_REASON.getOrDefault(reason, "MQRC_" + reason);
    }

    /** The table that the Go programs have too, read when it is first needed. */
    private static final class Names {
        static final Map<Integer, String> BY_REASON = read();

        private static Map<Integer, String> read() {
            Map<Integer, String> names = new HashMap<>();
            try (InputStream table = Reason.class.getResourceAsStream("names.txt")) {
                String text = new String(table.readAllBytes(), StandardCharsets.UTF_8);
                for (Matcher line = Pattern.compile("(?m)^(\\d+) (MQRC_\\w+)").matcher(text); line.find();) {
                    names.putIfAbsent(Integer.valueOf(line.group(1)), line.group(2));
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            return names;
        }
    }
}
