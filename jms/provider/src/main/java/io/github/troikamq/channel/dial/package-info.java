/**
 * Finds the active instance of a queue manager and makes links to it: sockets, TLS, negotiation, login and liveness. It
 * never dials an address that the application's own settings or table lack, and never sends a refused password again.
 * It knows nothing of what a connection has open or under way.
 */
package io.github.troikamq.channel.dial;
