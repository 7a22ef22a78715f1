package io.github.troikamq.channel.wire;

import io.github.troikamq.channel.QueueAttributes;
import java.net.ProtocolException;

/** The two MQINQ calls that the provider makes. */
public final class Inquire {
    private static final int CURRENT_DEPTH = 3;
    private static final int OPEN_INPUT_COUNT = 17;
    private static final int BACKOUT_THRESHOLD = 22;
    private static final int BASE_QUEUE = 2002;
    private static final int DEAD_LETTER_QUEUE = 2006;
    private static final int BACKOUT_QUEUE = 2019;

    private Inquire() {
    }

    private static Request request(int handle, int integers, int... selectors) {
        Encoder out = Calls.api(handle, 64).word(selectors.length).word(integers)
                .word((selectors.length - integers) * Descriptors.NAME);
        for (int selector : selectors) {
            out.word(selector);
        }
        return new Request(Segment.MQINQ, out);
    }

    /** Passes over a reply from its handle to its values. */
    private static Decoder values(Decoder in) throws ProtocolException {
        int selectors = in.skip(4).word();
        return in.skip(8).skip(Integer.BYTES * selectors);
    }

    /** Asterisks fill an attribute that this type of queue lacks. */
    private static String name(Decoder in) throws ProtocolException {
        String name = in.text(Descriptors.NAME);
        return name.startsWith("*") ? "" : name;
    }

    /** Asks for a queue's attributes. */
    public static Request queue(int handle) {
        return request(handle, 3, CURRENT_DEPTH, OPEN_INPUT_COUNT, BACKOUT_THRESHOLD, BACKOUT_QUEUE, BASE_QUEUE);
    }

    /** Reads the reply to {@link #queue}. */
    public static QueueAttributes queueReply(Decoder in) throws ProtocolException {
        QueueAttributes attributes = new QueueAttributes();
        attributes.depth = values(in).word();
        attributes.readers = in.word();
        attributes.backoutThreshold = in.word();
        attributes.backoutQueue = name(in);
        attributes.baseQueue = name(in);
        return attributes;
    }

    /** Asks for the queue manager's DEADQ. */
    public static Request deadLetterQueue(int handle) {
        return request(handle, 0, DEAD_LETTER_QUEUE);
    }

    /** Reads the reply to {@link #deadLetterQueue}. */
    public static String deadLetterQueueReply(Decoder in) throws ProtocolException {
        return name(values(in));
    }
}
