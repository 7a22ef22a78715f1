package io.github.troikamq.channel.session;

import io.github.troikamq.channel.Cancellation;
import io.github.troikamq.channel.Descriptor;
import io.github.troikamq.channel.Handle;
import io.github.troikamq.channel.MqiConnection;
import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.OpenOptions;
import io.github.troikamq.channel.PutOptions;
import io.github.troikamq.channel.Reason;
import io.github.troikamq.channel.Source;
import io.github.troikamq.channel.Subscription;
import io.github.troikamq.channel.Target;
import io.github.troikamq.channel.dial.Clock;
import io.github.troikamq.channel.wire.Get;
import io.github.troikamq.channel.wire.Open;
import io.github.troikamq.channel.wire.Put;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import javax.transaction.xa.XAResource;

/** One connection of an application: its parts, and the calls that belong to none of them. */
final class Connection implements MqiConnection {
    /** How long outcomes are waited for on behalf of a caller who is leaving. */
    static final long CLOSE_WAIT_MILLIS = 10_000;

    final Instance instance;
    final Replies replies;
    final Dispatcher dispatcher = new Dispatcher();
    final Window window = new Window();
    final Handles handles = new Handles(dispatcher);
    final Consumptions consumptions = new Consumptions(dispatcher);
    final Unit unit;
    final Gate gate;
    final XaResource xa;
    final Reconnector reconnector;

    Connection(Instance instance) {
        this.instance = instance;
        replies = instance.replies;
        unit = new Unit(dispatcher, replies);
        gate = new Gate(this);
        xa = new XaResource(this);
        reconnector = new Reconnector(this);
    }

    @Override
    public String queueManager() {
        return reconnector.lastLink().queueManager();
    }

    @Override
    public Handle open(Target target, OpenOptions options) throws MqiException {
        Open open = Open.of(target, options);
        Get gets = new Get(options.matchMessageId, options.matchCorrelationId);
        String dynamicName = Open.checkName(options.dynamicName);
        instance.noteUseOf(target);
        DynamicQueues.Attempt<Handle> attempt = () -> new OpenHandle(this, open, target.name(), gets).open(dynamicName);
        return instance.dynamicQueues.follow(target.name(), attempt, attempt);
    }

    @Override
    public Handle subscribe(Subscription subscription) throws MqiException {
        Open open = Open.of(subscription);
        instance.anchored = true;
        String name = Objects.toString(subscription.topic, Objects.toString(subscription.name, ""));
        return new OpenHandle(this, open, name, new Get(null, null)).open("*");
    }

    @Override
    public void unsubscribe(String name) throws MqiException {
        Open removal = Open.removing(name);
        AtomicInteger attempts = new AtomicInteger();
        try {
            dispatcher.invoke(null, on -> {
                attempts.incrementAndGet();
                return dispatcher.send(on, new Call(), removal.request("", "", ""));
            });
        } catch (MqiException e) {
            if (attempts.get() < 2 || e.getReason() != Reason.NO_SUBSCRIPTION) { // an earlier attempt has removed it
                throw e;
            }
        }
    }

    @Override
    public byte[] put(Target target, Descriptor descriptor, byte[] data, PutOptions options) throws MqiException {
        OpenOptions output = new OpenOptions();
        output.output = true;
        output.context = options.context;
        if (descriptor.persistence == Descriptor.PERSISTENCE_AS_QUEUE) {
            // Only an open tells the queue's default, and so whether the put will leave a record.
            Handle handle = open(target, output);
            try {
                return handle.put(descriptor, data, options);
            } finally {
                closeQuietly(handle);
            }
        }
        Open open = Open.of(target, output);
        Put put = new Put(descriptor, data, options);
        instance.noteUseOf(target);
        DynamicQueues.Attempt<byte[]> attempt = () -> new PutCall(this, null, open, put, options).start(false).await();
        return instance.dynamicQueues.follow(target.name(), attempt, attempt);
    }

    /** Closes a handle without letting that hide the outcome of the call that it served. */
    private void closeQuietly(Handle handle) {
        synchronized (dispatcher) {
            handles.release((OpenHandle) handle);
        }
    }

    @Override
    public <S extends Source> S awaitAny(List<S> sources, long waitMillis, Cancellation cancellation)
            throws MqiException {
        return AnyMessage.await(this, sources, new Wait(waitMillis, cancellation));
    }

    @Override
    public void commit() throws MqiException {
        unit.commit();
    }

    @Override
    public void backOut() throws MqiException {
        unit.backOut();
    }

    @Override
    public XAResource xaResource() {
        return xa;
    }

    @Override
    public boolean inBranch() {
        return unit.branch != null || unit.abandoned;
    }

    @Override
    public boolean isOpen() {
        synchronized (dispatcher) {
            return dispatcher.isOpen();
        }
    }

    boolean isConnected() {
        synchronized (dispatcher) {
            return dispatcher.isUsable(dispatcher.current);
        }
    }

    /** Starts nothing more on a link, and lets what is under way finish. */
    void leave(Conversation on, MqiException cause) {
        on.leaving = cause;
        on.cancelWaits(call -> true);
        consumptions.withdrawAll();
    }

    @Override
    public void close() throws MqiException {
        long deadline = Clock.millis() + CLOSE_WAIT_MILLIS;
        refuseCalls();
        disconnect(deadline);
        awaitEnd(deadline);
    }

    /** The first step of closing. The steps are apart so that the waits of several connections do not add up. */
    void refuseCalls() {
        synchronized (dispatcher) {
            dispatcher.closing |= dispatcher.ended == null;
            dispatcher.notifyAll();
        }
    }

    void disconnect(long deadline) {
        synchronized (dispatcher) {
            dispatcher.awaitUntil(() -> dispatcher.ended != null || dispatcher.tracker.isIdle(), deadline);
            Conversation on = dispatcher.current;
            if (on != null && dispatcher.ended == null) {
                leave(on, Dispatcher.closed());
                dispatcher.sendDisconnect(on);
            }
            dispatcher.end(Dispatcher.closed());
        }
    }

    void awaitEnd(long deadline) throws MqiException {
        reconnector.awaitEnd(deadline);
        synchronized (dispatcher) {
            MqiException doubt = dispatcher.doubt;
            dispatcher.doubt = null;
            if (doubt != null) {
                throw Dispatcher.copy(doubt);
            }
        }
    }
}
