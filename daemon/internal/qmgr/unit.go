package qmgr

import (
	"cmp"
	"context"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/daemon/internal/uow"
	"github.com/troika-mq/troika/internal/mq"
)

// roomInUnit says why the connection's unit of work takes no further message, or returns nil.
func (c *Conn) roomInUnit() error {
	if c.unit.Size() == 0 {
		c.unit.Began = c.m.opts.Clock.Now()
	}
	return c.unit.Room(c.m.limits.Load().maxUncommitted)
}

// addToUnit adds reservations, of which any may be nil. It abandons the unit if the log has no room for it.
func (c *Conn) addToUnit(reservations ...*uow.Reservation) error {
	if err := c.unit.Put(reservations...); err != nil {
		return c.abandonUnit(err)
	}
	return nil
}

// abandonUnit backs the unit out. It refuses more work until the application has ended it too, so
// that the unit's second half cannot commit without its first.
func (c *Conn) abandonUnit(cause error) error {
	c.m.opts.Logger.Warn("A unit of work was backed out to free log space.",
		"application", c.identity.ApplName, "user", c.identity.UserID, "cause", cause)
	c.backout()
	c.unit.Abandoned = mq.Errorf(mq.BackedOut, "%v", cause)
	return c.unit.Abandoned
}

// Commit is MQCMIT. After mq.BackedOut or mq.SyncpointLimitReached the unit has been backed out.
func (c *Conn) Commit(ctx context.Context) error {
	call := c.nextCall()
	return c.endUnit(ctx, func() error { return c.commit(call) })
}

// Backout is MQBACK.
func (c *Conn) Backout(ctx context.Context) error {
	return c.endUnit(ctx, func() error {
		c.backout()
		return nil
	})
}

// endUnit runs end under the lock, and waits until what that has appended is applied.
func (c *Conn) endUnit(ctx context.Context, end func() error) error {
	c.calls.Lock()
	c.m.lock()
	if err := cmp.Or(c.usable(false), ctx.Err(), c.outsideBranch()); err != nil {
		c.m.unlock()
		c.calls.Unlock()
		return err
	}
	refusal := end()
	done := c.stream.CaughtUp()
	c.m.unlock()
	c.calls.Unlock()
	err := c.m.journal.Await(done)
	return cmp.Or(refusal, err)
}

func (c *Conn) commit(call store.CallID) error {
	u := c.unit
	if u.Abandoned != nil || u.FailedPut != nil {
		c.backout()
		return cmp.Or(u.Abandoned, mq.Errorf(mq.BackedOut, "a put in the unit of work failed: %v", u.FailedPut))
	}
	logged, err := u.Commit(call)
	if err != nil {
		c.backout()
		return err
	}
	if !logged && u.Size() > 0 {
		c.rememberVolatile(call, false, nil)
	}
	c.m.counters.commits += uint64(min(u.Size(), 1))
	c.detachUnit()
	return nil
}

func (c *Conn) backout() {
	c.m.counters.backouts += uint64(min(c.unit.Size(), 1))
	for state, before := range c.groups {
		*state = before
	}
	c.detachUnit().BackOut()
}

// detachUnit hands the connection's unit of work to the caller, and begins the next.
func (c *Conn) detachUnit() *uow.Unit {
	u := c.unit
	c.unit, c.groups = c.stream.Begin(), nil
	return u
}

// commitAlone removes messages outside the unit of work, together with the puts that they cause.
func (c *Conn) commitAlone(call store.CallID, gets []uow.Taken, puts ...*uow.Reservation) {
	logged := c.stream.Commit(call, gets, puts...)
	if !logged && len(gets) > 0 {
		c.rememberVolatile(call, false, nil)
	}
}

// EndUnitAsync is Commit or Backout without the wait. If it returns nil, a Confirm with this tag follows.
func (c *Conn) EndUnitAsync(ctx context.Context, tag uint64, commit bool) error {
	if err := c.reserveConfirm(ctx); err != nil {
		return err
	}
	c.calls.Lock()
	defer c.calls.Unlock()
	return c.confirmAfter(func() (Confirm, error) {
		if commit {
			return Confirm{Tag: tag, Err: c.commit(c.nextCall())}, nil
		}
		c.backout()
		return Confirm{Tag: tag}, nil
	})
}

// AwaitApplied returns once all that the connection has done is durable.
func (c *Conn) AwaitApplied() error {
	c.m.lock()
	done, err := c.stream.CaughtUp(), c.usable(false)
	c.m.unlock()
	if err != nil {
		return err
	}
	return c.m.journal.Await(done)
}

// Excuse has a backout of the open unit mark its messages as redelivered, and leave their backout counts.
func (c *Conn) Excuse() {
	c.m.lock()
	defer c.m.unlock()
	c.unit.Blameless = true
}

// Withhold has a backout of the open unit return its messages as they were, since no application has seen them.
func (c *Conn) Withhold() {
	c.m.lock()
	defer c.m.unlock()
	c.unit.Unseen = true
}

// Abandon is Backout for a caller that wants no answer.
func (c *Conn) Abandon() {
	c.m.lock()
	defer c.m.unlock()
	if c.usable(false) == nil {
		c.backout()
	}
}

// InUnit reports whether the connection has uncommitted puts or gets, or an XA branch that is not complete.
func (c *Conn) InUnit() bool {
	c.m.lock()
	defer c.m.unlock()
	return c.unit.Size() > 0 || len(c.branches) > 0
}
