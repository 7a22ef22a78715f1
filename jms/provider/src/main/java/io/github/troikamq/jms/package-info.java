/**
 * Troika's JMS provider. Applications name only the types of this package: the connection factories, the destinations
 * and their constants. It keeps JMS's rules, and leaves sockets, reconnection and true outcomes to the package
 * {@code io.github.troikamq.channel}.
 */
package io.github.troikamq.jms;
