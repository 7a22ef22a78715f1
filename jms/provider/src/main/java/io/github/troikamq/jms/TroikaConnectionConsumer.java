package io.github.troikamq.jms;

import io.github.troikamq.channel.MqiException;
import jakarta.jms.ConnectionConsumer;
import jakarta.jms.IllegalStateException;
import jakarta.jms.JMSException;
import jakarta.jms.MessageListener;
import jakarta.jms.ServerSession;
import jakarta.jms.ServerSessionPool;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Starts a session of an application server's pool whenever there is a message. That session gets the message itself,
 * so that it is in that session's transaction. This consumer only waits, and keeps any subscription in being.
 */
final class TroikaConnectionConsumer implements ConnectionConsumer {
    private static final long PAUSE_MILLIS = 1000;

    private final TroikaSession own;
    private final TroikaConsumer watcher;
    private final Origin origin;
    private final ServerSessionPool pool;
    private final int maxMessages;

    TroikaConnectionConsumer(TroikaSession own, Origin origin, ServerSessionPool pool, int maxMessages)
            throws JMSException {
        this.own = own;
        this.origin = origin;
        this.pool = pool;
        this.maxMessages = Math.max(maxMessages, 1);
        this.watcher = own.consume(origin);
        new Thread(this::run, "troika-jms-connection-consumer").start();
    }

    private void run() {
        while (isOpen()) {
            try {
                if (watcher.awaitMessage(0)) {
                    startSession();
                }
            } catch (JMSException e) {
                reportAndPause(e);
            } catch (InterruptedException e) {
                return;
            }
        }
    }

    private void reportAndPause(JMSException failure) {
        if (isOpen()) {
            own.connection.report(failure);
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(PAUSE_MILLIS));
        }
    }

    private boolean isOpen() {
        return !watcher.isClosed() && own.mqi.isOpen() && !Thread.currentThread().isInterrupted();
    }

    /** Returns once the session has taken its first message, which would otherwise start another session. */
    private void startSession() throws JMSException, InterruptedException {
        ServerSession server = pool.getServerSession();
        if (!(server.getSession() instanceof TroikaSession)) {
            throw new JMSException("the pool has given a session that is not Troika's");
        }
        TroikaSession session = (TroikaSession) server.getSession();
        CountDownLatch taken = new CountDownLatch(1);
        session.load(() -> serve(session, taken));
        server.start();
        boolean done = false;
        while (!done && isOpen() && !session.gate.isClosed()) {
            done = taken.await(PAUSE_MILLIS, TimeUnit.MILLISECONDS);
        }
    }

    private void serve(TroikaSession session, CountDownLatch taken) {
        try (TroikaConsumer consumer = session.consume(origin)) {
            int count = 0;
            while (count < maxMessages && deliverOne(session, consumer, taken)) {
                count++;
            }
        } catch (JMSException e) {
            reportAndPause(e);
        } finally {
            taken.countDown();
        }
    }

    private boolean deliverOne(TroikaSession session, TroikaConsumer consumer, CountDownLatch taken)
            throws JMSException {
        MessageListener listener = session.getMessageListener();
        if (listener == null) {
            throw new IllegalStateException("the pool has given a session that has no message listener");
        }
        DeliveryGate.Pass pass = session.gate.enter(consumer, new Deadline(0));
        if (pass == null) {
            return false;
        }
        try {
            Received received = consumer.nextForListener(0, pass.cancellation);
            taken.countDown();
            if (received != null) {
                consumer.deliver(received, listener);
            }
            return received != null;
        } catch (MqiException e) {
            throw consumer.failure(e);
        } finally {
            session.gate.leave(pass);
        }
    }

    @Override
    public ServerSessionPool getServerSessionPool() throws JMSException {
        own.checkOpen();
        return pool;
    }

    @Override
    public void close() throws JMSException {
        own.close();
    }
}
