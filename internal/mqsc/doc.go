// Package mqsc owns the MQSC language: it cuts a script into commands (Script), parses one
// command (Parse), and describes, encodes and lays out what a command did (Result).
//
// Invariants:
//   - Nothing here needs a queue manager. A command that Parse accepts has only known keywords,
//     each at most once, with values that the attribute table allows, in their canonical form.
//   - Input is bounded by MaxCommand, and no part of an overlong or unfinished command is ever
//     taken for a command.
//   - Users' text stays text: Result.Lines never holds a control character.
package mqsc
