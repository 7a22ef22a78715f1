package qmgr

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/mq"
)

// maxBuffered is how many bytes of persistent puts a unit keeps in memory before it stages them.
const maxBuffered = 512 << 10

// A unit is a unit of work. Its puts wait in memory and are then staged: hidden in the store, in
// the order in which they were put.
type unit struct {
	buffered      []parcel
	bufferedBytes int64
	staged        []ha.LSN
	volatiles     []store.Ref   // staged non-persistent puts
	stagedBytes   int64         // its share of QueueManager.stagedBytes
	destinations  []destination // one for each put
	gets          []taken
	groups        map[*groupState]groupState // as they were before the unit
	logged        bool                       // its commit needs a record, whatever it has staged
	began         time.Time                  // of its first put or get
	committed     bool
	excused       bool // a backout is not its messages' fault
	unseen        bool // no application has been given its messages

	abandoned error // the queue manager has backed it out, and the application has yet to end it
	failedPut error // an asynchronous put was refused
}

type destination struct {
	q    *queue
	lane uint8
}

func (u *unit) size() int { return len(u.destinations) + len(u.gets) }

func (c *Conn) roomInUnit() error {
	u := c.unit
	if u.abandoned != nil {
		return u.abandoned
	}
	count := u.size()
	if count == 0 {
		u.began = c.m.opts.Clock.Now()
	}
	if limit := c.m.limits.Load().maxUncommitted; count >= limit {
		return mq.Errorf(mq.SyncpointLimitReached, "the unit of work has %d messages: commit sooner or raise MAXUMSGS", limit)
	}
	if count >= c.m.maxRecord-store.ListOverhead {
		return errCommitTooLarge
	}
	return nil
}

var errCommitTooLarge = mq.Errorf(mq.SyncpointLimitReached, "the unit of work has more messages than one log record can list: commit sooner")

func (m *QueueManager) roomInLog(bytes int64) error {
	limit := m.log.UnitLimit()
	if m.stagedBytes+bytes <= limit {
		return nil
	}
	return fmt.Errorf("uncommitted work needs %d bytes of log and has %d: commit sooner, "+
		"or raise LogPrimaryFiles or LogSecondaryFiles in qm.ini", m.stagedBytes+bytes, limit)
}

// abandonUnit backs the unit out. It refuses more work until the application has ended it too, so
// that the unit's second half cannot commit without its first.
func (c *Conn) abandonUnit(cause error) error {
	c.m.opts.Logger.Warn("A unit of work was backed out to free log space.",
		"application", c.identity.ApplName, "user", c.identity.UserID, "cause", cause)
	c.backout()
	c.unit.abandoned = mq.Errorf(mq.BackedOut, "%v", cause)
	return c.unit.abandoned
}

// add takes parcels, of which any may be nil. It reports whether one has chunks.
func (u *unit) add(parcels ...*parcel) (chunked bool) {
	for _, p := range parcels {
		if p == nil {
			continue
		}
		u.destinations = append(u.destinations, destination{p.q, p.head.Lane})
		u.buffered = append(u.buffered, *p)
		if p.persistent {
			u.bufferedBytes += int64(len(p.record))
		}
		chunked = chunked || len(p.head.Chunks) > 0
	}
	return chunked
}

func (c *Conn) addToUnit(parcels ...*parcel) error {
	u := c.unit
	if chunked := u.add(parcels...); !chunked && u.bufferedBytes <= maxBuffered {
		return nil
	}
	if err := c.m.roomInLog(u.bufferedBytes); err != nil {
		return c.abandonUnit(err)
	}
	u.stagedBytes += u.bufferedBytes
	c.m.stagedBytes += u.bufferedBytes
	c.stage(u)
	return nil
}

func (c *Conn) stage(u *unit) {
	for _, p := range u.buffered {
		if p.persistent {
			u.staged = append(u.staged, c.append(p.record, nil))
			continue
		}
		q, head, record := p.q, p.head, p.record
		c.then(func() { u.volatiles = append(u.volatiles, c.m.addVolatile(q, head, record)) })
	}
	clear(u.buffered)
	u.buffered, u.bufferedBytes = u.buffered[:0], 0
}

// Commit is MQCMIT. After mq.BackedOut or mq.SyncpointLimitReached the unit has been backed out.
func (c *Conn) Commit(ctx context.Context) error {
	caller := c.nextCall()
	return c.endUnit(ctx, func() error { return c.commit(caller) })
}

// Backout is MQBACK.
func (c *Conn) Backout(ctx context.Context) error {
	return c.endUnit(ctx, func() error {
		c.backout()
		return nil
	})
}

func (c *Conn) endUnit(ctx context.Context, end func() error) error {
	c.calls.Lock()
	c.m.lock()
	if err := cmp.Or(c.usable(false), ctx.Err()); err != nil {
		c.m.unlock()
		c.calls.Unlock()
		return err
	}
	err := end()
	done := c.caughtUp()
	c.m.unlock()
	c.calls.Unlock()
	return cmp.Or(err, c.m.await(done))
}

func (c *Conn) commit(caller store.CallID) error {
	u := c.unit
	if u.abandoned != nil || u.failedPut != nil {
		c.backout()
		return cmp.Or(u.abandoned, mq.Errorf(mq.BackedOut, "a put in the unit of work failed: %v", u.failedPut))
	}
	if !c.finish(u, caller) {
		c.backout()
		return errCommitTooLarge
	}
	c.m.counters.commits += uint64(min(u.size(), 1))
	u.committed, c.unit = true, &unit{}
	return nil
}

// commitAlone commits a few gets and parcels as a unit of their own.
func (c *Conn) commitAlone(caller store.CallID, gets []taken, parcels ...*parcel) {
	u := &unit{gets: gets}
	u.add(parcels...)
	c.finish(u, caller) // so few always fit
}

// finish commits a unit, unless one record cannot list its messages.
func (c *Conn) finish(u *unit, caller store.CallID) bool {
	m := c.m
	c.stage(u)
	if remove := persistentLSNs(u.gets); len(u.staged)+len(remove) > 0 || u.logged {
		m.scratch = store.AppendCommit(m.scratch[:0], caller, u.staged, remove)
		if len(m.scratch) > m.maxRecord {
			return false
		}
		c.append(m.scratch, nil)
	} else if u.size() > 0 {
		c.rememberVolatile(caller, false, nil)
	}
	m.forget(u.gets)
	c.then(func() {
		m.store.Release(u.volatiles)
		for _, d := range u.destinations {
			m.arrive(d.q, d.lane)
		}
	})
	m.stagedBytes -= u.stagedBytes
	return true
}

func (c *Conn) backout() {
	m, u := c.m, c.unit
	m.counters.backouts += uint64(min(u.size(), 1))
	for _, p := range u.buffered {
		c.release(&p)
	}
	c.then(func() {
		for _, ref := range u.volatiles {
			m.store.RemoveVolatile(ref)
		}
	})
	for _, d := range u.destinations {
		d.q.incoming--
	}
	for state, before := range u.groups {
		*state = before
	}
	c.discard(u.staged)
	switch {
	case u.unseen:
		m.putBack(u.gets)
	case u.excused:
		c.markRedelivered(u.gets)
	default:
		c.giveBack(u.gets)
	}
	m.stagedBytes -= u.stagedBytes
	c.unit = &unit{}
}

func (c *Conn) discard(staged []ha.LSN) {
	for part := range slices.Chunk(staged, c.m.lsnsPerRecord()) {
		c.append(store.AppendDiscard(nil, part), nil)
	}
}

// lsnsPerRecord is how many LSNs are sure to fit in a commit or discard record.
func (m *QueueManager) lsnsPerRecord() int {
	return (m.maxRecord - store.ListOverhead) / binary.MaxVarintLen64
}
