/**
 * TLS as a channel has it: CipherSpecs, SSLPEER patterns and the channel's name in SNI. The rules are those of the Go
 * package internal/pki. Trust and keys are the JVM's, or those of the application's socket factory.
 */
package io.github.troikamq.channel.tls;
