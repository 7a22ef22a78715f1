package io.github.troikamq.channel.session;

import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.Reason;
import io.github.troikamq.channel.dial.Failures;
import io.github.troikamq.channel.dial.Link;
import io.github.troikamq.channel.wire.Calls;
import io.github.troikamq.channel.wire.Open;
import io.github.troikamq.channel.wire.Segment;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** The handles that a connection has open, and their opening on a new link. */
final class Handles {
    private final Dispatcher dispatcher;
    private final Set<OpenHandle> open = new LinkedHashSet<>();

    /** What became of one handle on a new link: one of the two is set. */
    static final class Reopened {
        Open.Reply reply;
        MqiException refusal;
    }

    Handles(Dispatcher dispatcher) {
        this.dispatcher = dispatcher;
    }

    void add(OpenHandle handle) {
        open.add(handle);
    }

    void remove(OpenHandle handle) {
        open.remove(handle);
    }

    /** Returns the handles. It takes the monitor. */
    List<OpenHandle> snapshot() {
        synchronized (dispatcher) {
            return new ArrayList<>(open);
        }
    }

    boolean isBrowsing() {
        return open.stream().anyMatch(handle -> handle.browsing);
    }

    void linkLost() {
        open.forEach(handle -> handle.browsing = false);
    }

    /** Forgets a handle, and returns the call that closes it, if one is needed. */
    Call release(OpenHandle handle) {
        Conversation on = dispatcher.current;
        if (!open.remove(handle) || on == null || dispatcher.ended != null) {
            return null;
        }
        Call call = dispatcher.send(on, new Call(), Calls.close(handle.number, 0));
        on.link.flushLater();
        return call;
    }

    /**
     * Opens the handles on a link that is not yet in use, without the monitor. Dynamic queues come first, since the
     * others may be further handles to them.
     */
    Map<OpenHandle, Reopened> reopen(Link link) throws IOException, MqiException {
        List<OpenHandle> all = snapshot();
        Map<OpenHandle, Reopened> results = new LinkedHashMap<>();
        openSome(link, all, handle -> handle.model != null, false, results);
        openSome(link, all, handle -> handle.model != null && results.get(handle).refusal != null
                && results.get(handle).refusal.getReason() == Reason.UNKNOWN_OBJECT_NAME, true, results);
        openSome(link, all, handle -> handle.model == null, false, results);
        return results;
    }

    private static void openSome(Link link, List<OpenHandle> all, Predicate<OpenHandle> chosen, boolean fromModel,
            Map<OpenHandle, Reopened> results) throws IOException, MqiException {
        List<OpenHandle> some = all.stream().filter(chosen).collect(Collectors.toList());
        some.forEach(handle -> link.send(handle.reopening(link, fromModel), 0));
        link.flushLater();
        for (OpenHandle handle : some) {
            Link.Reply reply = link.expectReply(Segment.MQOPEN);
            if (Failures.isInactive(reply.refusal)) {
                throw reply.refusal;
            }
            Reopened result = new Reopened();
            result.refusal = reply.refusal;
            result.reply = reply.refusal == null ? new Open.Reply(reply.body) : null;
            results.put(handle, result);
        }
    }

    /** Takes up the handles of a new link, which is the current one by now. */
    void resume(Link link, Map<OpenHandle, Reopened> results) {
        results.forEach((handle, result) -> {
            boolean wanted = open.remove(handle);
            handle.refusal = result.refusal;
            if (result.refusal == null) {
                handle.opened(link, result.reply);
                if (!wanted) {
                    release(handle);
                }
            }
        });
    }
}
