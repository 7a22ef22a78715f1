package io.github.troikamq.channel.session;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/**
 * Finds a moment at which none of an application's connections has work in hand.
 *
 * <p>A move holds back new work, so that they come to a boundary together. But one connection's work may wait for
 * another's, so holding goes in phases, and a call that is held passes at the end of its phase. Strict phases also hold
 * back requests and deliveries while earlier ones are in hand; the gentle phases between them let a program finish a
 * batch. Each pair is twice as long as the last.
 */
final class Boundary {
    /** So that the default timeout falls at the end of a strict phase. */
    private static final long FIRST_PHASE_MILLIS = 270;
    /** A move that waits for long holds work back only for so much of each minute. */
    private static final long HOLD_FOR_MILLIS = 10_500;
    private static final long HOLD_EVERY_MILLIS = 60_000;

    /** The kinds of call that leave work in hand. */
    enum Kind { UNIT, REQUEST, DELIVERY }

    /** What a connection has in hand. Not even a forced move interrupts a branch. */
    enum Load { NOTHING, WORK, BRANCH }

    /** One call's place at the boundary. */
    static final class Ticket {
        final Kind kind;
        /** In which it was held back, or 0. */
        private int phase;

        Ticket(Kind kind) {
            this.kind = kind;
        }
    }

    private final Replies replies;
    private final Map<Connection, Load> busy = new HashMap<>();
    /** Odd for strict, even for gentle, and 0 while nothing is held back. */
    private int phase;
    /** Nothing more may begin. */
    private boolean decided;

    Boundary(Replies replies) {
        this.replies = replies;
    }

    static int phaseAt(long elapsedMillis) {
        long left = elapsedMillis % HOLD_EVERY_MILLIS;
        if (left >= HOLD_FOR_MILLIS) {
            return 0;
        }
        int strict = 1;
        for (long length = FIRST_PHASE_MILLIS; left >= length; length *= 2, strict += 2) {
            left -= length + length / 2;
            if (left < 0) {
                return strict + 1;
            }
        }
        return strict;
    }

    /** Moves the phase on. New connections count as busy until they say otherwise. */
    synchronized void advance(long elapsedMillis, Set<Connection> added) {
        phase = phaseAt(elapsedMillis);
        added.forEach(connection -> busy.put(connection, Load.BRANCH));
        decided &= added.isEmpty();
    }

    /** Reports whether to go now. */
    synchronized boolean decide(boolean allConnected, boolean force) {
        decided = allConnected && (decided || force && !busy.containsValue(Load.BRANCH));
        return decided;
    }

    synchronized void await(long millis) {
        try {
            if (!decided) {
                wait(millis);
            }
        } catch (InterruptedException ignored) {
            // Only the end of its link or a withdrawal ends a move.
        }
    }

    /** Takes a connection's word, and reports whether new work is being held back for a move that could go. */
    synchronized boolean note(Connection connection, Load load) {
        if (load != Load.NOTHING) {
            busy.put(connection, load);
        } else {
            busy.remove(connection);
        }
        boolean awaited = replies.areAwaited();
        if (busy.isEmpty() && !decided && !awaited) {
            decided = true;
            notifyAll();
        }
        return phase != 0 && !awaited;
    }

    /**
     * Reports whether a call may start, and if so notes what it leaves in hand.
     *
     * @param inHand the connection has work in hand already
     * @param inUnit the call would only add to an open unit of work
     */
    synchronized boolean admit(Connection connection, Ticket ticket, Load load, boolean inHand, boolean inUnit) {
        if (decided) {
            return false;
        }
        boolean held = phase != 0 && !inUnit && (ticket.phase == 0 || ticket.phase == phase);
        boolean awaited = replies.areAwaited();
        if (inHand || awaited) {
            held &= phase % 2 == 1 && (ticket.kind == Kind.REQUEST || ticket.kind == Kind.DELIVERY && !awaited);
        }
        ticket.phase = held ? phase : 0;
        if (!held) {
            busy.put(connection, load);
        }
        return !held;
    }
}
