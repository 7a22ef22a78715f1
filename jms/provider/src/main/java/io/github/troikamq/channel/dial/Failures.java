package io.github.troikamq.channel.dial;

import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.Reason;
import io.github.troikamq.channel.ccdt.Address;
import java.io.EOFException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import javax.net.ssl.SSLException;

/** Turns what goes wrong with a socket into reasons, and judges the failures of a search. */
public final class Failures {
    private static final long ELECTION_WAIT_MILLIS = 5000;
    private static final int MAX_DETAILS = 16;

    /** From the least informative to the most. */
    private enum Kind { NO_ANSWER_YET, UNREACHABLE, INACTIVE, WRONG_QUEUE_MANAGER, REFUSED_BY_ACTIVE }

    private Failures() {
    }

    /** Explains why a socket has failed. TLS 1.3 judges a client after its handshake, and so during negotiation. */
    static MqiException of(Exception cause, Address address, boolean negotiating) {
        if (cause instanceof MqiException) {
            return (MqiException) cause;
        }
        Throwable root = cause;
        while (root.getCause() != null) {
            root = root.getCause();
        }
        if (root instanceof SocketTimeoutException) {
            return new MqiException(Reason.HOST_NOT_AVAILABLE, address + " does not answer");
        }
        if (root instanceof EOFException) {
            return new MqiException(Reason.CONNECTION_BROKEN, address + " closed the connection");
        }
        String text = Objects.toString(cause.getMessage(), cause.toString());
        if (!negotiating || !(cause instanceof SSLException) || root instanceof SocketException) {
            return new MqiException(Reason.CONNECTION_BROKEN, address + ": " + text, cause);
        }
        // A replica answers with the fatal alert user_canceled, which the JDK reports under the other name.
        if (text.contains("user_canceled") || text.contains("fatal close_notify")) {
            return new MqiException(Reason.STANDBY_Q_MGR, address + " is not the active instance");
        }
        return new MqiException(Reason.SSL_INITIALIZATION_ERROR, address + ": " + text, cause);
    }

    static MqiException ofStatus(int code, Link link) {
        Address at = link.address;
        switch (code) {
            case 1:
                return new MqiException(Reason.UNKNOWN_CHANNEL_NAME,
                        at + " has no channel " + link.route.channel + "; names are case-sensitive");
            case 2:
                return new MqiException(Reason.CHANNEL_CONFIG_ERROR, "the channel at " + at + " is not a SVRCONN");
            case 3:
                return new MqiException(Reason.Q_MGR_NOT_AVAILABLE, at + " is not available");
            case 5:
                return new MqiException(Reason.Q_MGR_QUIESCING, at + " is ending");
            case 22:
                return new MqiException(Reason.CHANNEL_NOT_AVAILABLE,
                        "the channel at " + at + " takes no more clients");
            case 24:
                return refusedTls(link, "has no TLS, or another CipherSpec or certificate; its error log says which");
            case 25:
                return refusedTls(link, "does not accept the name in this client's certificate");
            case 26:
                return refusedTls(link, "needs a client certificate");
            case 32:
                return new MqiException(Reason.STANDBY_Q_MGR, at + " is not the active instance");
            default:
                return new MqiException(Reason.CONNECTION_BROKEN,
                        at + " ended the channel with status " + code + "; its error log says why");
        }
    }

    private static MqiException refusedTls(Link link, String why) {
        return new MqiException(Reason.SSL_INITIALIZATION_ERROR, "the channel at " + link.address + " "
                + (link.route.protection == null ? "needs TLS; set a cipher suite" : why));
    }

    private static Kind kindOf(MqiException failure) {
        if (failure == null) {
            return Kind.NO_ANSWER_YET;
        }
        switch (failure.getReason()) {
            case Reason.NOT_AUTHORIZED:
            case Reason.PASSWORD_PROTECTION_ERROR:
            case Reason.UNKNOWN_CHANNEL_NAME:
            case Reason.CCDT_URL_ERROR:
                return Kind.REFUSED_BY_ACTIVE;
            case Reason.Q_MGR_NAME_ERROR:
            case Reason.RECONNECT_QMID_MISMATCH:
            case Reason.CHANNEL_CONFIG_ERROR:
            case Reason.SSL_INITIALIZATION_ERROR: // it may be a stranger, or its certificates may be under renewal
            case Reason.SSL_PEER_NAME_MISMATCH:
                return Kind.WRONG_QUEUE_MANAGER;
            case Reason.STANDBY_Q_MGR:
            case Reason.Q_MGR_QUIESCING:
            case Reason.Q_MGR_STOPPING:
            case Reason.CHANNEL_NOT_AVAILABLE:
                return Kind.INACTIVE;
            default:
                return Kind.UNREACHABLE;
        }
    }

    /** Reports whether a failure is that of an instance which takes no clients now. */
    public static boolean isInactive(MqiException failure) {
        return kindOf(failure) == Kind.INACTIVE;
    }

    /** Reports whether a failure is the active instance's own answer, and so is no sign of a failover. */
    public static boolean isRefusal(MqiException failure) {
        return kindOf(failure) == Kind.REFUSED_BY_ACTIVE || failure.getReason() == Reason.CHANNEL_NOT_AVAILABLE;
    }

    /** Judges a route by the latest failure of each of its addresses, which is null if there is none yet. */
    static boolean waitingCannotHelp(List<MqiException> failures) {
        return failures.stream().anyMatch(f -> kindOf(f) == Kind.REFUSED_BY_ACTIVE)
                || failures.stream().allMatch(f -> kindOf(f) == Kind.WRONG_QUEUE_MANAGER);
    }

    /** Judges a route for a search that waits only for first answers, and for an election that seems under way. */
    static boolean notWorthWaiting(List<MqiException> failures, long elapsedMillis) {
        if (waitingCannotHelp(failures)) {
            return true;
        }
        if (failures.stream().anyMatch(Objects::isNull)) {
            return false;
        }
        boolean electing = failures.size() > 1 && isInactive(mostTelling(failures))
                && failures.stream().noneMatch(f -> f.getReason() == Reason.CHANNEL_NOT_AVAILABLE);
        return !electing || elapsedMillis >= ELECTION_WAIT_MILLIS;
    }

    private static MqiException mostTelling(List<MqiException> failures) {
        return failures.stream().filter(Objects::nonNull).max(Comparator.comparing(Failures::kindOf)).orElse(null);
    }

    /** Gives the most telling reason, and what happened at each address. */
    static MqiException summarize(List<MqiException> failures) {
        MqiException best = mostTelling(failures);
        if (best == null) {
            return new MqiException(Reason.HOST_NOT_AVAILABLE, "no instance has answered");
        }
        if (best.getReason() == Reason.STANDBY_Q_MGR) { // The replicas' answers must not hide the active instance's.
            best = failures.stream().filter(f -> f != null && (f.getReason() == Reason.Q_MGR_NOT_AVAILABLE
                    || f.getReason() == Reason.CHANNEL_NOT_AVAILABLE)).findFirst().orElse(best);
        }
        return new MqiException(best.getReason(), failures.stream().filter(Objects::nonNull)
                .map(f -> f.getDetail().isEmpty() ? f.getMessage() : f.getDetail()).distinct().limit(MAX_DETAILS)
                .collect(Collectors.joining("; ")), best.getCause());
    }
}
