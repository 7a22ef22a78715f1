package io.github.troikamq.channel.dial;

/** Starts the layer's threads, none of which keeps the JVM alive. */
public final class Daemon {
    private Daemon() {
    }

    /** Starts a thread. */
    public static Thread start(String name, Runnable task) {
        Thread thread = new Thread(task, "troika-" + name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }
}
