package io.github.troikamq.channel.dial;

import java.util.concurrent.TimeUnit;

/** Time that only runs forward. */
public final class Clock {
    private static final long ORIGIN = System.nanoTime();

    private Clock() {
    }

    /** Returns the milliseconds since a moment in this process. */
    public static long millis() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - ORIGIN);
    }
}
