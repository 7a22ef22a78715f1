package uow

import (
	"fmt"

	"github.com/troika-mq/troika/internal/mq"
)

// Non-persistent messages share one limit of memory. So that queues which nobody reads cannot take
// it all, a queue takes another message only while it holds no more than its share:
//
//	share = weight × free × free ÷ limit
//
// With the square, n stalled queues leave about 1/n of what one leaves. A share in plain proportion
// would halve what is left with each of them. An empty queue is always within its share.
const (
	// QueueWeight lets a queue that is alone take seven eighths of the memory.
	QueueWeight = 56
	// SubscriberWeight lets a subscription that is alone take half. It is lower because a subscriber
	// past its share can miss publications, where a put to a queue is only refused.
	SubscriberWeight = 2
)

// These errors are shortages that no single queue is to blame for.
var (
	ErrMemoryFull = mq.Errorf(mq.StorageNotAvailable,
		"the memory for non-persistent messages is full: get some, or put persistent ones to a permanent queue")
	ErrDiskFull = mq.Errorf(mq.QSpaceNotAvailable, "the log's disk is nearly full: free some space or get some messages")
)

// A Quota accounts for the log space of uncommitted work and the memory of non-persistent messages.
type Quota struct {
	journal     *Journal
	memoryLimit int64
	claimed     int64 // the sum of all Claims
	reserved    int64 // the memory of non-persistent messages on their way to the store
}

// A Claim is the log space that one unit or call holds. The zero Claim holds none.
type Claim struct{ bytes int64 }

// NewQuota returns a quota of which nothing is used.
func NewQuota(j *Journal, memoryLimit int64) *Quota {
	return &Quota{journal: j, memoryLimit: memoryLimit}
}

// Used returns the bytes of log that are claimed, and of memory that non-persistent messages take or have reserved.
func (q *Quota) Used() (log, memory int64) {
	return q.claimed, q.journal.store.VolatileBytes() + q.reserved
}

// RoomInLog says why so many more bytes cannot be claimed, or returns nil.
func (q *Quota) RoomInLog(bytes int64) error {
	if limit := q.journal.log.UnitLimit(); q.claimed+bytes > limit {
		return fmt.Errorf("uncommitted work needs %d bytes of log and has %d: commit sooner, "+
			"or raise LogPrimaryFiles or LogSecondaryFiles in qm.ini", q.claimed+bytes, limit)
	}
	return nil
}

// SetClaim makes a claim hold so many bytes, whether or not there is room. Zero gives it up.
func (q *Quota) SetClaim(c *Claim, bytes int64) {
	q.claimed += bytes - c.bytes
	c.bytes = bytes
}

// RoomInMemory says why a queue takes no non-persistent message that needs so many bytes, or returns nil.
func (q *Quota) RoomInMemory(queue *Queue, bytes int64, weight float64) error {
	return q.roomBeside(queue, queue.memory(), bytes, weight)
}

// RoomForSubscriber says why a subscription's queue takes no further copy in memory, or returns nil. A subscriber
// cannot read what is not yet committed, so that does not count against it: too much of it is ErrMemoryFull.
func (q *Quota) RoomForSubscriber(queue *Queue) error {
	if err := q.roomBeside(queue, queue.memory()-queue.inUnits, 0, SubscriberWeight); err != nil {
		return err
	}
	if q.RoomInMemory(queue, 0, QueueWeight) != nil {
		return ErrMemoryFull
	}
	return nil
}

func (q *Quota) roomBeside(queue *Queue, held, bytes int64, weight float64) error {
	_, used := q.Used()
	free := q.memoryLimit - used
	switch share := weight * float64(free) * float64(free) / float64(q.memoryLimit); {
	case float64(held) > share:
		return mq.Errorf(mq.StorageNotAvailable,
			"queue %q has used its share, %d of the %d bytes for non-persistent messages: get some, or put persistent ones",
			queue.Messages.Name(), held, q.memoryLimit)
	case bytes > free:
		return ErrMemoryFull
	default:
		return nil
	}
}

// reserveMemory accounts for a non-persistent message on its way to the store. A negative amount ends that.
func (q *Quota) reserveMemory(queue *Queue, bytes int64) {
	q.reserved += bytes
	queue.reserved += bytes
}
