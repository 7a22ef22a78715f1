/**
 * The calls that the JMS provider makes on a queue manager, in the manner of the MQI. This package holds only their
 * types; {@code session.Connector} makes an {@link io.github.troikamq.channel.Application}. Nothing here or below
 * knows JMS.
 *
 * <p>A call that changes a queue ends in one of three ways, whatever happens to its socket meanwhile:
 *
 * <ul>
 *   <li>it returns: it happened, and for a persistent message outside a unit of work it is durable;
 *   <li>it throws {@code CALL_INTERRUPTED}: it may or may not have happened, and it is never sent again;
 *   <li>it throws anything else: it did not happen. {@code BACKED_OUT} says so of a whole unit of work.
 * </ul>
 *
 * <p>Connections, handles and read-aheads are safe for concurrent use, and a waiting get holds up no other call. While
 * a connection is being made again, calls wait. An interrupt ends a wait for a message as a cancellation does, and
 * fails a call that waits to be sent with {@code RECONNECTING}. A call that has been sent waits for its outcome in any
 * case. The thread stays interrupted.
 */
package io.github.troikamq.channel;
