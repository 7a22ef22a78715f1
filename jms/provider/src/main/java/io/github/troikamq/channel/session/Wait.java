package io.github.troikamq.channel.session;

import io.github.troikamq.channel.Cancellation;
import io.github.troikamq.channel.MqiConnection;
import io.github.troikamq.channel.dial.Clock;

/** What is left of a wait for a message. */
final class Wait {
    final Cancellation cancellation;
    private final long deadline;

    Wait(long millis, Cancellation cancellation) {
        this.cancellation = cancellation;
        // Clock.millis rounds down, and a wait must not end early.
        long end = millis <= 0 ? 0 : Clock.millis() + Math.min(millis, Long.MAX_VALUE / 2) + 1;
        deadline = millis == MqiConnection.FOREVER ? Long.MAX_VALUE : end;
    }

    boolean isCancelled() {
        return cancellation != null && cancellation.isCancelled();
    }

    /** Reports whether the caller wants to be done with waiting, for a message or for anything else. */
    boolean isCutShort() {
        return isCancelled() || Thread.currentThread().isInterrupted();
    }

    /** Returns the milliseconds that are left, or -1 for no end. */
    int left() {
        if (isCutShort()) {
            return 0;
        }
        if (deadline == Long.MAX_VALUE) {
            return -1;
        }
        return (int) Math.max(0, Math.min(deadline - Clock.millis(), Integer.MAX_VALUE));
    }
}
