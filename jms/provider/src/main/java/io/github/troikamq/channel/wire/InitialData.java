package io.github.troikamq.channel.wire;

import java.net.ProtocolException;

/** The ID that each end offers first, at protocol level 13. */
public final class InitialData {
    private static final int LEVEL = 13;
    private static final int MQI_AND_SPLIT = 0x24;
    private static final String PRODUCT = "TRKA01000000";

    public int segmentSize = Segment.MAX_SIZE;
    public int messageSize = Segment.MAX_MESSAGE;
    public int heartbeatSeconds;
    public String channel = "";
    public String queueManager = "";
    public String queueManagerId = "";
    public boolean fromTroika;

    /** Returns the client's offer. */
    public Request request() {
        Encoder out = new Encoder(240).text("ID", 4).octet(LEVEL).octet(MQI_AND_SPLIT).zeros(6).word(segmentSize)
                .word(messageSize).zeros(4).text(channel, 20).zeros(2).half(Segment.CCSID)
                .text(queueManager, Descriptors.NAME).word(heartbeatSeconds).half(138).zeros(2);
        out.octet(0).octet(0xFF).octet(0).fill(0xFF, 15); // no compression
        out.zeros(26).text(PRODUCT, 12).text("", Descriptors.NAME);
        out.zeros(2).fill(0xFF, 18).zeros(12); // no scrambling of passwords
        return new Request(Segment.ID, Segment.FLAGS_WHOLE | Segment.FLAG_CONFIRM, out);
    }

    /** Reads the server's answer. One from an old level has no product, and so is not Troika's. */
    public static InitialData decode(Decoder in) throws ProtocolException {
        InitialData id = new InitialData();
        if (in.remaining() >= 208) {
            in.structure("ID");
            id.segmentSize = in.skip(4).word();
            id.messageSize = in.word();
            id.queueManager = in.skip(28).text(Descriptors.NAME);
            id.heartbeatSeconds = in.word();
            id.fromTroika = in.skip(48).text(12).startsWith(PRODUCT.substring(0, 4));
            id.queueManagerId = in.text(Descriptors.NAME);
        }
        return id;
    }
}
