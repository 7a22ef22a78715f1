package qmgr

import "github.com/troika-mq/troika/internal/mq"

// Non-persistent messages share Options.MemoryLimit. So that queues which nobody reads cannot take
// it all, a queue takes another message only while it holds no more than its share:
//
//	share = weight × free × free ÷ limit
//
// With the square, n stalled queues leave about 1/n of what one leaves. A share in plain proportion
// would halve what is left with each of them. An empty queue is always within its share.
const (
	// queueWeight lets a queue that is alone take seven eighths of the memory.
	queueWeight = 56
	// subscriberWeight lets a subscription that is alone take half. It is lower because a subscriber
	// past its share can miss publications, where a put to a queue is only refused.
	subscriberWeight = 2
)

var errMemoryFull = mq.Errorf(mq.StorageNotAvailable,
	"the memory for non-persistent messages is full: get some, or put persistent ones to a permanent queue")

// roomInMemory decides whether a queue takes a non-persistent message that needs so many bytes.
func (m *QueueManager) roomInMemory(q *queue, bytes int64, weight float64) error {
	limit := m.opts.MemoryLimit
	free := limit - m.store.VolatileBytes() - m.reservedBytes
	held, share := q.messages.VolatileBytes()+q.reservedBytes, weight*float64(free)*float64(free)/float64(limit)
	switch {
	case float64(held) > share:
		return mq.Errorf(mq.StorageNotAvailable,
			"queue %q has used its share, %d of the %d bytes for non-persistent messages: get some, or put persistent ones",
			q.name, held, limit)
	case bytes > free:
		return errMemoryFull
	default:
		return nil
	}
}

// deadLettersPastShare reports whether the dead-letter queue holds more than a subscription may. With a
// queue's share, the copies that one stalled subscriber misses would leave the others almost nothing.
func (m *QueueManager) deadLettersPastShare() bool {
	q := m.queue(m.resolvedName(m.limits.Load().deadLetterQueue))
	return q != nil && m.roomInMemory(q, 0, subscriberWeight) != nil
}

// reserveMemory accounts for a non-persistent message on its way to the store. A negative amount ends that.
func (m *QueueManager) reserveMemory(q *queue, bytes int64) {
	m.reservedBytes += bytes
	q.reservedBytes += bytes
}
