package io.github.troikamq.channel.wire;

import io.github.troikamq.channel.MqiException;
import java.net.ProtocolException;

/**
 * The calls that need no structure of their own. A standard call and its reply open with an API header:
 *
 * <pre>0 length, BE   4 completion code   8 reason   12 handle</pre>
 */
public final class Calls {
    /** MQCO_DELETE_PURGE. */
    public static final int CLOSE_DELETE_PURGE = 0x2;

    private Calls() {
    }

    static Encoder api(int handle, int capacity) {
        return new Encoder(capacity).zeros(12).word(handle);
    }

    /** Returns an MQCMIT, MQBACK or MQDISC. */
    public static Request plain(int type) {
        return new Request(type, api(0, 16));
    }

    /** Returns an MQCLOSE. */
    public static Request close(int handle, int options) {
        return new Request(Segment.MQCLOSE, api(handle, 20).word(options));
    }

    /** Returns a SETTLE. */
    public static Request settle(int consumer, long tag, boolean requeue) {
        return new Request(Segment.SETTLE, new Encoder(16).word(consumer).wide(tag).word(requeue ? 2 : 1));
    }

    /** Returns a STOP. */
    public static Request stop(int consumer, long lastSeen) {
        return new Request(Segment.STOP, new Encoder(12).word(consumer).wide(lastSeen));
    }

    /** Returns a RESUME. */
    public static Request resume(long last, long received) {
        return new Request(Segment.RESUME, new Encoder(16).wide(last).wide(received));
    }

    /**
     * Reads the start of a RESULT or of a standard reply. A warning is no refusal.
     *
     * @param detail that of the DETAIL which came before, or empty
     * @return why the call failed, or null, and then the body goes on with a standard reply's handle
     */
    public static MqiException refusal(Frame answer, String detail) throws ProtocolException {
        final int failed = 2;
        final int truncated = 2080;
        Decoder in = answer.body;
        if (answer.type == Segment.RESULT) {
            int reason = in.word();
            return reason == 0 || isWarning(reason) ? null : new MqiException(reason, in.restAsText());
        }
        int completion = in.skip(4).word();
        int reason = in.word();
        return completion == failed || reason == truncated ? new MqiException(reason, detail) : null;
    }

    /** A RESULT has no completion code. These are the warnings of a put. */
    private static boolean isWarning(int reason) {
        final int priorityExceedsMaximum = 2049;
        final int unknownReportOption = 2104;
        return reason == priorityExceedsMaximum || reason == unknownReportOption;
    }
}
