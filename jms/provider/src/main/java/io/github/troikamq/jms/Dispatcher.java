package io.github.troikamq.jms;

import io.github.troikamq.channel.MqiConnection;
import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.Source;
import jakarta.jms.Message;
import jakarta.jms.MessageListener;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;

/** The one thread that calls a session's message listeners. It takes their consumers in turn. */
final class Dispatcher {
    private static final long PAUSE_MILLIS = 1000;

    private final TroikaSession session;
    private final List<TroikaConsumer> consumers = new CopyOnWriteArrayList<>();
    /** The consumers that are left out for a while because a get has failed, and until when. */
    private final Map<TroikaConsumer, Long> paused = new HashMap<>();
    /** The reason of each consumer's last failure, which is reported once however often it recurs. */
    private final Map<TroikaConsumer, Integer> reported = new HashMap<>();
    private int turn;
    private boolean running;

    private volatile Thread inListener;
    private volatile Received current;

    Dispatcher(TroikaSession session) {
        this.session = session;
    }

    /** Takes note of a consumer's new listener, or that it has closed. */
    synchronized void update(TroikaConsumer consumer) {
        consumers.remove(consumer);
        if (consumer.listener() != null && !consumer.isClosed()) {
            consumers.add(consumer);
        }
        session.gate.wake();
        if (!running && !consumers.isEmpty()) {
            running = true;
            Thread thread = new Thread(this::run, "troika-jms-listener");
            thread.setDaemon(false);
            thread.start();
        }
    }

    /** Reports whether a consumer has a listener, or the calling thread is in one. */
    boolean isInUse() {
        return !consumers.isEmpty() || isInListener();
    }

    /** Reports whether the calling thread is in one of the session's listeners. */
    boolean isInListener() {
        return inListener == Thread.currentThread();
    }

    /** Has the message that a listener is handling, if it would be acknowledged automatically, delivered again. */
    void recover() throws MqiException {
        if (isInListener() && current != null) {
            current.giveBack();
        }
    }

    /** Calls a listener, and reports whether it has returned normally. */
    boolean call(MessageListener listener, Message message, Received automatic) {
        inListener = Thread.currentThread();
        current = automatic;
        try {
            listener.onMessage(message);
            return true;
        } catch (Throwable e) {
            Failures.LOG.log(Level.WARNING, "a listener has failed with " + message, e);
            return false;
        } finally {
            inListener = null;
            current = null;
        }
    }

    private void run() {
        while (true) {
            Thread.interrupted(); // A listener may have left it set, which would end every wait.
            DeliveryGate.Pass pass = session.gate.enter(null, new Deadline(MqiConnection.FOREVER));
            if (pass == null && session.gate.isClosed()) {
                return;
            } else if (pass == null) {
                continue;
            }
            try {
                if (!session.mqi.isOpen()) {
                    return;
                }
                takeTurns(pass);
            } finally {
                session.gate.leave(pass);
            }
        }
    }

    private void takeTurns(DeliveryGate.Pass pass) {
        List<TroikaConsumer> ready = new ArrayList<>(consumers);
        if (!reported.isEmpty()) {
            reported.keySet().retainAll(ready);
            paused.values().removeIf(until -> until - System.nanoTime() <= 0);
            ready.removeAll(paused.keySet());
        }
        if (ready.isEmpty()) {
            session.gate.idle(pass, paused.isEmpty() ? 0 : PAUSE_MILLIS);
            return;
        }
        long wait = paused.isEmpty() ? MqiConnection.FOREVER : PAUSE_MILLIS;
        Collections.rotate(ready, turn--);
        TroikaConsumer consumer = ready.get(0);
        try {
            if (ready.size() > 1) {
                List<Source> sources = new ArrayList<>();
                for (TroikaConsumer each : ready) {
                    consumer = each;
                    sources.add(each.source());
                }
                Source found = session.mqi.awaitAny(sources, wait, pass.cancellation);
                if (found == null) {
                    return;
                }
                consumer = ready.get(sources.indexOf(found));
                wait = 0;
            }
            deliverOne(pass, consumer, wait);
        } catch (MqiException e) {
            pause(consumer, e);
        }
    }

    private void deliverOne(DeliveryGate.Pass pass, TroikaConsumer consumer, long wait) throws MqiException {
        MessageListener listener = consumer.listener();
        if (listener == null || !session.gate.choose(pass, consumer)) {
            return;
        }
        Received received = consumer.nextForListener(wait, pass.cancellation);
        if (received != null) {
            session.gate.noteMessage(pass);
            reported.remove(consumer);
            consumer.deliver(received, listener);
        }
    }

    private void pause(TroikaConsumer consumer, MqiException cause) {
        if (consumer.isClosed() || !session.mqi.isOpen()) {
            return; // The connection reports its own end.
        }
        paused.put(consumer, System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(PAUSE_MILLIS));
        if (!Objects.equals(reported.put(consumer, cause.getReason()), cause.getReason())) {
            session.connection.report(consumer.failure(cause));
        }
    }
}
