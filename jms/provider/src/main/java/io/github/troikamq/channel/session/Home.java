package io.github.troikamq.channel.session;

import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.Reason;
import io.github.troikamq.channel.Settings;
import io.github.troikamq.channel.dial.Adopter;
import io.github.troikamq.channel.dial.Destination;
import io.github.troikamq.channel.dial.Dialer;
import io.github.troikamq.channel.dial.Link;
import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import java.util.function.BooleanSupplier;

/**
 * Keeps an application's connections on one queue manager: one that reconnects may choose another only when none holds
 * a link. Of those that have lost their links, one searches and the others wait for its result.
 */
final class Home {
    /** More connecting at once could make each other's handshakes time out, and then retry for ever. */
    private static final int MAX_FOLLOWERS = 16;
    private static final long TICK_MILLIS = 50;

    private final Dialer dialer;
    private final Replies replies;
    /** Those that have a link to the queue manager, or are completing one. */
    private final Set<Connection> holders = new HashSet<>();
    /** The latest of their links. It stays when they have all gone. */
    private Link link;
    /** Rises when the last holder releases its link. */
    private volatile long stay;
    /** Rises when a connection gets a link. */
    private long arrivals;
    private Connection searcher;
    private int followers;
    /** Another queue manager's XAER_NOTA would read as "committed". */
    private volatile boolean usedXa;

    Home(Dialer dialer, Replies replies) {
        this.dialer = dialer;
        this.replies = replies;
    }

    /** From now on only a move takes the application to another queue manager. */
    void keepForXa() {
        usedXa = true;
    }

    /** Reports whether a connection may use a link, and then keeps the others to its queue manager. */
    synchronized boolean hold(Connection connection, Link candidate) {
        if (link != null && !link.sameQueueManager(candidate)) {
            if (!holders.isEmpty()) {
                return false;
            }
            replies.forget();
        }
        link = candidate;
        holders.add(connection);
        arrivals++;
        stepDown(connection);
        return true;
    }

    synchronized void release(Connection connection) {
        if (holders.remove(connection) && holders.isEmpty()) {
            stay++;
            notifyAll();
        }
    }

    private synchronized void stepDown(Connection connection) {
        searcher = searcher == connection ? null : searcher;
        notifyAll();
    }

    /** Completes a link for a connection, unless the others are elsewhere. */
    void adopt(Connection connection, Link candidate) throws IOException, MqiException {
        if (!hold(connection, candidate)) {
            throw new MqiException(Reason.Q_MGR_NOT_AVAILABLE,
                    "the application's other connections are not at " + candidate.address());
        }
        try {
            connection.reconnector.adopt(candidate);
        } catch (IOException | MqiException e) {
            release(connection);
            throw e;
        }
    }

    /** Returns the number of the present stay if each member has a link and no other is being made, and else -1. */
    synchronized long stayOfAll(Set<Connection> members) {
        return !holders.isEmpty() && holders.equals(members) ? stay : -1;
    }

    /** Waits until the stay is over, and reports whether it is. */
    synchronized boolean awaitEndOf(long number, BooleanSupplier stopped) {
        while (stay == number && !stopped.getAsBoolean()) {
            tick();
        }
        return stay != number;
    }

    private void tick() {
        try {
            wait(TICK_MILLIS);
        } catch (InterruptedException ignored) {
            // Only closing the connection ends its thread.
        }
    }

    /**
     * Returns the link that follows a lost one, or null once it is stopped.
     *
     * @param destination is tried first, if it is not null and no connection holds a link
     */
    Link find(Connection connection, Link lost, Destination destination, BooleanSupplier stopped) throws MqiException {
        Destination to = destination;
        Link found = null;
        while (found == null && awaitTurn(connection, stopped)) {
            Round round = new Round(connection, stopped);
            try {
                found = round.search(lost, to);
            } catch (MqiException e) {
                if (!round.isOver() && (to == null || round.held != null)) {
                    throw e;
                }
                to = round.isOver() ? to : null;
            } finally {
                round.end();
            }
        }
        return found;
    }

    /** Waits until the connection is to search for all, or to follow another. It returns false once it is stopped. */
    private synchronized boolean awaitTurn(Connection connection, BooleanSupplier stopped) {
        Thread.interrupted(); // it would end every search at once
        for (long seen = arrivals; !stopped.getAsBoolean(); tick()) {
            if (searcher == null) {
                searcher = connection;
                return true;
            }
            if (arrivals != seen && !holders.isEmpty() && followers < MAX_FOLLOWERS) {
                return true;
            }
        }
        return false;
    }

    /** One search, which lasts for as long as the other connections stay where they were when it began. */
    private final class Round {
        final Connection connection;
        final BooleanSupplier stopped;
        final Link held;
        final long began;
        final boolean following;
        /** Others have got links meanwhile, and this search may be looking elsewhere. */
        boolean overtaken;

        Round(Connection connection, BooleanSupplier stopped) {
            this.connection = connection;
            this.stopped = stopped;
            synchronized (Home.this) {
                held = holders.isEmpty() ? null : link;
                began = stay;
                following = searcher != connection;
                followers += following ? 1 : 0;
            }
        }

        boolean isOver() {
            return stopped.getAsBoolean() || overtaken || held != null && stay != began;
        }

        Link search(Link lost, Destination to) throws MqiException {
            Adopter adopter = candidate -> {
                overtaken = !hold(connection, candidate);
                adopt(connection, candidate);
            };
            if (held == null && to != null) {
                return dialer.to(to, adopter, this::isOver);
            }
            boolean same = held != null || usedXa || dialer.settings.reconnect != Settings.Reconnect.ANY;
            return dialer.after(held != null ? held : lost, same, adopter, this::isOver);
        }

        void end() {
            synchronized (Home.this) {
                followers -= following ? 1 : 0;
                stepDown(connection);
            }
        }
    }
}
