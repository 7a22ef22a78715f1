package io.github.troikamq.channel.session;

import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.dial.Link;
import io.github.troikamq.channel.wire.Request;
import io.github.troikamq.channel.wire.Segment;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** What a connection has under way on one link. */
final class Conversation {
    final Link link;
    /** Null until the connection's thread has begun to read. */
    Receiver receiver;
    /** The unanswered calls, in order. */
    final Map<Long, Call> calls = new LinkedHashMap<>();
    /** Those of them that wait and have not been cancelled. */
    final Set<Call> waits = new LinkedHashSet<>();
    /** How many of them may leave work in hand. */
    int startingWork;
    /** Settlements that have no answer yet. */
    int unsettled;
    /** The number in the last RECEIVED. */
    long told;

    /** Why the link is being left. Nothing more is started on it. */
    MqiException leaving;
    /** The last move that the server has asked for. */
    Move asked;
    /** The move for which the link is being left. */
    Move move;
    /** For a move: all was answered, and the disconnect has been sent. */
    boolean disconnected;

    Conversation(Link link) {
        this.link = link;
    }

    /** Asks the server to answer some waiting calls now. It does so before it reads the next request. */
    void cancelWaits(Predicate<Call> chosen) {
        for (Iterator<Call> all = waits.iterator(); all.hasNext();) {
            Call call = all.next();
            if (chosen.test(call)) {
                all.remove();
                link.send(Request.of(Segment.CANCEL), call.sequence);
                link.flushLater();
            }
        }
    }
}
