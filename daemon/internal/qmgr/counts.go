package qmgr

import (
	"sync/atomic"
	"time"

	"github.com/troika-mq/troika/ha"
)

// Counts are what a tenure has done, for applications and channels alike. Commits and Backouts leave
// out units that were empty.
type Counts struct {
	Connects, Opens                       uint64
	PersistentPuts, OtherPuts, FailedPuts uint64
	Gets, FailedGets, Expired             uint64
	Commits, Backouts                     uint64
}

// counters are under the lock, but for those of calls that end without it.
type counters struct {
	connects, opens, expired, commits, backouts       uint64
	persistentPuts, otherPuts, failedPuts, failedGets atomic.Uint64
}

func (c *counters) put(p *put, refusal error) {
	switch {
	case refusal != nil:
		c.failedPuts.Add(1)
	case p.persistent():
		c.persistentPuts.Add(1)
	default:
		c.otherPuts.Add(1)
	}
}

// Counts returns the tenure's counts so far.
func (m *QueueManager) Counts() Counts {
	m.lock()
	defer m.unlock()
	c := &m.counters
	return Counts{
		Connects: c.connects, Opens: c.opens,
		PersistentPuts: c.persistentPuts.Load(), OtherPuts: c.otherPuts.Load(), FailedPuts: c.failedPuts.Load(),
		Gets: m.journal.Removed() - c.expired, FailedGets: c.failedGets.Load(), Expired: c.expired, Commits: c.commits, Backouts: c.backouts,
	}
}

// A putTime is that of one persistent message. The index has no room for them all.
type putTime struct {
	lsn  ha.LSN
	time time.Time
}

// OldestAge returns the time since the put of the available message that came first to a local queue,
// or zero if there is none. It is unknown if that needs a read of the log, and mayRead is false.
func (m *QueueManager) OldestAge(queue string, mayRead bool) (age time.Duration, known bool) {
	m.lock()
	defer m.unlock()
	q := m.queues.local(queue)
	if m.stopped() != nil || q == nil {
		return 0, false
	}
	ref := q.Messages.Oldest()
	if ref == 0 {
		return 0, true
	}
	oldest := q.oldest
	if entry := m.store.Entry(ref); entry.LSN == 0 || entry.LSN != oldest.lsn {
		if entry.LSN != 0 && !mayRead {
			return 0, false
		}
		var msg Message
		m.unlock()
		err := m.read(entry, 0, &msg)
		m.lock()
		if err != nil { // most likely it has just been got
			return 0, false
		}
		oldest = putTime{entry.LSN, msg.Descriptor.PutTime}
		q.oldest = oldest
	}
	if oldest.time.IsZero() { // it was put without context
		return 0, false
	}
	return max(m.opts.Clock.Now().Sub(oldest.time), 0), true
}
