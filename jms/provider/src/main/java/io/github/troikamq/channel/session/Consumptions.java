package io.github.troikamq.channel.session;

import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.Reason;
import io.github.troikamq.channel.wire.Frame;
import io.github.troikamq.channel.wire.Segment;
import java.net.ProtocolException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** A connection's read-aheads. It hands them what the server sends. */
final class Consumptions {
    private static final int MAX_WINDOW = 65_535;

    private final Dispatcher dispatcher;
    private final Map<Integer, Consumption> byId = new HashMap<>();
    private int lastId;

    Consumptions(Dispatcher dispatcher) {
        this.dispatcher = dispatcher;
    }

    /** Starts one. It takes the monitor. */
    Consumption start(OpenHandle handle, int window) throws MqiException {
        if (window < 1 || window > MAX_WINDOW) {
            throw new MqiException(Reason.OPTIONS_ERROR, "a read-ahead of " + window + " is not from 1 to 65535");
        }
        Consumption consumption;
        Call call;
        synchronized (dispatcher) {
            Conversation on = dispatcher.usable(null);
            handle.checkOpen();
            consumption = new Consumption(handle, ++lastId, window);
            byId.put(consumption.id, consumption);
            call = consumption.attach(on);
            on.link.flushLater();
            dispatcher.awaitUntil(() -> call.done);
            if (call.failure != null && call.failure != Call.RETRY) { // a reconnection starts it again
                consumption.stop();
                throw Dispatcher.copy(call.failure);
            }
        }
        return consumption;
    }

    /** Takes a DELIVER, a SETTLED or an ENDED. */
    void take(Conversation from, Frame frame) throws ProtocolException {
        Consumption consumption = byId.get(frame.body.word());
        if (frame.type == Segment.SETTLED) {
            if (consumption == null) {
                throw frame.unexpected();
            }
            consumption.settled(from, frame.body.word(), frame.body.word());
            if (consumption.isOver()) {
                prune();
            }
        } else if (consumption != null && consumption.on == from) {
            if (frame.type == Segment.DELIVER) {
                consumption.deliver(frame.body);
            } else {
                consumption.failure = new MqiException(frame.body.word(), frame.body.restAsText());
            }
        }
    }

    void prune() {
        byId.values().removeIf(Consumption::isOver);
    }

    private List<Consumption> of(OpenHandle handle) {
        return byId.values().stream().filter(c -> c.handle == handle && !c.stopped).collect(Collectors.toList());
    }

    boolean isEmpty() {
        return byId.isEmpty();
    }

    boolean hasDeliveriesInHand() {
        return byId.values().stream().anyMatch(consumption -> consumption.inHand > 0);
    }

    List<Consumption> stop(OpenHandle handle) {
        List<Consumption> stopped = of(handle);
        stopped.forEach(Consumption::stop);
        return stopped;
    }

    void withdraw(OpenHandle handle) {
        of(handle).forEach(Consumption::withdraw);
    }

    void restart(Conversation on, OpenHandle handle) {
        of(handle).forEach(consumption -> consumption.attach(on));
        on.link.flushLater();
    }

    void withdrawAll() {
        byId.values().forEach(Consumption::withdraw);
    }

    void linkLost() {
        byId.values().forEach(Consumption::detach);
    }

    void resolve(ResumeReport report) {
        byId.values().forEach(consumption -> consumption.resolve(report));
        prune();
    }

    /** Starts them on a new link. */
    void resume(Conversation on) {
        for (Consumption consumption : byId.values()) {
            if (consumption.failure == null) {
                consumption.failure = consumption.handle.refusal;
            }
            if (consumption.failure == null) {
                consumption.attach(on);
            }
        }
    }
}
