// Package mca runs the channels between queue managers.
//
// Invariants:
//   - A sender logs a batch as in doubt before it asks the receiver to commit it, and a receiver
//     logs the batch's id in the record that commits its messages.
//   - A sender asks for the commit only of messages that the receiver says it has put. So a batch
//     arrives whole or not at all, and its id alone tells an administrator how to resolve it.
//   - A batch stays in doubt, its messages held, until the receiver's log has said what became of it.
//   - A receiver reports its last batch only after every earlier connection from that sender has
//     ended, and a record of its own has been committed since.
package mca
