package uow

import (
	"fmt"

	"github.com/troika-mq/troika/daemon/internal/budget"
	"github.com/troika-mq/troika/internal/mq"
)

// The non-persistent messages of ordinary queues share one limit of memory, and those of subscribers' queues another,
// so that no unread queue can make a subscriber miss publications. So that queues which nobody reads cannot take
// all of theirs, a queue takes another message only while it holds no more than its share:
//
//	share = weight × free × free ÷ limit
//
// With the square, n stalled queues leave about 1/n of what one leaves. A share in plain proportion
// would halve what is left with each of them. An empty queue is always within its share.
const (
	// QueueWeight lets a queue that is alone take seven eighths of the memory.
	QueueWeight = 56
	// SubscriberWeight lets a subscription that is alone take two thirds. It is lower because a subscriber
	// past its share can miss publications, where a put to a queue is only refused.
	SubscriberWeight = 6
	// MissedCopiesWeight lets the copies that subscribers miss fill half, on the dead-letter queue.
	MissedCopiesWeight = 2
	// unitsInMemory is how many more units like the one that asks must fit in the memory for units.
	unitsInMemory = 32
)

// These errors are shortages that no single queue is to blame for.
var (
	ErrMemoryFull = mq.Errorf(mq.StorageNotAvailable,
		"the memory for non-persistent messages is full: get some, or put persistent ones to a permanent queue")
	ErrDiskFull = mq.Errorf(mq.QSpaceNotAvailable, "the log's disk is nearly full: free some space or get some messages")
)

// A Quota accounts for the log space of uncommitted work and the memory of non-persistent messages.
type Quota struct {
	journal  *Journal
	limits   budget.Limits
	claimed  int64 // the sum of all Claims
	buffered int64 // the memory of the persistent puts that units have not staged
	// reserved is the memory of non-persistent messages on their way to the store, and reservedCopies its part that
	// is for subscribers' queues.
	reserved, reservedCopies int64
}

// A Claim is the log space that one unit or call holds. The zero Claim holds none.
type Claim struct{ bytes int64 }

// NewQuota returns a quota of which nothing is used.
func NewQuota(j *Journal, limits budget.Limits) *Quota {
	return &Quota{journal: j, limits: limits}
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
	weight := float64(QueueWeight)
	if queue.Messages.Subscribers() {
		weight = SubscriberWeight
	}
	if err := q.roomBeside(queue, queue.memory()-queue.inUnits, 0, weight); err != nil {
		return err
	}
	if q.RoomInMemory(queue, 0, QueueWeight) != nil {
		return ErrMemoryFull
	}
	return nil
}

func (q *Quota) roomBeside(queue *Queue, held, bytes int64, weight float64) error {
	limit, free := q.memoryFor(queue)
	switch share := weight * float64(free) * float64(free) / float64(limit); {
	case float64(held) > share:
		return mq.Errorf(mq.StorageNotAvailable,
			"queue %q has used its share, %d of the %d bytes for non-persistent messages: get some, or put persistent ones",
			queue.Messages.Name(), held, limit)
	case bytes > free:
		return ErrMemoryFull
	default:
		return nil
	}
}

// memoryFor returns the size of the part of the budget that a queue draws on, and how much of that is free.
func (q *Quota) memoryFor(queue *Queue) (limit, free int64) {
	_, all := q.Used()
	copies := q.journal.store.SubscriberBytes() + q.reservedCopies
	if queue.Messages.Subscribers() {
		return q.limits.Subscriptions, q.limits.Subscriptions - copies
	}
	return q.limits.Queues, q.limits.Queues - (all - copies)
}

// unitShare returns how many bytes of persistent puts a unit may keep in memory now.
func (q *Quota) unitShare() int64 { return min(MaxBuffered, (q.limits.Units-q.buffered)/unitsInMemory) }

// reserveMemory accounts for a non-persistent message on its way to the store. A negative amount ends that.
func (q *Quota) reserveMemory(queue *Queue, bytes int64) {
	q.reserved += bytes
	queue.reserved += bytes
	if queue.Messages.Subscribers() {
		q.reservedCopies += bytes
	}
}
