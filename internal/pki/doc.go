// Package pki owns key repositories, CipherSpecs and distinguished names: what MQ's settings mean
// in terms of crypto/tls.
//
// Invariants:
//   - A Credential never changes, and its keys belong to its certificates.
//   - A Holder changes from one usable Credential to another in one step, or not at all.
//   - A peer's certificate counts only if it is in date, allowed for its purpose, signed by an authority in the
//     repository, and on no revocation list beside it. The host's own trust store plays no part.
package pki
