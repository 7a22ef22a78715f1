package io.github.troikamq.jms;

import io.github.troikamq.channel.Context;
import io.github.troikamq.channel.Descriptor;
import io.github.troikamq.channel.Handle;
import io.github.troikamq.channel.MqiConnection;
import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.MqiMessage;
import io.github.troikamq.channel.OpenOptions;
import io.github.troikamq.channel.PutOptions;
import io.github.troikamq.channel.QueueAttributes;
import io.github.troikamq.channel.Reason;
import io.github.troikamq.channel.Target;
import io.github.troikamq.header.DeadLetter;
import java.lang.System.Logger.Level;

/**
 * Moves aside the messages of one queue whose backout count has reached its BOTHRESH: to BOQNAME, or else to the
 * dead-letter queue. The put is in the unit of work of the get, so the message is always on exactly one queue. One that
 * can go nowhere is delivered.
 */
final class PoisonMessages {
    private final MqiConnection mqi;
    private final Handle source;
    /** Null until they are first needed. */
    private QueueAttributes attributes;
    private boolean warned;

    /** The handle saves context, and is open to inquire if the user may. */
    PoisonMessages(MqiConnection mqi, Handle source) {
        this.mqi = mqi;
        this.source = source;
    }

    /** Reports whether the queue has a threshold, so that every get has to be in a unit of work. */
    boolean hasThreshold() throws MqiException {
        if (attributes == null) {
            inquire();
        }
        return attributes.backoutThreshold > 0;
    }

    /** Reports whether a message has reached the threshold, as that is now. */
    boolean isPoison(MqiMessage message) throws MqiException {
        if (message.descriptor().backoutCount == 0) {
            return false;
        }
        inquire();
        return hasThreshold() && message.descriptor().backoutCount >= attributes.backoutThreshold;
    }

    private void inquire() throws MqiException {
        try {
            attributes = source.inquire();
            if (!attributes.baseQueue.isEmpty()) {
                OpenOptions options = new OpenOptions();
                options.inquire = true;
                try (Handle base = mqi.open(Target.queue(attributes.baseQueue, ""), options)) {
                    attributes = base.inquire();
                }
            }
        } catch (MqiException e) {
            if (e.getReason() != Reason.NOT_AUTHORIZED && e.getReason() != Reader.NOT_OPEN_FOR_INQUIRE) {
                throw e;
            }
            attributes = new QueueAttributes();
            warn("BOTHRESH cannot be applied, because the user lacks the authority inq");
        }
    }

    /** Puts the message that was last got where it should go, and reports whether it has gone. */
    boolean moveAside(MqiMessage message) throws MqiException {
        String queue = source.resolvedName();
        String deadLetterQueue = "";
        String refusal = "there is no BOQNAME";
        if (!attributes.backoutQueue.isEmpty() && !attributes.backoutQueue.equals(queue)) {
            refusal = put(attributes.backoutQueue, message.descriptor(), message.data());
        }
        if (refusal == null || (message.descriptor().report & Layout.DISCARD_MESSAGE) != 0) {
            return true;
        }
        try {
            deadLetterQueue = mqi.deadLetterQueue();
        } catch (MqiException e) {
            refusal += ", and DEADQ cannot be inquired: " + refusalOf(e);
        }
        if (!deadLetterQueue.isEmpty() && !deadLetterQueue.equals(queue)) {
            Descriptor md = message.descriptor().clone();
            byte[] data =
                    DeadLetter.wrap(md, message.data(), Reason.BACKOUT_THRESHOLD_REACHED, queue, mqi.queueManager());
            refusal = put(deadLetterQueue, md, data);
        }
        if (refusal != null) {
            warn("a message has reached BOTHRESH and is still delivered, as no queue takes it: " + refusal);
        }
        return refusal == null;
    }

    /** Returns why the put was refused, or null. The message keeps its context if the user may pass that on. */
    private String put(String queue, Descriptor md, byte[] data) throws MqiException {
        PutOptions options = new PutOptions();
        options.syncpoint = true;
        options.context = Context.PASS_ALL;
        options.contextFrom = source;
        while (true) {
            try {
                mqi.put(Target.queue(queue, ""), md, data, options);
                return null;
            } catch (MqiException e) {
                if (options.contextFrom == null || e.getReason() != Reason.NOT_AUTHORIZED) {
                    return queue + ": " + refusalOf(e);
                }
                options.context = Context.DEFAULT;
                options.contextFrom = null;
            }
        }
    }

    /** Returns the text of a refusal, and throws anything after which the get no longer stands. */
    private String refusalOf(MqiException e) throws MqiException {
        if (e.getReason() == Reason.BACKED_OUT || !mqi.isOpen()) {
            throw e;
        }
        return e.getMessage();
    }

    private void warn(String text) {
        if (!warned) {
            warned = true;
            Failures.LOG.log(Level.WARNING, source.name() + ": " + text);
        }
    }
}
