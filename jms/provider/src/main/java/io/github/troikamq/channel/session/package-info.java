/**
 * Connections that outlive their sockets: calls and their outcomes, units of work and XA branches, handles,
 * reconnection, and moves within a uniform cluster. The design is that of the Go package internal/mqi.
 *
 * <p>A call is sent again only when it is certain to have had no effect. Where that is not plain, the queue manager is
 * asked after the reconnection. All the connections of an application are on one queue manager.
 *
 * <p>A connection's state is guarded by the monitor of its {@code Dispatcher}, on which every wait is made. A caller
 * writes its own request, outside the monitor, and {@code Receiver} says who reads the answers. The monitors of
 * {@code Boundary} and then {@code Replies} are taken after it. That of {@code Home} is never held with it, and no code
 * of the application's runs under any of them.
 */
package io.github.troikamq.channel.session;
