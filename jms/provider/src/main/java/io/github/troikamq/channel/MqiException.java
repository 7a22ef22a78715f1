package io.github.troikamq.channel;

/** The failure of a call, with its MQRC reason code. */
public final class MqiException extends Exception {
    private static final long serialVersionUID = 1L;

    private final int reason;
    private final String detail;

    /** Makes an exception. The detail gives the cause and the remedy, or is empty. */
    public MqiException(int reason, String detail) {
        this(reason, detail, null);
    }

    /** Makes an exception that has a cause. */
    public MqiException(int reason, String detail, Throwable cause) {
        super(Reason.name(reason) + " (" + reason + ")" + (detail.isEmpty() ? "" : ": " + detail), cause);
        this.reason = reason;
        this.detail = detail;
    }

    /** Returns the reason code, one of those in {@link Reason} or any other of MQ's. */
    public int getReason() {
        return reason;
    }

    /** Returns the completion code, which is always MQCC_FAILED. */
    public int getCompCode() {
        return 2;
    }

    /** Returns the message without the reason. It may be empty. */
    public String getDetail() {
        return detail;
    }
}
