package io.github.troikamq.channel.wire;

import io.github.troikamq.channel.Descriptor;
import io.github.troikamq.channel.GetMode;
import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.MqiMessage;
import java.net.ProtocolException;

/** The gets and waits of one handle, which all match the same ids. */
public final class Get {
    private static final int WAIT = 0x1;
    private static final int FAIL_IF_QUIESCING = 0x2000;
    private static final int PROPERTIES_AS_RFH2 = 0x200_0000;
    /** By {@link GetMode}. */
    private static final int[] MODE_OPTIONS = {0x4, 0x2, 0x10, 0x20};
    private static final int GMO_SIZE = 80;

    private final Descriptor match = new Descriptor();

    /** Takes the ids to match, each of which may be null. */
    public Get(byte[] messageId, byte[] correlationId) throws MqiException {
        if (messageId != null) {
            match.messageId = messageId.clone();
        }
        if (correlationId != null) {
            match.correlationId = correlationId.clone();
        }
        Descriptors.check(match);
    }

    /** Returns an MQGET. A wait of -1 has no end. */
    public Request request(int handle, GetMode mode, int waitMillis) {
        int options = MODE_OPTIONS[mode.ordinal()] | FAIL_IF_QUIESCING | PROPERTIES_AS_RFH2
                | (waitMillis == 0 ? 0 : WAIT);
        int matching = (Descriptor.isNone(match.messageId) ? 0 : 1) | (Descriptor.isNone(match.correlationId) ? 0 : 2);
        Encoder out = Calls.api(handle, 464);
        Descriptors.encode(out, match);
        out.structure("GMO", 2).word(options).word(waitMillis).zeros(8).text("", Descriptors.NAME).word(matching)
                .text("", 4).word(Segment.MAX_MESSAGE);
        return new Request(Segment.MQGET, out);
    }

    /** Returns an AWAIT. */
    public Request await(int handle, int waitMillis) {
        return new Request(Segment.AWAIT, new Encoder(84).word(handle).word(waitMillis).bytes(match.messageId)
                .bytes(match.correlationId).bytes(match.groupId).word(FAIL_IF_QUIESCING));
    }

    /** Reads the reply to an MQGET from its handle on. */
    public static MqiMessage message(Decoder in) throws ProtocolException {
        Descriptor descriptor = Descriptors.decode(in.skip(4));
        return new MqiMessage(descriptor, in.bytes(in.skip(GMO_SIZE).word()));
    }
}
