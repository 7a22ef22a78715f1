// Package client connects Go applications to a Troika queue manager.
//
// [Connect] finds the active instance among the addresses that it is given, and follows it when
// another takes over. [Conn.Open] opens a queue. [Queue.Put] and [Queue.Get] move one message a
// call; [Queue.PutAsync] and [Queue.Consume] stream them. [Conn.OpenTopic] and [Conn.Subscribe]
// publish and subscribe.
//
// # Outcomes
//
// Every call that changes a queue ends in one of three ways:
//
//   - nil: it happened, and for a persistent message outside a unit of work it is on the disks of
//     a majority of the instances;
//   - [ErrCallInterrupted]: it may or may not have happened. The library never sends it again;
//   - any other error: it did not happen. [ErrBackedOut] says so of a whole unit of work.
//
// # Concurrency
//
// Every type is safe for concurrent use, and a waiting get holds up no other call. A connection
// has one unit of work, so goroutines that need units of their own need a [Conn.Session] each.
//
// # Contexts
//
// A context bounds one call and never closes the connection. If it ends before the call is sent,
// the error wraps the context's. If it ends while a put or a commit is under way, the error wraps
// both the context's and ErrCallInterrupted. A get whose context ends loses no message.
package client
