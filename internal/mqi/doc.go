// Package mqi is the client's end of the channel protocol, in the terms of the MQI: descriptors, option bits, reason
// codes and warnings. Package client and the agent of the C library are both built on it, so finding a queue manager,
// TLS, reconnection, balancing and the outcomes of calls exist only here.
//
// Every call that changes a queue ends in one of three ways. With no error it happened. With mq.CallInterrupted it may
// or may not have, and is never sent again. With any other error it did not happen. A warning is not an error, except
// for mq.TruncatedMsgFailed, after which the message is still on its queue.
//
// Option bits reach the queue manager as they are given, and it refuses those that it lacks. Settings come from
// Options.Process, and never from this process directly.
//
// Every type is safe for concurrent use. A context bounds one call and never closes the connection.
package mqi
