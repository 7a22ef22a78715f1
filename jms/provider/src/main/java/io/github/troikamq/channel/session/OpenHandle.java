package io.github.troikamq.channel.session;

import io.github.troikamq.channel.Cancellation;
import io.github.troikamq.channel.Confirm;
import io.github.troikamq.channel.Descriptor;
import io.github.troikamq.channel.GetMode;
import io.github.troikamq.channel.Handle;
import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.MqiMessage;
import io.github.troikamq.channel.PutOptions;
import io.github.troikamq.channel.ReadAhead;
import io.github.troikamq.channel.Reason;
import io.github.troikamq.channel.dial.Link;
import io.github.troikamq.channel.wire.Calls;
import io.github.troikamq.channel.wire.Frame;
import io.github.troikamq.channel.wire.Get;
import io.github.troikamq.channel.wire.Open;
import io.github.troikamq.channel.wire.Put;
import io.github.troikamq.channel.wire.Request;
import java.net.ProtocolException;
import java.util.List;

/** A handle, across the links of its connection. */
final class OpenHandle implements Handle {
    final Connection connection;
    final Open open;
    final Get gets;

    /** These are set by the first open. The model is null unless one made the queue. */
    String name;
    String model;
    /** On the present link. */
    int number;
    boolean persistentByDefault;
    /** Why it could not be opened again. */
    MqiException refusal;
    boolean closed;
    /** The last get has left a browse cursor. */
    boolean browsing;
    /** Puts that have no outcome yet. */
    int puts;

    private String resolvedName;
    /** The cluster member that its messages go to, and the id of the queue manager that chose it. */
    private String member = "";
    private String chooser = "";

    OpenHandle(Connection connection, Open open, String name, Get gets) {
        this.connection = connection;
        this.open = open;
        this.name = name;
        this.gets = gets;
    }

    /** Opens it for the first time. */
    OpenHandle open(String dynamicName) throws MqiException {
        connection.dispatcher.invoke(null, on -> connection.dispatcher.send(on, new Call() {
            @Override
            void read(Frame frame) throws ProtocolException {
                Open.Reply reply = new Open.Reply(frame.body);
                resolvedName = reply.resolvedName.isEmpty() ? name : reply.resolvedName;
                if (!open.queueName().isEmpty() && !reply.name.isEmpty() && !reply.name.equals(name)) {
                    model = name;
                    name = reply.name;
                    connection.replies.made(name);
                }
                open.stopReplacing();
                opened(on.link, reply);
            }

            @Override
            MqiException lost(MqiException cause) {
                // Sent twice, the call would find the queue that it made the first time in its way.
                return dynamicName.endsWith("*") ? RETRY : ResumeReport.interrupted(cause.getDetail());
            }
        }, open.request(open.queueName(), dynamicName, "")));
        return this;
    }

    void opened(Link link, Open.Reply reply) {
        number = reply.handle;
        persistentByDefault = reply.persistentByDefault;
        member = reply.member;
        chooser = link.queueManagerId();
        refusal = null;
        connection.handles.add(this);
    }

    /** Returns the request that opens it on another link, or makes its dynamic queue there. */
    Request reopening(Link link, boolean fromModel) {
        String object = open.queueName().isEmpty() ? "" : name;
        return open.request(fromModel ? model : object, object, chooser.equals(link.queueManagerId()) ? member : "");
    }

    /** Opens it again on the present link, since its dynamic queue has been made again. */
    private void reopen() throws MqiException {
        connection.dispatcher.invoke(null, on -> {
            if (closed) {
                return null;
            }
            connection.consumptions.withdraw(this);
            connection.handles.release(this);
            refusal = new MqiException(Reason.Q_DELETED, "the temporary queue " + name + " is being made again");
            return connection.dispatcher.send(on, new Call() {
                @Override
                void read(Frame frame) throws ProtocolException {
                    opened(on.link, new Open.Reply(frame.body));
                    if (closed) {
                        connection.handles.release(OpenHandle.this);
                    }
                    connection.consumptions.restart(on, OpenHandle.this);
                }
            }, reopening(on.link, false));
        });
    }

    /** Makes a call, and follows the queue if another handle of the application's makes it again meanwhile. */
    <T> T following(DynamicQueues.Attempt<T> attempt) throws MqiException {
        return model != null ? attempt.run() : connection.instance.dynamicQueues.follow(name, attempt, () -> {
            reopen();
            return attempt.run();
        });
    }

    boolean isOpen() {
        return !closed && refusal == null;
    }

    void checkOpen() throws MqiException {
        if (!isOpen()) {
            throw closed ? new MqiException(Reason.HOBJ_ERROR, name + " was closed") : Dispatcher.copy(refusal);
        }
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public String resolvedName() {
        return resolvedName;
    }

    @Override
    public byte[] put(Descriptor descriptor, byte[] data, PutOptions options) throws MqiException {
        Put put = new Put(descriptor, data, options);
        return following(() -> new PutCall(connection, this, null, put, options).start(false)).await();
    }

    @Override
    public Confirm putAsync(Descriptor descriptor, byte[] data, PutOptions options) throws MqiException {
        Put put = new Put(descriptor, data, options);
        return following(() -> new PutCall(connection, this, null, put, options).start(true));
    }

    @Override
    public MqiMessage get(GetMode mode, long waitMillis, Cancellation cancellation) throws MqiException {
        Wait wait = new Wait(waitMillis, cancellation);
        return following(() -> GetCall.get(this, mode, wait));
    }

    @Override
    public ReadAhead readAhead(int window) throws MqiException {
        return following(() -> connection.consumptions.start(this, window));
    }

    @Override
    public void close() throws MqiException {
        Dispatcher dispatcher = connection.dispatcher;
        List<Consumption> stopped;
        Call call;
        synchronized (dispatcher) {
            stopped = stopCalls();
            call = connection.handles.release(this);
            dispatcher.awaitUntil(() -> call == null || call.done);
        }
        for (Consumption consumption : stopped) {
            consumption.flush();
        }
        if (call != null && call.failure != null && call.failure != Call.RETRY) { // losing the link closes it too
            throw Dispatcher.copy(call.failure);
        }
    }

    /** Ends the gets and the read-ahead, and releases the monitor until the puts have their outcomes. */
    private List<Consumption> stopCalls() {
        Dispatcher dispatcher = connection.dispatcher;
        closed = true;
        browsing = false;
        if (model != null) {
            connection.replies.closed(name);
        }
        if (dispatcher.current != null) {
            dispatcher.current.cancelWaits(call -> call instanceof GetCall && ((GetCall) call).handle == this);
        }
        List<Consumption> stopped = connection.consumptions.stop(this);
        dispatcher.notifyAll();
        dispatcher.awaitUntil(() -> puts == 0);
        return stopped;
    }

    /** The handle stays known until the answer, so that a reconnection opens it and the call can be made again. */
    @Override
    public void delete() throws MqiException {
        try {
            connection.dispatcher.invoke(null, on -> {
                checkOpen();
                return connection.dispatcher.send(on, new Call() {
                    @Override
                    void read(Frame frame) {
                        closed = true;
                        connection.handles.remove(OpenHandle.this);
                    }
                }, Calls.close(number, Calls.CLOSE_DELETE_PURGE));
            });
        } finally {
            close();
        }
    }
}
