package io.github.troikamq.jms;

import io.github.troikamq.channel.Cancellation;
import io.github.troikamq.channel.Delivery;
import io.github.troikamq.channel.GetMode;
import io.github.troikamq.channel.Handle;
import io.github.troikamq.channel.MqiConnection;
import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.MqiMessage;
import io.github.troikamq.channel.ReadAhead;
import io.github.troikamq.channel.Reason;
import io.github.troikamq.channel.Source;
import jakarta.jms.Session;

/** Gets one consumer's messages in the way that its session's acknowledgement mode needs. */
final class Reader {
    private final MqiConnection mqi;
    private final UnitOfWork unit;
    private final Handle handle;
    /** How many messages may be read ahead, or 0. */
    private final int window;
    /** Null until the consumer first waits, so that one which never reads holds no messages. */
    private ReadAhead stream;

    Reader(MqiConnection mqi, UnitOfWork unit, Origin origin, int window) throws MqiException {
        this.mqi = mqi;
        this.unit = unit;
        this.window = unit.isAutomatic() && !unit.isXa() ? window : 0;
        this.handle = origin.open(mqi, this.window > 0);
    }

    /** Returns what to wait for. */
    Source source() throws MqiException {
        if (window > 0 && stream == null) {
            stream = handle.readAhead(window);
        }
        return stream == null ? handle : stream;
    }

    /**
     * Returns the next message. It returns null when the wait ends, and may do so sooner.
     *
     * @param mayRemove whether the caller would acknowledge the message at once, whatever it holds
     */
    Received next(Deadline deadline, Cancellation cancellation, boolean mayRemove) throws MqiException {
        Received pending = unit.takePending(this);
        if (pending != null) {
            return pending;
        }
        if (stream != null || deadline.left() != 0 && source() == stream) {
            Delivery delivery = stream.next(deadline.left(), cancellation);
            return delivery == null ? null : new Received(this, delivery);
        }
        MqiMessage message = handle.get(mayRemove ? GetMode.REMOVE : GetMode.SYNCPOINT, deadline.left(), cancellation);
        return message == null ? null : new Received(this, mqi, message, !mayRemove);
    }

    /** Waits for the outcomes of the acknowledgements of messages that were read ahead, unless duplicates are fine. */
    void awaitAcknowledgements() throws MqiException {
        if (unit.mode() != Session.DUPS_OK_ACKNOWLEDGE) {
            stream.flush();
        }
    }

    void close() throws MqiException {
        try {
            unit.returnPending();
            handle.close();
        } catch (MqiException e) {
            // The first is about acknowledgements that were allowed to be lost.
            if (e.getReason() != Reason.BACKED_OUT && mqi.isOpen()) {
                throw e;
            }
        }
    }
}
