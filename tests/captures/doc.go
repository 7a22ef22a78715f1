// Package captures replays recorded traffic of IBM's Java client against Troika, and compares each
// answer with the one that IBM's server gave. It reads no structure through internal/wire, so that a
// mistake there cannot cancel itself out. Run it with "make samples".
package captures
