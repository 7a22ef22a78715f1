package io.github.troikamq.channel.session;

import io.github.troikamq.channel.Application;
import io.github.troikamq.channel.Event;
import io.github.troikamq.channel.MqiConnection;
import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.Target;
import io.github.troikamq.channel.dial.Clock;
import io.github.troikamq.channel.dial.Dialer;
import io.github.troikamq.channel.dial.Failures;
import io.github.troikamq.channel.dial.Link;
import io.github.troikamq.channel.dial.Login;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;

/** An application instance: a connection and those made after it, which are its members. */
final class Instance implements Application {
    /** How long a new connection is tried while the first one's link shows nothing wrong. */
    private static final long PATIENCE_MILLIS = 5000;
    private static final long PAUSE_MILLIS = 100;

    final Dialer dialer;
    final byte[] tag = Login.randomId();
    final Set<Connection> members = ConcurrentHashMap.newKeySet();
    final DynamicQueues dynamicQueues = new DynamicQueues(members);
    final Replies replies;
    final Home home;
    /** Admits one member at a time to ask whether a silent instance has been replaced. */
    final Semaphore probing = new Semaphore(1);
    /** Admits one move at a time. */
    final Object moving = new Object();

    /** A move would leave something behind: a subscription, or branches that a recovery has found. */
    volatile boolean anchored;
    /** The queue manager decides whether a publisher may move, so a move that it asked for before then is declined. */
    volatile boolean published;

    private final Object events = new Object();
    private volatile Consumer<Event> listener;
    private volatile boolean closed;
    private Connection first;

    Instance(Dialer dialer) {
        this.dialer = dialer;
        replies = new Replies(dialer.settings.requestReply);
        home = new Home(dialer, replies);
    }

    void connect() throws MqiException {
        first = new Connection(this);
        Link link = dialer.connect(first.reconnector::adopt);
        home.hold(first, link);
        first.reconnector.start(link);
    }

    @Override
    public MqiConnection connection() {
        return first;
    }

    @Override
    public MqiConnection newConnection() throws MqiException {
        Connection added = new Connection(this);
        added.reconnector.start(linkBesideFirst(added));
        if (closed) {
            added.close();
            throw Dispatcher.closed();
        }
        return added;
    }

    /** Connects to the first connection's instance, and follows that connection if it is failing over or moving. */
    private Link linkBesideFirst(Connection added) throws MqiException {
        Conversation tried = null;
        long deadline = 0;
        while (true) {
            Conversation on;
            synchronized (first.dispatcher) {
                on = first.dispatcher.usable(null);
            }
            deadline = on == tried ? deadline : Clock.millis() + PATIENCE_MILLIS;
            tried = on;
            try {
                return dialer.beside(on.link, link -> home.adopt(added, link));
            } catch (MqiException e) {
                synchronized (first.dispatcher) {
                    if (first.dispatcher.isUsable(on)) {
                        if (Failures.isRefusal(e) || Clock.millis() > deadline) {
                            throw e;
                        }
                        first.dispatcher.pause(null, PAUSE_MILLIS);
                    }
                }
            }
        }
    }

    @Override
    public void setListener(Consumer<Event> consumer) {
        listener = consumer;
    }

    void noteUseOf(Target target) {
        if (target.isTopic()) {
            published = true;
        }
    }

    void tell(Event event) {
        Consumer<Event> told = listener;
        if (told != null && !closed) {
            synchronized (events) {
                try {
                    told.accept(event);
                } catch (RuntimeException e) {
                    Thread.currentThread().getUncaughtExceptionHandler().uncaughtException(Thread.currentThread(), e);
                }
            }
        }
    }

    /** Ends the members' links to an instance that has been replaced. */
    void abortLinksTo(Link silent, MqiException cause) {
        members.stream().map(member -> member.reconnector.lastLink())
                .filter(link -> link.address().equals(silent.address())).forEach(link -> link.abort(cause));
    }

    @Override
    public void close() throws MqiException {
        closed = true;
        long deadline = Clock.millis() + Connection.CLOSE_WAIT_MILLIS;
        List<Connection> closing = new ArrayList<>(members);
        closing.sort(Comparator.comparing(member -> member == first)); // the others may use its temporary queues
        closing.forEach(Connection::refuseCalls);
        closing.forEach(member -> member.disconnect(deadline));
        MqiException doubt = null;
        for (Connection member : closing) {
            try {
                member.awaitEnd(deadline);
            } catch (MqiException e) {
                doubt = e;
            }
        }
        if (doubt != null) {
            throw doubt;
        }
    }
}
