package io.github.troikamq.channel.dial;

import io.github.troikamq.channel.wire.FrameReader;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Reads a socket and watches for silence. Any byte is a sign of life, so a long transfer raises no alarm. */
final class Liveness implements FrameReader.Input {
    private static final int SUSPECT_AFTER_MILLIS = 350;
    private static final int STEP_MILLIS = 50;
    private static final int DEFAULT_LIMIT_MILLIS = 1200;
    private static final int MAX_STRETCH = 32;

    private final Socket socket;
    private final InputStream in;
    /** By how much a server with many clients has slowed its heartbeats. */
    private volatile int stretch = 1;
    /** That of the link which this one replaces, until the server has said its own. */
    private int previousStretch = 1;
    /** 0 until the server is asked for heartbeats. The socket's own timeout applies until then. */
    private int limitMillis;
    private Consumer<BooleanSupplier> probe;

    Liveness(Socket socket) throws IOException {
        this.socket = socket;
        in = socket.getInputStream();
    }

    void watch(int limit, int earlierStretch) {
        limitMillis = limit;
        previousStretch = earlierStretch;
    }

    /** Sets what runs during each silence. It is given the test of whether the silence is over. */
    void onSilence(Consumer<BooleanSupplier> check) {
        probe = check;
        previousStretch = 1;
    }

    int stretch() {
        return stretch;
    }

    void stretch(int factor) {
        stretch = Math.max(1, Math.min(factor, MAX_STRETCH));
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
        if (limitMillis == 0) {
            return in.read(into, offset, length);
        }
        try {
            socket.setSoTimeout(stretch * SUSPECT_AFTER_MILLIS);
            return in.read(into, offset, length);
        } catch (SocketTimeoutException e) {
            return readThroughSilence(into, offset, length);
        }
    }

    /** It counts steps and not time, so that a pause of this JVM is not taken for silence of the server. */
    private int readThroughSilence(byte[] into, int offset, int length) throws IOException {
        int factor = Math.max(stretch, previousStretch);
        int limit = factor > 1 ? Math.max(limitMillis, factor * DEFAULT_LIMIT_MILLIS) : limitMillis;
        int first = stretch * SUSPECT_AFTER_MILLIS;
        AtomicBoolean over = new AtomicBoolean();
        socket.setSoTimeout(stretch * STEP_MILLIS);
        try {
            for (int silent = first; silent < limit; silent += stretch * STEP_MILLIS) {
                try {
                    return in.read(into, offset, length);
                } catch (SocketTimeoutException e) {
                    if (silent == first && probe != null) {
                        Daemon.start("probe", () -> probe.accept(over::get));
                    }
                }
            }
            throw new IOException("it was silent for " + limit + " ms");
        } finally {
            over.set(true);
        }
    }
}
