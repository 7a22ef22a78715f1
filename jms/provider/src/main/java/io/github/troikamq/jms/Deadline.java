package io.github.troikamq.jms;

import java.util.concurrent.TimeUnit;

/** The end of a wait. */
final class Deadline {
    private final long start = System.nanoTime();
    private final long millis;

    /** Takes 0, a time, or {@link MqiConnection#FOREVER}. */
    Deadline(long millis) {
        this.millis = millis;
    }

    /** Returns what is left, in the same form. */
    long left() {
        return millis <= 0 ? millis : Math.max(0, millis - TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start));
    }
}
