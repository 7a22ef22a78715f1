package io.github.troikamq.jms;

import jakarta.jms.IllegalStateException;
import java.lang.System.Logger.Level;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** The thread that waits for a session's asynchronous sends, and tells their listeners in the order of the sends. */
final class Completions {
    /** A sender waits while so many have yet to be told. */
    private static final int MAX_PENDING = 8192;
    private static final int IDLE_SECONDS = 5;

    private final ThreadPoolExecutor executor = new ThreadPoolExecutor(1, 1, IDLE_SECONDS, TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(), task -> new Thread(task, "troika-jms-completion"));
    private volatile Thread running;
    private int pending;

    Completions() {
        executor.allowCoreThreadTimeOut(true);
    }

    void add(Runnable task) {
        synchronized (this) {
            awaitFewerThan(MAX_PENDING);
            pending++;
        }
        executor.execute(() -> {
            running = Thread.currentThread();
            try {
                task.run();
            } catch (RuntimeException e) {
                Failures.LOG.log(Level.WARNING, "a completion listener has failed", e);
            } finally {
                running = null;
                finish();
            }
        });
    }

    private synchronized void finish() {
        pending--;
        if (pending == 0 || pending == MAX_PENDING - 1) {
            notifyAll();
        }
    }

    /** Refuses a call that would have a completion listener wait for itself. */
    void checkNotInListener(String call) throws IllegalStateException {
        if (running == Thread.currentThread()) {
            throw new IllegalStateException("a completion listener cannot call " + call + "() on what it was sent by");
        }
    }

    /** Waits until every listener has been told. */
    synchronized void await(String call) throws IllegalStateException {
        checkNotInListener(call);
        awaitFewerThan(1);
    }

    private void awaitFewerThan(int count) {
        boolean interrupted = false;
        while (pending >= count && running != Thread.currentThread()) {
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

    void close() {
        executor.shutdown();
    }
}
