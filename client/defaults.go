package client

import "github.com/troika-mq/troika/internal/mq"

// maxVolatileNames bounds a volatileNames. Forgetting a name costs its next Put1 one record in the log.
const maxVolatileNames = 4096

// volatileNames holds the queues whose default was not to be persistent at their last Put1. For any
// other queue, the client presumes that a Put1 leaves a record, and the server sees that it does.
type volatileNames map[queueName]struct{}

type queueName struct{ queue, queueManager string }

func (n volatileNames) has(q *Queue) bool {
	_, found := n[queueName{q.name, q.options.QueueManager}]
	return found
}

// learn notes the persistence that a Put1 got by default.
func (n *volatileNames) learn(q *Queue, persistence int32) {
	name := queueName{q.name, q.options.QueueManager}
	if persistence != mq.NotPersistent {
		delete(*n, name)
		return
	}
	if *n == nil || len(*n) >= maxVolatileNames {
		*n = volatileNames{}
	}
	(*n)[name] = struct{}{}
}
