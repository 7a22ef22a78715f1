/**
 * The bytes of the channel protocol, as docs/internals/protocol.md and the Go package internal/wire lay them out. Only
 * the client's side is here: requests are encoded, little-endian, and answers are decoded. Bytes from the peer that
 * cannot be decoded raise a {@link java.net.ProtocolException}, and never anything unchecked.
 */
package io.github.troikamq.channel.wire;
