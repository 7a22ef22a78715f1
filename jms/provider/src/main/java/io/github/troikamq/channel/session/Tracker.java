package io.github.troikamq.channel.session;

import io.github.troikamq.channel.wire.Request;
import io.github.troikamq.channel.wire.Segment;
import java.util.LinkedHashSet;
import java.util.Set;

/** Follows the calls whose outcomes the queue manager remembers, and tells it which it may forget. */
final class Tracker {
    private final Set<Long> unanswered = new LinkedHashSet<>();
    private long last;
    /** The queue manager remembers nothing for a connection that does not reconnect. */
    private boolean remembered;

    void setRemembered(boolean on) {
        remembered = on;
    }

    boolean isIdle() {
        return unanswered.isEmpty();
    }

    /** Returns the number up to which every call has its outcome. */
    long received() {
        return unanswered.isEmpty() ? last : unanswered.iterator().next() - 1;
    }

    /** Notes a call that is about to be queued. */
    void track(Conversation on, long sequence) {
        sendReceived(on);
        unanswered.add(sequence);
        last = sequence;
    }

    void answer(long sequence) {
        unanswered.remove(sequence);
    }

    void sendReceived(Conversation on) {
        if (remembered && received() > on.told) {
            on.told = received();
            on.link.send(Request.of(Segment.RECEIVED), on.told);
        }
    }
}
