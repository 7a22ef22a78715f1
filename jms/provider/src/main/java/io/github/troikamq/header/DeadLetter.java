package io.github.troikamq.header;

import io.github.troikamq.channel.Descriptor;

/**
 * The MQDLH, which says why a message is on the dead-letter queue.
 *
 * <pre>
 * 0 "DLH "  4 Version  8 Reason  12 DestQName c48  60 DestQMgrName c48  108 Encoding  112 CCSID
 * 116 Format c8  124 PutApplType  128 PutApplName c28  156 PutDate c8  164 PutTime c8
 * </pre>
 */
public final class DeadLetter {
    private static final int LENGTH = 172;
    private static final int JAVA_APPLICATION = 28;

    private DeadLetter() {
    }

    /** Returns the data with the header in front. */
    public static byte[] wrap(Descriptor md, byte[] data, int reason, String queue, String queueManager) {
        return new Fields(LENGTH + data.length).text("DLH", 4).number(1).number(reason).text(queue, 48)
                .text(queueManager, 48).content(md).number(JAVA_APPLICATION).text("Troika JMS", 28)
                .text(PutTime.format(System.currentTimeMillis()), 16).finish(md, "MQDEAD", data);
    }
}
