package mqi

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"time"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// maxEnded bounds the ended branches that a connection remembers, since another may have completed them.
const maxEnded = 1024

// A branchSet is what a connection knows of the XA branches that it has worked on, until it asks to prepare or
// complete them. The server rolls such a branch back when its link fails, or its instance does.
type branchSet struct {
	byXID   map[mq.XID]*branch
	current *branch // the one that the unit of work belongs to
}

type branch struct {
	xid       mq.XID
	fresh     bool // its first start has not been answered
	suspended bool
	lost      bool   // its link failed before its work was ended
	unit      uint64 // the last in which it had work
}

func (b *branch) errLost() error {
	return mq.XAErrorf(mq.XACommFailure, "branch %s has been rolled back, since the connection was lost", b.xid)
}

// lose follows the failure of a link.
func (s *branchSet) lose(u *unit) {
	for _, b := range s.byXID {
		b.lost = b.lost || b.suspended
	}
	switch b := s.current; {
	case b == nil:
	case b.fresh && u.state == unitEmpty: // It is started again.
		s.current = nil
	default:
		s.current = s.add(b.xid)
		s.current.lost = true
		u.state = unitLost // The new link would take its work for a local unit's.
	}
}

func (s *branchSet) add(xid mq.XID) *branch {
	if s.byXID == nil {
		s.byXID = map[mq.XID]*branch{}
	}
	if len(s.byXID) >= maxEnded {
		maps.DeleteFunc(s.byXID, func(_ mq.XID, b *branch) bool { return !b.suspended })
	}
	s.byXID[xid] = &branch{xid: xid}
	return s.byXID[xid]
}

// outsideBranch says why the connection cannot end its unit of work itself, or returns nil.
func (s *branchSet) outsideBranch() error {
	if s.current == nil {
		return nil
	}
	return failure(mq.EnvironmentError, "the unit of work is an XA branch's, which only XA calls can commit or back out")
}

// InBranch reports whether the connection is between the start and the end of its work on a branch.
func (c *Conn) InBranch() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.branches.current != nil
}

// XAStart is xa_start. A new branch is rolled back unless it is prepared within the timeout, if that is not zero.
//
// The error of every XA call is an *mq.XAError. mq.XAUnavailable means that the outcome is unknown. From its first XA
// call on, a connection and its sessions never move or reconnect to another queue manager.
func (c *Conn) XAStart(ctx context.Context, xid mq.XID, flags mq.XAFlags, timeout time.Duration) error {
	request := wire.XARequest{Type: wire.TypeXAStart, XA: wire.XA{Flags: flags}, XID: xid}
	if timeout < 0 {
		return mq.XAErrorf(mq.XAInvalid, "the timeout is negative")
	}
	request.Timeout = int32(min(math.Ceil(timeout.Seconds()), math.MaxInt32))
	sent := false
	return c.invokeXA(ctx, &request, func(l *link, k *call) error {
		s, fresh := &c.branches, flags&(mq.XAJoin|mq.XAResume) == 0
		if err := c.finishGets(ctx, l); err != nil {
			return err
		}
		known := s.byXID[xid]
		switch {
		case sent && known != nil && known == s.current: // Its answer was lost.
			c.dissociate(known)
			return known.errLost()
		case s.current != nil:
			return mq.XAErrorf(mq.XAProtocol, "the connection is working on branch %s", s.current.xid)
		case c.unit.state != unitEmpty:
			return mq.XAErrorf(mq.XAOutside, "the connection has a unit of work of its own: commit it or back it out first")
		case known != nil && known.lost && !fresh:
			known.suspended = false
			return known.errLost()
		}
		sent, s.current, c.unit = true, &branch{xid: xid, fresh: fresh}, unit{number: c.unit.number + 1}
		k.then = func(k *call) {
			switch {
			case k.err == nil:
				s.current = s.add(xid)
			case errors.Is(k.err, errRetry):
			default:
				s.current = nil
				k.err = takeForRolledBack(k.err, known)
			}
		}
		return nil
	})
}

// dissociate ends the connection's work on a branch, and begins the next unit.
func (c *Conn) dissociate(b *branch) {
	if b.suspended = false; c.branches.current == b {
		b.unit, c.branches.current, c.unit = c.unit.number, nil, unit{number: c.unit.number + 1}
	}
}

// takeForRolledBack explains an unknown XID, if nothing but a rollback can have ended its branch b.
func takeForRolledBack(err error, b *branch) error {
	if b != nil && errors.Is(err, mq.XAUnknownXID) {
		return b.errLost()
	}
	return err
}

// XAEnd is xa_end.
func (c *Conn) XAEnd(ctx context.Context, xid mq.XID, flags mq.XAFlags) error {
	request := wire.XARequest{Type: wire.TypeXAEnd, XA: wire.XA{Flags: flags}, XID: xid}
	return c.invokeXA(ctx, &request, func(l *link, k *call) error {
		if err := c.finishGets(ctx, l); err != nil {
			return err
		}
		b := c.branches.byXID[xid]
		if b != nil && b.lost {
			c.dissociate(b)
			return b.errLost()
		}
		k.then = func(k *call) {
			code := mq.XACodeOf(k.err)
			if b != nil && (code == mq.XAOK || code == mq.XANoMigrate || code.RolledBack()) {
				c.dissociate(b)
				b.suspended = flags&mq.XASuspend != 0 && !code.RolledBack()
			}
		}
		return nil
	})
}

// XAComplete is xa_prepare, xa_commit, xa_rollback or xa_forget, as t says. It returns the true outcome of a call
// that the loss of the link cuts off.
func (c *Conn) XAComplete(ctx context.Context, t wire.Type, xid mq.XID, flags mq.XAFlags) error {
	request := wire.XARequest{Type: t, XA: wire.XA{Flags: flags}, XID: xid}
	rollback := t == wire.TypeXARollback
	firstPhase := rollback || t == wire.TypeXAPrepare || t == wire.TypeXACommit && flags&mq.XAOnePhase != 0
	return c.invokeXA(ctx, &request, func(_ *link, k *call) error {
		k.effect = xaCompletion
		b := c.branches.byXID[xid]
		switch {
		case b == nil || !firstPhase:
			return nil
		case b == c.branches.current || b.suspended:
			return mq.XAErrorf(mq.XAProtocol, "the connection has not ended its work on branch %s", xid)
		case b.lost: // The server may have had its end after all, but the application has been told otherwise.
			request.Type, request.Flags = wire.TypeXARollback, 0
		}
		k.then = func(k *call) {
			if errors.Is(k.err, errRetry) || errors.Is(k.err, mq.XAProtocol) || errors.Is(k.err, mq.XAInvalid) {
				return
			}
			delete(c.branches.byXID, xid)
			k.err = takeForRolledBack(k.err, b)
			switch undone := k.err == nil && request.Type == wire.TypeXARollback || mq.XACodeOf(k.err).RolledBack(); {
			case undone && rollback:
				c.queues.backOut(b.unit)
				k.err = nil
			case undone:
				c.queues.backOut(b.unit)
				k.err = cmp.Or(k.err, b.errLost())
			}
		}
		return nil
	})
}

// XARecover returns all the prepared and heuristically completed branches of the connection's user.
func (c *Conn) XARecover(ctx context.Context) (all []mq.XID, err error) {
	request := wire.XARequest{Type: wire.TypeXARecover, Count: wire.RecoverBatch}
	var scanned *link
	for {
		var last *call
		err := c.invokeXA(ctx, &request, func(l *link, k *call) error {
			if request.Flags = 0; l != scanned {
				all, scanned, request.Flags = nil, l, mq.XAStartScan
			}
			last = k
			return nil
		})
		if err != nil {
			return nil, err
		}
		var batch wire.XIDs
		in := last.decoder()
		if batch.Code(&in); in.Err() != nil {
			return nil, mq.XAErrorf(mq.XAUnavailable, "%v", in.Err())
		}
		if all = append(all, batch...); len(batch) < wire.RecoverBatch {
			return all, nil
		}
	}
}

// invokeXA makes a call. With mu held, prepare sets it up or says why it is not to be sent.
func (c *Conn) invokeXA(ctx context.Context, request *wire.XARequest, prepare func(*link, *call) error) error {
	if err := request.XID.Check(); err != nil && request.Type != wire.TypeXARecover {
		return err
	}
	c.sessions.usesXA.Store(true)
	_, err := c.invoke(ctx, func(l *link, k *call) error {
		if l.features&wire.FeatureXA == 0 {
			// While this instance is the active one, no branch can be completed. But one may be waiting.
			code := cmp.Or(when(request.Type == wire.TypeXAStart, mq.XAResourceError), mq.XAUnavailable)
			return mq.XAErrorf(code, "%s runs a release that has no XA: upgrade it", l.address)
		}
		if err := prepare(l, k); err != nil {
			return err
		}
		request.Code(c.begin(l, k, request.Type))
		l.out.End(nil)
		return nil
	})
	if err != nil && !errors.As(err, new(*mq.XAError)) {
		return mq.XAErrorf(mq.XAUnavailable, "%v", err)
	}
	return err
}

// xaAnswered ends an XA call with its reply.
func (c *Conn) xaAnswered(l *link, k *call, f *wire.Frame, in *wire.Codec) error {
	var reply wire.XA
	if reply.Code(in); in.Err() != nil {
		return in.Err()
	}
	var err error
	if f.Type == wire.TypeXARecover.Reply() && reply.Result >= 0 {
		k.reply, k.order = f.Keep(in.Bytes()), f.Order
	} else if reply.Result != mq.XAOK {
		err = &mq.XAError{Code: reply.Result, Detail: k.detail}
	}
	c.finish(l, k, err)
	return nil
}
