package io.github.troikamq.jms;

import io.github.troikamq.channel.Confirm;
import io.github.troikamq.channel.Descriptor;
import io.github.troikamq.channel.Handle;
import io.github.troikamq.channel.MqiConnection;
import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.OpenOptions;
import io.github.troikamq.channel.PutOptions;
import io.github.troikamq.channel.Reason;
import io.github.troikamq.jms.message.Ids;
import jakarta.jms.CompletionListener;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Puts the messages of a session's producers. */
final class Sender {
    private static final int MAX_KEPT_HANDLES = 16;
    private static final SecureRandom RANDOM = new SecureRandom();

    final Completions completions = new Completions();

    private final TroikaConnection connection;
    private final MqiConnection mqi;
    private final UnitOfWork unit;
    /** For sends that do not wait and whose producer has no destination, with the least recently used first. */
    private final Map<List<Object>, Handle> kept = new LinkedHashMap<>(MAX_KEPT_HANDLES, 1, true);
    /** The id of the last message that could not wait for the queue manager's: 16 random bytes and a count. */
    private ByteBuffer lastId;

    Sender(TroikaConnection connection, MqiConnection mqi, UnitOfWork unit) {
        this.connection = connection;
        this.mqi = mqi;
        this.unit = unit;
    }

    Handle open(TroikaDestination destination) throws JMSException {
        OpenOptions options = new OpenOptions();
        options.output = true;
        options.context = destination.context();
        try {
            return mqi.open(destination.target(), options);
        } catch (MqiException e) {
            throw Failures.of("open " + destination + " to send", e);
        }
    }

    /**
     * Sends a message.
     *
     * @param handle the open destination, or null
     * @param listener null to wait for the outcome
     */
    void send(Destination destination, Handle handle, Message message, SendOptions sending, CompletionListener listener)
            throws JMSException {
        TroikaDestination to = TroikaDestination.of(destination);
        Outbound out = new Outbound(message, to, sending);
        byte[] data = out.encode(connection.origin());
        message.setJMSDestination(destination);
        PutOptions options = new PutOptions();
        options.syncpoint = unit.isTransacted();
        options.deliveryDelayMillis = sending.deliveryDelay;
        options.retain = out.isRetained();
        options.context = to.context();
        if (options.syncpoint) {
            unit.noteWork();
        }
        try {
            if (listener != null) {
                Confirm confirm = (handle == null ? keep(to) : handle).putAsync(out.md, data, options);
                completions.add(() -> complete(confirm, to, message, listener));
            } else if (options.syncpoint && connection.allowsAsyncPuts(to)) {
                out.md.messageId = Descriptor.isNone(out.md.messageId) ? newId() : out.md.messageId;
                (handle == null ? keep(to) : handle).putAsync(out.md, data, options);
                message.setJMSMessageID(Ids.text(out.md.messageId));
            } else {
                message.setJMSMessageID(Ids.text(put(to, handle, out.md, data, options)));
            }
        } catch (MqiException e) {
            throw Failures.of("send to " + to, e);
        }
    }

    /** JMS sends persistently by default. A reply to a temporary queue, which keeps nothing, is sent as it can be. */
    private byte[] put(TroikaDestination to, Handle handle, Descriptor md, byte[] data, PutOptions options)
            throws MqiException {
        try {
            return handle == null ? mqi.put(to.target(), md, data, options) : handle.put(md, data, options);
        } catch (MqiException e) {
            if (e.getReason() != Reason.PERSISTENT_NOT_ALLOWED || !to.isReplyTo()
                    || md.persistence == Descriptor.NOT_PERSISTENT) {
                throw e;
            }
            md.persistence = Descriptor.NOT_PERSISTENT;
            return put(to, handle, md, data, options);
        }
    }

    private static void complete(Confirm confirm, TroikaDestination to, Message message, CompletionListener listener) {
        try {
            message.setJMSMessageID(Ids.text(confirm.await()));
        } catch (MqiException e) {
            listener.onException(message, Failures.of("send to " + to, e));
            return;
        } catch (JMSException e) {
            Failures.LOG.log(Level.WARNING, "a message has been sent, and cannot be given its id", e);
        }
        listener.onCompletion(message);
    }

    private synchronized byte[] newId() {
        if (lastId == null) {
            lastId = ByteBuffer.allocate(Descriptor.ID_LENGTH);
            RANDOM.nextBytes(lastId.array());
        }
        return lastId.putLong(16, lastId.getLong(16) + 1).array().clone();
    }

    private Handle keep(TroikaDestination to) throws JMSException {
        List<Object> key = List.of(to.target(), to.context());
        Handle handle;
        Handle evicted = null;
        synchronized (kept) {
            handle = kept.get(key);
            if (handle == null) {
                handle = open(to);
                kept.put(key, handle);
                evicted = kept.size() > MAX_KEPT_HANDLES ? kept.remove(kept.keySet().iterator().next()) : null;
            }
        }
        if (evicted != null) {
            closeAfterItsSends(evicted);
        }
        return handle;
    }

    private void closeAfterItsSends(Handle handle) {
        completions.add(() -> {
            try {
                handle.close();
            } catch (MqiException e) {
                Failures.LOG.log(Level.DEBUG, "cannot close " + handle.name(), e);
            }
        });
    }
}
