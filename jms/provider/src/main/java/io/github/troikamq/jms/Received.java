package io.github.troikamq.jms;

import io.github.troikamq.channel.Delivery;
import io.github.troikamq.channel.MqiConnection;
import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.MqiMessage;
import io.github.troikamq.channel.Reason;

/** A message that a reader has got, and the way to acknowledge it automatically. */
final class Received {
    final Reader reader;
    final MqiMessage message;

    private final MqiConnection mqi;
    /** Null unless the message was read ahead. */
    private final Delivery delivery;
    private boolean settled;

    /** Takes a message that was got. One that is not in the unit of work is gone from its queue already. */
    Received(Reader reader, MqiConnection mqi, MqiMessage message, boolean inUnit) {
        this.reader = reader;
        this.mqi = mqi;
        this.message = message;
        this.delivery = null;
        this.settled = !inUnit;
    }

    Received(Reader reader, Delivery delivery) {
        this.reader = reader;
        this.mqi = null;
        this.message = delivery.message();
        this.delivery = delivery;
    }

    /**
     * Removes the message from its queue, and returns false if a failover has put it back instead. One whose fate is
     * unknown counts as removed: at worst it comes again, marked.
     */
    boolean acknowledge() throws MqiException {
        if (settled) {
            return true;
        }
        settled = true;
        try {
            if (delivery == null) {
                mqi.commit();
            } else {
                delivery.acknowledge();
                reader.awaitAcknowledgements();
            }
            return true;
        } catch (MqiException e) {
            if (e.getReason() != Reason.BACKED_OUT && e.getReason() != Reason.CALL_INTERRUPTED) {
                throw e;
            }
            return e.getReason() == Reason.CALL_INTERRUPTED;
        }
    }

    /** Returns the message to its queue, with its backout count raised. */
    void giveBack() throws MqiException {
        if (settled) {
            return;
        }
        settled = true;
        if (delivery == null) {
            mqi.backOut();
            return;
        }
        try {
            delivery.requeue();
        } catch (MqiException e) {
            if (e.getReason() != Reason.BACKED_OUT) {
                throw e;
            }
        }
    }
}
