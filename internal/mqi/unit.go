package mqi

import (
	"context"
	"sync/atomic"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// A unit is what the client knows of its unit of work. The server takes calls in the order of
// their sending, so a call belongs to the unit in which it was sent.
type unit struct {
	number uint64 // rises with each commit or backout that is sent
	state  unitState
	work   *work // nil until a call joins
}

// work is what a unit holds. A commit is sure to leave a record, and so to have an outcome after a
// failover, only if a message in it is persistent.
type work struct {
	persistent     atomic.Bool // it has a persistent message
	defaultedQueue *Queue      // it has a persistent message if this queue still has DEFPSIST(YES)
	mixed          bool        // it may have non-persistent messages
	puts           bool
	end            *call // its commit or backout, once that is sent

	requests, answered []*request // the requests that its puts have sent, and that its gets have answered
}

func (u *unit) join() *work {
	if u.work == nil {
		u.work = new(work)
	}
	return u.work
}

func (w *work) sent(p *sentPut) {
	w.mixed = w.mixed || p.Descriptor.Persistence != mq.Persistent
	if p.pipelined {
		w.accepted(p) // or else the commit fails
	}
	w.puts = true
}

func (w *work) accepted(p *sentPut) {
	if p.Descriptor.Persistence == mq.Persistent {
		w.persistent.Store(true)
	} else if p.byDefault && (w.defaultedQueue == nil || w.defaultedQueue.unopened()) {
		w.defaultedQueue = p.queue
	}
}

func (w *work) empty() bool { return !w.puts && !w.mixed }

// recorded reports whether a commit that takes effect leaves a record.
func (w *work) recorded() bool {
	return !w.mixed || w.persistent.Load() || w.defaultedQueue != nil && !w.defaultedQueue.volatile
}

type unitState uint8

const (
	unitEmpty unitState = iota
	unitOpen
	unitLost // its link failed, and the application has yet to call Commit or Backout
)

func errUnitLost() error {
	return failure(mq.BackedOut, "the connection was lost during the unit of work; call Backout and do the work again")
}

// joinable refuses work for a lost unit, which would otherwise commit as if it were the whole.
func (u *unit) joinable() error {
	if u.state == unitLost {
		return errUnitLost()
	}
	return nil
}

// Commit makes the puts and gets of the unit of work permanent. mq.BackedOut means that none of
// them is, and mq.CallInterrupted, where the outcome cannot be learned, that all or none are. In
// each case a new unit begins. An error that wraps only the context's leaves the unit open: call
// Commit again, or Backout.
//
// There is no need to wait for the confirms of the unit's PutAsync calls: if one was refused, the
// whole unit is backed out.
func (c *Conn) Commit(ctx context.Context) error {
	_, err := c.invoke(ctx, func(l *link, k *call) error {
		if err := c.finishGets(ctx, l); err != nil {
			return err
		}
		if err := c.branches.outsideBranch(); err != nil {
			return err
		}
		if c.unit.state == unitLost {
			c.unit = unit{number: c.unit.number}
			return failure(mq.BackedOut, "the connection was lost during the unit of work; do the work again")
		}
		k.effect = commit
		c.endUnit(l, k, wire.TypeCommit)
		return nil
	})
	return err
}

// finishGets ends the unit's waiting gets and reads their answers. Otherwise a commit could take
// effect on a message whose reply is lost.
func (c *Conn) finishGets(ctx context.Context, l *link) (err error) {
	if l.syncpointGets == 0 {
		return nil
	}
	c.committing++
	l.cancelWaits(func(get *call) bool { return get.effect == syncpointGet })
	l.out.FlushAsync()
	for l.syncpointGets > 0 && err == nil {
		err = c.waitUnlocked(ctx, &c.changed)
	}
	c.committing--
	c.changed.raise()
	if err == nil && (c.link != l || l.leaving != nil || c.unusable() != nil) {
		return errRetry
	}
	return err
}

// Backout undoes the puts and gets of the unit of work. After a put or get returns mq.BackedOut,
// the connection takes no more work in a unit until Backout or Commit is called.
//
// The context bounds only the wait for the queue manager's answer: the unit is backed out even if
// the context has ended already, or the connection is being made again.
func (c *Conn) Backout(ctx context.Context) error {
	c.mu.Lock()
	if err := c.branches.outsideBranch(); err != nil {
		c.mu.Unlock()
		return err
	}
	l, backedOut := c.link, c.unit.number
	if err := c.err; err != nil || l == nil { // the unit has gone with its link
		c.unit = unit{number: backedOut + 1}
		c.mu.Unlock()
		return err
	}
	k := &call{then: func(*call) {
		c.queues.backOut(backedOut)
	}}
	c.endUnit(l, k, wire.TypeBackout)
	// Unanswered, it still comes before any later commit, unless the link fails and does its work.
	if err := c.await(ctx, l, k, c.sendAndUnlock(l, k)); ReasonOf(err) != 0 {
		return err
	}
	return nil
}

// endUnit first ends the unit's waiting gets, which then wait again in the next unit. Otherwise
// nobody could tell on which side of the commit such a get took its message.
func (c *Conn) endUnit(l *link, k *call, t wire.Type) {
	l.cancelWaits(func(get *call) bool { return get.effect == syncpointGet })
	k.work = c.unit.join()
	k.work.end = k
	c.sendEmpty(l, k, t)
	c.unit = unit{number: c.unit.number + 1}
}

// lostCallOutcome returns the outcome of a call whose answer was lost with its link, or nil if the queue manager
// has to be asked.
func (u *unit) lostCallOutcome(k *call, cause error) error {
	switch {
	case k.effect == noEffect, k.effect == idempotent, k.effect == syncpointGet: // no commit follows an unanswered get
		return errRetry
	case k.effect == syncpointPut && k.unit == u.number:
		return errUnitLost()
	case k.effect.tracked():
		return nil
	default:
		return interrupted(cause)
	}
}
