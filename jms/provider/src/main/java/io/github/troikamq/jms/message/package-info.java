/**
 * The six kinds of JMS message, as values in memory, with JMS's rules for converting types and for what is read-only.
 * Nothing here knows a connection, or how a message is laid out on a queue. A message never shares a mutable array
 * with the application.
 */
package io.github.troikamq.jms.message;
