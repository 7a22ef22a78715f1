package io.github.troikamq.jms;

import io.github.troikamq.channel.GetMode;
import io.github.troikamq.channel.Handle;
import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.MqiMessage;
import io.github.troikamq.channel.OpenOptions;
import io.github.troikamq.jms.message.TroikaMessage;
import jakarta.jms.IllegalStateException;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Queue;
import jakarta.jms.QueueBrowser;
import java.util.Enumeration;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Browses a queue. Each enumeration has a handle of its own, until it ends or the browser is closed. */
final class TroikaBrowser implements QueueBrowser {
    private final TroikaSession session;
    private final Origin origin;
    private final Inbound inbound;
    private final Set<Handle> handles = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    TroikaBrowser(TroikaSession session, Origin origin) throws JMSException {
        this.session = session;
        this.origin = origin;
        this.inbound = session.connection.inbound(origin.destination);
        release(open()); // A wrong name or selector is to be refused now.
    }

    private Handle open() throws JMSException {
        OpenOptions options = new OpenOptions();
        options.browse = true;
        options.selector = origin.selector;
        try {
            Handle handle = session.mqi.open(origin.destination.target(), options);
            handles.add(handle);
            return handle;
        } catch (MqiException e) {
            throw failure(e);
        }
    }

    private void release(Handle handle) throws JMSException {
        try {
            if (handles.remove(handle) && !session.gate.isClosed()) {
                handle.close();
            }
        } catch (MqiException e) {
            throw failure(e);
        }
    }

    private JMSException failure(MqiException cause) {
        return Failures.of("browse " + origin.destination, cause);
    }

    @Override
    public Queue getQueue() throws JMSException {
        checkOpen();
        return (Queue) origin.destination;
    }

    @Override
    public String getMessageSelector() throws JMSException {
        checkOpen();
        return origin.selector;
    }

    @Override
    public Enumeration<Message> getEnumeration() throws JMSException {
        checkOpen();
        return new Cursor(open());
    }

    @Override
    public void close() throws JMSException {
        closed = true;
        for (Handle handle : handles) {
            release(handle);
        }
    }

    private void checkOpen() throws JMSException {
        session.checkOpen();
        if (closed) {
            throw new IllegalStateException("the browser is closed");
        }
    }

    private final class Cursor implements Enumeration<Message> {
        private final Handle handle;
        private GetMode mode = GetMode.BROWSE_FIRST;
        private MqiMessage next;

        Cursor(Handle handle) {
            this.handle = handle;
        }

        @Override
        public boolean hasMoreElements() {
            if (next == null && handles.contains(handle) && !session.gate.isClosed()) {
                Failures.runUnchecked(this::advance);
            }
            return next != null;
        }

        private void advance() throws JMSException {
            try {
                next = handle.get(mode, 0, null);
            } catch (MqiException e) {
                throw failure(e);
            }
            mode = GetMode.BROWSE_NEXT;
            if (next == null) {
                release(handle);
            }
        }

        @Override
        public Message nextElement() {
            if (!hasMoreElements()) {
                throw new NoSuchElementException();
            }
            TroikaMessage message = inbound.decode(next, session.mqi.queueManager());
            message.markReceived(null);
            next = null;
            return message;
        }
    }
}
