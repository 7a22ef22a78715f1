package io.github.troikamq.channel.session;

import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.Reason;
import io.github.troikamq.channel.Source;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Waits until one of several handles and read-aheads has a message. */
final class AnyMessage {
    private AnyMessage() {
    }

    /** Returns the first source that has a message or has failed, or null once the wait is over. */
    static <S extends Source> S await(Connection connection, List<S> sources, Wait wait) throws MqiException {
        Dispatcher dispatcher = connection.dispatcher;
        for (S source : sources) {
            if (!(source instanceof OpenHandle && ((OpenHandle) source).connection == connection
                    || source instanceof Consumption && ((Consumption) source).handle.connection == connection)) {
                throw new MqiException(Reason.HOBJ_ERROR, "a source is not one of this connection's");
            }
        }
        while (!wait.isCancelled()) {
            Conversation on;
            Map<Source, GetCall> calls = new HashMap<>();
            synchronized (dispatcher) {
                on = dispatcher.usable(wait);
                S ready = ready(sources, calls);
                if (on == null || ready != null) {
                    return ready;
                }
                sources.stream().filter(OpenHandle.class::isInstance).distinct()
                        .forEach(source -> calls.put(source, GetCall.sendAwait(on, (OpenHandle) source, wait.left())));
            }
            on.link.flush();
            S ready = awaitAnswers(dispatcher, on, sources, calls, wait);
            if (ready != null || wait.left() == 0 && calls.values().stream().noneMatch(c -> c.failure == Call.RETRY)) {
                return ready;
            }
        }
        return null;
    }

    /** Returns a source that is ready, or null if the waits have to be made again or the time is up. */
    private static <S extends Source> S awaitAnswers(Dispatcher dispatcher, Conversation on, List<S> sources,
            Map<Source, GetCall> calls, Wait wait) throws MqiException {
        synchronized (dispatcher) {
            S ready = ready(sources, calls);
            while (ready == null && dispatcher.isOpen()) {
                int left = wait.left();
                boolean answered = left == 0 ? calls.values().stream().allMatch(call -> call.done)
                        : calls.values().stream().anyMatch(call -> call.done);
                if (answered || !dispatcher.pause(wait, Math.max(left, 0))) {
                    break;
                }
                ready = ready(sources, calls);
            }
            on.cancelWaits(calls::containsValue);
            return ready;
        }
    }

    private static <S extends Source> S ready(List<S> sources, Map<Source, GetCall> calls) {
        for (S source : sources) {
            GetCall call = calls.get(source);
            if (call != null && call.done && call.failure != Call.RETRY && !call.failedWith(Reason.NO_MSG_AVAILABLE)
                    || (source instanceof Consumption ? ((Consumption) source).isReady()
                            : !((OpenHandle) source).isOpen())) {
                return source;
            }
        }
        return null;
    }
}
