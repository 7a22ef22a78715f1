package io.github.troikamq.channel.session;

import io.github.troikamq.channel.Descriptor;
import io.github.troikamq.channel.dial.Clock;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Follows the requests whose replies a move waits for: all those of a request-reply application, and of any other those
 * that name one of its dynamic queues, which a move makes anew.
 */
final class Replies {
    /** Beyond this many, the oldest is given up. */
    private static final int MAX_REQUESTS = 10_000;
    private static final int FEEDBACK_COA = 259;
    private static final int FEEDBACK_COD = 260;

    private final boolean all;
    private final Set<String> dynamicQueues = ConcurrentHashMap.newKeySet();
    /** Oldest first. */
    private final Set<Awaited> open = new LinkedHashSet<>();

    /** A request that has no reply yet. */
    static final class Awaited {
        private byte[] messageId;
        private byte[] correlationId;
        private String replyTo;
        private long expires;
    }

    Replies(boolean all) {
        this.all = all;
    }

    void made(String dynamicQueue) {
        dynamicQueues.add(dynamicQueue);
    }

    /** Gives up the replies that go to a dynamic queue. */
    synchronized void closed(String dynamicQueue) {
        dynamicQueues.remove(dynamicQueue);
        open.removeIf(request -> request.replyTo.equals(dynamicQueue));
    }

    /** Reports whether a put is a request that has to be followed. */
    boolean expects(Descriptor d) {
        return !d.replyToQueue.isEmpty() && (all || dynamicQueues.contains(d.replyToQueue))
                && (d.messageType == Descriptor.REQUEST || d.messageType == Descriptor.DATAGRAM && d.report == 0);
    }

    /** Notes a put as it is queued, in a unit unless the work is null. It returns null if it is not followed. */
    Awaited sent(Descriptor d, Work work) {
        if (!expects(d)) {
            return null;
        }
        Awaited request = new Awaited();
        request.messageId = d.messageId;
        request.correlationId = d.correlationId;
        request.replyTo = d.replyToQueue;
        request.expires = d.expiry > 0 ? Clock.millis() + 100L * d.expiry : Long.MAX_VALUE;
        if (work != null) {
            work.requests.add(request);
        }
        add(List.of(request));
        return request;
    }

    private synchronized void add(List<Awaited> requests) {
        open.addAll(requests);
        while (open.size() > MAX_REQUESTS) {
            open.remove(open.iterator().next());
        }
    }

    /** Takes the id that a request was put with, or null if it was not put. */
    synchronized void settle(Awaited request, byte[] messageId) {
        if (messageId == null) {
            open.remove(request);
        } else {
            request.messageId = messageId;
        }
    }

    /** Closes the request that a message names by its correlation id, or else the oldest that names its queue. */
    void arrived(OpenHandle from, Descriptor d, Work work) {
        if (!all && dynamicQueues.isEmpty() || d.feedback == FEEDBACK_COA || d.feedback == FEEDBACK_COD) {
            return;
        }
        synchronized (this) {
            Optional<Awaited> answered = open.stream()
                    .filter(r -> !Descriptor.isNone(d.correlationId) && (Arrays.equals(r.messageId, d.correlationId)
                            || Arrays.equals(r.correlationId, d.correlationId)))
                    .findFirst()
                    .or(() -> open.stream().filter(r -> r.replyTo.equals(from.name())
                            || r.replyTo.equals(from.resolvedName())).findFirst());
            answered.ifPresent(open::remove);
            if (work != null) {
                answered.ifPresent(work.answered::add);
            }
        }
    }

    /** For a unit that is backed out: its requests were never made, and its replies are back on their queue. */
    synchronized void undo(Work work) {
        work.requests.forEach(open::remove);
        add(work.answered);
        work.requests.clear();
        work.answered.clear();
    }

    /** Reports whether any reply is still to come. */
    synchronized boolean areAwaited() {
        for (Iterator<Awaited> oldest = open.iterator(); oldest.hasNext(); oldest.remove()) {
            if (oldest.next().expires > Clock.millis()) {
                return true;
            }
        }
        return false;
    }

    /** Gives up the replies that go to a queue manager which the application has left. */
    synchronized void forget() {
        open.clear();
    }
}
