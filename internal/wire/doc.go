// Package wire owns the bytes of the MQ channel protocol and of Troika's extensions to it, for both
// ends of a connection: segments, the structures in them, and buffered reading and writing. It
// holds no rule about what a call means. docs/internals/protocol.md gives the extensions byte by byte.
//
// Invariants:
//   - Each structure has one Code method, which both encodes and decodes it, so the two agree.
//   - Memory follows the bytes that have arrived, never a length that a peer claims.
//   - A Writer sends whole calls in the order in which they were ended, and adding to it never
//     waits for the network.
package wire
