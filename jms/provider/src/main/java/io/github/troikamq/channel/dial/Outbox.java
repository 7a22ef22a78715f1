package io.github.troikamq.channel.dial;

import io.github.troikamq.channel.wire.Batch;
import io.github.troikamq.channel.wire.Request;
import io.github.troikamq.channel.wire.Segment;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.util.function.Consumer;

/** A link's unwritten requests. Adding one never blocks, and one thread at a time writes all that has gathered. */
final class Outbox {
    private final OutputStream out;
    private final Consumer<IOException> failure;

    private Batch open = new Batch();
    /** Null while a thread is writing it. */
    private Batch spare = new Batch();
    private int segmentSize = Segment.MAX_SIZE;
    private boolean closed;
    private Thread writer;

    Outbox(OutputStream out, Consumer<IOException> failure) {
        this.out = out;
        this.failure = failure;
    }

    synchronized void setSegmentSize(int size) {
        final int least = 1024;
        segmentSize = Math.min(Math.max(size, least), Segment.MAX_SIZE);
    }

    synchronized void add(Request request, long sequence) {
        if (!closed) {
            open.add(request, sequence, segmentSize);
        }
    }

    /** Writes on the caller's thread, which saves a hand-over, unless a write is under way. */
    void flush() {
        Batch batch;
        synchronized (this) {
            if (!isWritable()) {
                return;
            }
            batch = open;
            open = spare;
            spare = null;
        }
        try {
            batch.writeTo(out);
        } catch (IOException e) {
            failure.accept(e);
        }
        synchronized (this) {
            spare = batch;
            flushLater();
        }
    }

    /** Leaves the writing to a thread that is started when it is first needed. */
    synchronized void flushLater() {
        if (!isWritable()) {
            return;
        }
        if (writer == null) {
            writer = Daemon.start("writer", () -> {
                while (awaitWork()) {
                    flush();
                }
            });
        }
        notifyAll();
    }

    private boolean isWritable() {
        return !closed && spare != null && !open.isEmpty();
    }

    private synchronized boolean awaitWork() {
        while (!closed && !isWritable()) {
            try {
                wait();
            } catch (InterruptedException e) {
                failure.accept(new InterruptedIOException("the writing thread was interrupted"));
            }
        }
        return !closed;
    }

    synchronized void close() {
        closed = true;
        notifyAll();
    }
}
