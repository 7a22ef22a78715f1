package io.github.troikamq.channel.session;

import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.Reason;
import io.github.troikamq.channel.dial.Clock;
import java.util.Collection;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Follows an application's dynamic queues through reconnections. One connection makes such a queue again, and the
 * others may be back before it has, or may have opened the old one just before it was deleted.
 */
final class DynamicQueues {
    private static final long PATIENCE_MILLIS = 10_000;
    private static final long PAUSE_MILLIS = 10;

    private final Collection<Connection> members;

    /** A call that has had no effect if it fails for lack of its queue. */
    interface Attempt<T> {
        T run() throws MqiException;
    }

    DynamicQueues(Collection<Connection> members) {
        this.members = members;
    }

    /** Makes the first attempt, and then the other for as long as the named queue is about to come back. */
    <T> T follow(String name, Attempt<T> first, Attempt<T> again) throws MqiException {
        long deadline = 0;
        for (Attempt<T> attempt = first; true; attempt = again) {
            try {
                return attempt.run();
            } catch (MqiException e) {
                boolean missing = e.getReason() == Reason.UNKNOWN_OBJECT_NAME || e.getReason() == Reason.Q_DELETED;
                Connection maker = missing ? makerOf(name) : null;
                if (deadline == 0 || maker != null && !maker.isConnected()) {
                    deadline = Clock.millis() + PATIENCE_MILLIS;
                }
                if (maker == null || Clock.millis() > deadline || Thread.currentThread().isInterrupted()) {
                    throw e;
                }
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(PAUSE_MILLIS));
            }
        }
    }

    private Connection makerOf(String name) {
        for (Connection member : members) {
            if (member.handles.snapshot().stream().anyMatch(h -> h.model != null && h.name.equals(name))) {
                return member;
            }
        }
        return null;
    }
}
