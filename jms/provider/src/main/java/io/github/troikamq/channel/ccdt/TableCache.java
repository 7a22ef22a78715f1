package io.github.troikamq.channel.ccdt;

import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.Reason;
import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** Holds the last good version of the table at one location, and has one read under way at most. */
public final class TableCache {
    private static final int MAX_CACHES = 64;
    /** How long a new connection waits for a web server if it has an earlier table, and if it has none. */
    private static final long SERVER_WAIT_MILLIS = 1000;
    private static final long FIRST_WAIT_MILLIS = 20_000;
    /** How long a reconnection waits to learn of a change. */
    private static final long REFRESH_WAIT_MILLIS = 100;
    private static final Map<String, TableCache> CACHES = new ConcurrentHashMap<>();

    private final Location location;
    private volatile Table good;
    private byte[] goodFile;
    /** Gives the failure of the latest read, or null. */
    private CompletableFuture<MqiException> reading = CompletableFuture.completedFuture(null);

    private TableCache(String location) {
        this.location = new Location(location);
    }

    /** Returns the process's cache for a location. */
    public static TableCache of(String location) {
        if (CACHES.size() > MAX_CACHES) {
            CACHES.clear(); // those in use live on with their users
        }
        return CACHES.computeIfAbsent(location, TableCache::new);
    }

    /**
     * Reads the table for a new connection. The last good version stands in only for a web server that is down or slow,
     * so that a faulty table is noticed.
     */
    public Table load() throws MqiException {
        MqiException failure = read(good != null && location.isWeb() ? SERVER_WAIT_MILLIS : FIRST_WAIT_MILLIS);
        if (failure != null && (good == null || !(failure.getCause() instanceof Location.UnreachableException))) {
            throw new MqiException(failure.getReason(), failure.getDetail(), failure.getCause());
        }
        return good;
    }

    /**
     * Reads the table for a reconnection, which nothing may hold up or fail. It returns the last good version, the same
     * object for the same content. A load must have succeeded before.
     */
    public Table refresh() {
        read(REFRESH_WAIT_MILLIS);
        return good;
    }

    private MqiException read(long waitMillis) {
        MqiException slow = unreadable(new Location.UnreachableException("it does not answer"));
        return startReading().copy().completeOnTimeout(slow, waitMillis, TimeUnit.MILLISECONDS).join();
    }

    private synchronized CompletableFuture<MqiException> startReading() {
        if (reading.isDone()) {
            reading = CompletableFuture.supplyAsync(this::update, task -> {
                Thread thread = new Thread(task, "troika-ccdt");
                thread.setDaemon(true);
                thread.start();
            });
        }
        return reading;
    }

    private MqiException update() {
        try {
            byte[] file = location.read();
            if (!Arrays.equals(file, goodFile)) {
                good = new Table(location.toString(), file);
                goodFile = file;
            }
            return null;
        } catch (IOException e) {
            return unreadable(e);
        } catch (MqiException e) {
            return e;
        }
    }

    private MqiException unreadable(IOException cause) {
        return new MqiException(Reason.CCDT_URL_ERROR,
                "the channel table " + location + " cannot be read: " + cause.getMessage(), cause);
    }
}
