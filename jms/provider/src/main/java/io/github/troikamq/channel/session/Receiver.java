package io.github.troikamq.channel.session;

import io.github.troikamq.channel.MqiException;
import io.github.troikamq.channel.wire.Decoder;
import io.github.troikamq.channel.wire.Frame;
import io.github.troikamq.channel.wire.Segment;
import java.io.IOException;
import java.net.ProtocolException;

/** Handles what arrives on one link. */
final class Receiver {
    private static final int LEAVE_RECONNECT = 1;

    private final Connection connection;
    private final Dispatcher dispatcher;
    private final Conversation on;

    Receiver(Connection connection, Conversation on) {
        this.connection = connection;
        this.on = on;
        dispatcher = connection.dispatcher;
    }

    /** Reads until the link fails, and aborts it. */
    void run() {
        try {
            while (true) {
                Frame frame = on.link.next();
                synchronized (dispatcher) {
                    take(frame);
                    connection.gate.review();
                    closeIfDrained();
                    if (frame.type != Segment.HEARTBEAT && !on.link.hasFrame()) {
                        dispatcher.notifyAll(); // once for all the answers that came together
                    }
                }
            }
        } catch (IOException | MqiException e) {
            on.link.abort(e);
        }
    }

    private void take(Frame frame) throws ProtocolException {
        switch (frame.type) {
            case Segment.HEARTBEAT:
                if (dispatcher.isUsable(on)) { // so that a message that was got is not kept for an idle connection
                    dispatcher.tracker.sendReceived(on);
                    on.link.flushLater();
                }
                break;
            case Segment.DELIVER:
            case Segment.SETTLED:
            case Segment.ENDED:
                connection.consumptions.take(on, frame);
                break;
            case Segment.LEAVE:
                leave(frame.body);
                break;
            case Segment.MOVE:
                Move.take(connection, on, frame.body);
                break;
            default:
                answer(frame);
                break;
        }
    }

    private void answer(Frame frame) throws ProtocolException {
        Call call = on.calls.get(frame.sequence);
        if (call != null && frame.type == Segment.DETAIL) {
            call.detail = frame.body.restAsText();
        } else if (call != null && frame.type == Segment.answerTo(call.type)) {
            dispatcher.finish(on, call, call.answer(frame));
        } else {
            throw frame.unexpected();
        }
    }

    private void leave(Decoder in) throws ProtocolException {
        MqiException cause = new MqiException(in.word(), on.link.address() + " ended the connection");
        if ((in.word() & LEAVE_RECONNECT) == 0) {
            dispatcher.end(cause);
        }
        connection.leave(on, cause);
    }

    /**
     * Ends a link that is being left, once all is answered. A move first disconnects, so that the old queue manager
     * holds nothing when the new one is reached.
     */
    private void closeIfDrained() throws MqiException {
        if (on.leaving != null && !Move.disconnectIfDrained(dispatcher, on) && on.calls.isEmpty()
                && on.unsettled == 0) {
            throw on.leaving;
        }
    }
}
