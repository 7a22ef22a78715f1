package io.github.troikamq.channel.session;

import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.Reason;
import io.github.troikamq.channel.dial.Clock;
import io.github.troikamq.channel.dial.Destination;
import io.github.troikamq.channel.dial.Link;
import io.github.troikamq.channel.dial.Login;
import io.github.troikamq.channel.wire.Calls;
import io.github.troikamq.channel.wire.Request;
import io.github.troikamq.channel.wire.Segment;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/** Tries a member out on a separate connection before a move, while the application goes on working. */
final class Scout {
    private static final long TIMEOUT_MILLIS = 15_000;
    private static final int CLOSE_DELETE = 0x1;

    private final Instance instance;
    private boolean refused;

    private Scout(Instance instance) {
        this.instance = instance;
    }

    /** Reports whether the member is in the application's table, admits it, and opens each of its queues. */
    static boolean approves(Instance instance, Destination destination, BooleanSupplier cancelled) {
        Scout scout = new Scout(instance);
        long deadline = Clock.millis() + TIMEOUT_MILLIS;
        try {
            Link link = instance.dialer.to(destination, scout::visit,
                    () -> cancelled.getAsBoolean() || Clock.millis() > deadline);
            if (link != null) {
                link.abort(Dispatcher.closed());
            }
            return link != null && !scout.refused;
        } catch (MqiException e) {
            return false;
        }
    }

    private void visit(Link link) throws IOException, MqiException {
        Login.scout(instance.dialer, link);
        List<OpenHandle> handles = instance.members.stream().flatMap(member -> member.handles.snapshot().stream())
                .collect(Collectors.toList());
        Set<String> dynamic = handles.stream().filter(h -> h.model != null).map(h -> h.name)
                .collect(Collectors.toSet());
        for (OpenHandle handle : handles) {
            if (!refused && (handle.model != null || !dynamic.contains(handle.name))) { // a move makes those again
                tryOpen(link, handle);
            }
        }
        exchange(link, Calls.plain(Segment.MQDISC));
    }

    /** Opens a queue and closes it, and deletes one that it has made from a model. */
    private void tryOpen(Link link, OpenHandle handle) throws IOException, MqiException {
        Link.Reply reply = exchange(link, handle.reopening(link, handle.model != null));
        if (reply.refusal == null) {
            exchange(link, Calls.close(reply.body.word(), handle.model != null ? CLOSE_DELETE : 0));
        } else { // one that exists is left from an earlier stay there
            refused = reply.refusal.getReason() != Reason.OBJECT_ALREADY_EXISTS;
        }
    }

    private static Link.Reply exchange(Link link, Request request) throws IOException, MqiException {
        link.send(request, 0);
        link.flush();
        return link.expectReply(request.type);
    }
}
