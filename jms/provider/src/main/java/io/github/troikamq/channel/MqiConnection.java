package io.github.troikamq.channel;

import java.util.List;
import javax.transaction.xa.XAResource;

/**
 * A connection to a queue manager, with one unit of work. It outlives the sockets that carry it.
 *
 * <p>If the socket is lost while the unit holds work, the unit is backed out. Puts and gets under syncpoint then throw
 * {@code BACKED_OUT} until {@link #backOut} is called, or {@link #commit}, which throws it once more. So the rest of a
 * unit is never committed as if it were the whole.
 */
public interface MqiConnection extends AutoCloseable {
    /** The wait that only a cancellation ends. */
    long FOREVER = -1;

    /** Returns the name of the queue manager that the connection last reached. */
    String queueManager();

    /** Opens a queue, makes one from a model queue, or opens a topic to publish to it. */
    Handle open(Target target, OpenOptions options) throws MqiException;

    /**
     * Makes or resumes a subscription, and returns a handle for getting its publications. A reconnection subscribes
     * again, and a subscription that is not durable then starts empty. The application is not moved from now on.
     */
    Handle subscribe(Subscription subscription) throws MqiException;

    /** Removes a durable subscription that nobody has open, with its messages. */
    void unsubscribe(String name) throws MqiException;

    /** Puts one message to a queue or topic that need not be open, as {@link Handle#put} does. */
    byte[] put(Target target, Descriptor descriptor, byte[] data, PutOptions options) throws MqiException;

    /**
     * Waits until one of this connection's handles or read-aheads has a message, and takes none. Another reader may
     * take it first. Of several that are ready, the earliest in the list is returned.
     *
     * @param waitMillis how long to wait, or {@link #FOREVER}
     * @param cancellation ends the wait, and may be null
     * @return a source that has a message or has failed, as a get from it will tell; or null if the wait has ended
     */
    <S extends Source> S awaitAny(List<S> sources, long waitMillis, Cancellation cancellation) throws MqiException;

    /**
     * Commits the unit of work, and begins the next whatever the outcome. There is no need to wait for the confirms of
     * the unit's pipelined puts: if one was refused, the unit is backed out. An empty unit costs no round trip.
     */
    void commit() throws MqiException;

    /** Backs out the unit of work. It does not wait for a reconnection. An empty unit costs no round trip. */
    void backOut() throws MqiException;

    /** Returns the connection's XA resource. While it has started a branch, work under syncpoint joins that. */
    XAResource xaResource();

    /**
     * Reports whether the XA resource has started a branch, and has not ended or suspended it. One that another thread
     * has failed still counts, and refuses work, until the next branch or {@link #backOut}.
     */
    boolean inBranch();

    /** Reports whether the connection has neither been closed nor ended for good. */
    boolean isOpen();

    /**
     * Backs out the unit of work and disconnects. It first waits for the outcomes of the calls under way, for up to 10
     * seconds and through a reconnection, and throws {@code CALL_INTERRUPTED} if one stays unknown. Waiting gets and
     * later calls throw {@code HCONN_ERROR}. It may be called again.
     */
    @Override
    void close() throws MqiException;
}
