/**
 * What travels inside message data: the MQRFH2 that holds properties, the XML bodies of map
 * and stream messages, and text in a CCSID. It reads and writes the same bytes as the Go package internal/header.
 *
 * <p>A descriptor's format, encoding and CCSID describe the first thing in the data, and each header's own three
 * fields describe what follows it. Adding or taking a header keeps the descriptor true. Text is converted exactly or
 * not at all: no character is ever replaced by a substitute.
 */
package io.github.troikamq.header;
