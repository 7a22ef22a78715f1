package io.github.troikamq.channel.wire;

import io.github.troikamq.channel.Descriptor;
import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.PutOptions;
import java.net.ProtocolException;

/** A message to put, in any of its three requests: MQPUT, MQPUT1 and the pipelined PUT. */
public final class Put {
    private static final int SYNCPOINT = 0x2;
    private static final int NO_SYNCPOINT = 0x4;
    private static final int FAIL_IF_QUIESCING = 0x2000;
    private static final int RETAIN = 0x20_0000;
    private static final int DELAYED = 0x2000_0000;
    /** By {@link Context}. */
    private static final int[] CONTEXT_OPTIONS = {0, 0x400, 0x800};

    public final Descriptor descriptor;
    public final byte[] data;
    private final int options;
    private final long delayMillis;

    /** Checks the descriptor, and takes the values of the options. */
    public Put(Descriptor descriptor, byte[] data, PutOptions o) throws MqiException {
        Descriptors.check(descriptor);
        this.descriptor = descriptor;
        this.data = data;
        delayMillis = o.deliveryDelayMillis;
        options = (o.syncpoint ? SYNCPOINT : NO_SYNCPOINT) | CONTEXT_OPTIONS[o.context.ordinal()] | FAIL_IF_QUIESCING
                | (delayMillis == 0 ? 0 : DELAYED) | (o.retain ? RETAIN : 0);
    }

    /** Reports whether the put needs {@link Handshake#FEATURE_DELAY}. */
    public boolean isDelayed() {
        return delayMillis != 0;
    }

    /** Returns the PUT. */
    public Request pipelined(int handle) {
        Encoder out = new Encoder(128).word(handle).word(options);
        Descriptors.encodeCompact(out, descriptor);
        return finish(Segment.PUT, out);
    }

    /** Returns the MQPUT. */
    public Request standard(int handle) {
        return finish(Segment.MQPUT, structures(Calls.api(handle, 528)));
    }

    /** Returns the MQPUT1. */
    public Request unopened(Open target) {
        Encoder out = Calls.api(0, 1024);
        target.describe(out, target.queueName(), "", "");
        return finish(Segment.MQPUT1, structures(out));
    }

    private Encoder structures(Encoder out) {
        Descriptors.encode(out, descriptor);
        return out.structure("PMO", 1).word(options).zeros(20)
                .text("", 2 * Descriptors.NAME).word(data.length + (isDelayed() ? Long.BYTES : 0));
    }

    private Request finish(int type, Encoder out) {
        return new Request(type, 0, isDelayed() ? out.wide(delayMillis) : out, data);
    }

    /** Reads the message id from the answer to any of the three, after {@link Calls#refusal}. */
    public static byte[] messageId(Frame answer) throws ProtocolException {
        Decoder in = answer.body;
        if (answer.type != Segment.RESULT) {
            in.skip(4);
            if (answer.type == Segment.answerTo(Segment.MQPUT1)) {
                Open.skipDescription(in);
            }
            in.structure("MD");
            in.skip(40);
        }
        return in.bytes(Descriptor.ID_LENGTH);
    }
}
