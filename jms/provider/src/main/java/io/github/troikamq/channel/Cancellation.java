package io.github.troikamq.channel;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/** Ends waits from another thread. Once cancelled it stays so, and ends later waits at once. */
public final class Cancellation {
    private final Set<Thread> waiting = ConcurrentHashMap.newKeySet();
    private volatile boolean cancelled;

    /** Ends the waits that were given this. It does not block. */
    public void cancel() {
        cancelled = true;
        waiting.forEach(LockSupport::unpark);
    }

    /** Reports whether {@link #cancel} has been called. */
    public boolean isCancelled() {
        return cancelled;
    }

    /** Parks the calling thread as {@link LockSupport#parkNanos} does, but no longer than until a cancellation. */
    public void park(long nanos) {
        waiting.add(Thread.currentThread());
        if (!cancelled) {
            LockSupport.parkNanos(this, nanos);
        }
        waiting.remove(Thread.currentThread());
    }
}
