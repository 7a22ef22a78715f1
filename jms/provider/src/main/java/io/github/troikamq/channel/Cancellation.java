package io.github.troikamq.channel;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;

/** Ends waits from another thread. Once cancelled it stays so, and ends later waits at once. */
public final class Cancellation {
    private final Queue<Object> monitors = new ConcurrentLinkedQueue<>();
    private volatile boolean cancelled;

    /** Ends the waits that were given this. It does not wait for them to end. */
    public void cancel() {
        cancelled = true;
        for (Object monitor : monitors) {
            synchronized (monitor) {
                monitor.notifyAll();
            }
        }
    }

    /** Reports whether {@link #cancel} has been called. */
    public boolean isCancelled() {
        return cancelled;
    }

    /** Waits for so long, or until a cancellation or an interrupt. It may return early. */
    public synchronized void park(long nanos) {
        try {
            await(this, Math.max(1, TimeUnit.NANOSECONDS.toMillis(nanos)));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Waits on a monitor that the caller holds, as {@link Object#wait(long)} does, but only until a cancellation. */
    public void await(Object monitor, long millis) throws InterruptedException {
        monitors.add(monitor);
        try {
            if (!cancelled) {
                monitor.wait(millis);
            }
        } finally {
            monitors.remove(monitor);
        }
    }
}
