package io.github.troikamq.channel.session;

/** Bounds a connection's unconfirmed puts. */
final class Window {
    private static final int MAX_PUTS = 8192;
    private static final long MAX_BYTES = 32 << 20;

    private int puts;
    private long bytes;

    boolean isFull() {
        return puts >= MAX_PUTS || bytes >= MAX_BYTES;
    }

    void take(int size) {
        puts++;
        bytes += size;
    }

    void release(int size) {
        puts--;
        bytes -= size;
    }
}
