package io.github.troikamq.jms;

import io.github.troikamq.channel.Cancellation;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * Lets a session's deliveries through while its connection is started. Each receive, and each turn of the listeners'
 * thread, holds a pass. Stopping or closing ends the waits of those that hold one, and then waits for them to leave,
 * so nothing is delivered once it has returned. Nobody waits for a pass of their own thread.
 */
final class DeliveryGate {
    /** One thread's leave to wait for a message and to deliver it. */
    static final class Pass {
        final Cancellation cancellation = new Cancellation();
        private final Thread thread = Thread.currentThread();
        /** Null while the listeners' thread has yet to choose one. */
        private TroikaConsumer consumer;
        private boolean hasMessage;
    }

    private final List<Pass> passes = new ArrayList<>();
    private boolean started;
    private boolean closed;

    /** Waits for a pass. It returns null if the time is up, the thread is interrupted, or there will be none. */
    synchronized Pass enter(TroikaConsumer consumer, Deadline deadline) {
        while (!closed && (consumer == null || !consumer.isClosed())) {
            if (started) {
                Pass pass = new Pass();
                pass.consumer = consumer;
                passes.add(pass);
                return pass;
            }
            long left = deadline.left();
            if (left == 0) {
                break;
            }
            try {
                wait(Math.max(left, 0));
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                break;
            }
        }
        return null;
    }

    /** Turns a pass to a consumer, unless it has been cancelled or the consumer is closed. */
    synchronized boolean choose(Pass pass, TroikaConsumer consumer) {
        pass.consumer = pass.cancellation.isCancelled() || consumer.isClosed() ? null : consumer;
        return pass.consumer != null;
    }

    synchronized void noteMessage(Pass pass) {
        pass.hasMessage = true;
        if (pass.cancellation.isCancelled()) {
            notifyAll();
        }
    }

    /** Waits until a pass is cancelled, or if that is not 0 for so many milliseconds. It may return sooner. */
    synchronized void idle(Pass pass, long millis) {
        try {
            pass.cancellation.await(this, millis);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    synchronized void leave(Pass pass) {
        passes.remove(pass);
        notifyAll();
    }

    synchronized void start() {
        started = true;
        notifyAll();
    }

    /** Gives out no more passes. Call {@link #drain} to wait for those that are out. */
    synchronized void stop() {
        started = false;
        wake();
    }

    /** Stops for good. */
    synchronized void close() {
        closed = true;
        wake();
    }

    synchronized boolean isClosed() {
        return closed;
    }

    /** Has every waiting thread look again at what it is waiting for. */
    synchronized void wake() {
        passes.forEach(pass -> pass.cancellation.cancel());
        notifyAll();
    }

    /** Waits until no other thread holds a cancelled pass for this consumer, or with null for any. */
    void drain(TroikaConsumer consumer) {
        awaitNoCancelled(pass -> consumer == null || pass.consumer == consumer);
    }

    /** Waits until the cancelled gets for this consumer have ended, but not for a listener that has its message. */
    void drainGets(TroikaConsumer consumer) {
        awaitNoCancelled(pass -> pass.consumer == consumer && !pass.hasMessage);
    }

    private synchronized void awaitNoCancelled(Predicate<Pass> counts) {
        boolean interrupted = false;
        while (passes.stream().anyMatch(pass -> pass.thread != Thread.currentThread()
                && pass.cancellation.isCancelled() && counts.test(pass))) {
            try {
                wait();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
