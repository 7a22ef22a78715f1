package qmgr

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/troika-mq/troika/internal/mq"
)

// A seeker is a get or a consumer that looks for a message. Its methods run under the lock.
type seeker interface {
	// allowed says why it must give up, if it must.
	allowed() error
	// seek picks a message if it can.
	seek() searchResult
}

var errNoMessage = &mq.Error{Reason: mq.NoMsgAvailable}

// A deadline ends a wait. The zero deadline allows none.
type deadline struct {
	at    time.Time
	never bool
}

// findUnlocking returns nil once s has picked a message. It is called with the lock held, and gives it up
// while it waits.
func (h *Handle) findUnlocking(ctx context.Context, s seeker, until deadline) error {
	if err := h.searchUnlocking(ctx, s); !errors.Is(err, errNoMessage) {
		return err
	}
	var expiry <-chan time.Time
	if !until.never {
		left := time.Until(until.at)
		if left <= 0 {
			return errNoMessage
		}
		timer := time.NewTimer(left)
		defer timer.Stop()
		expiry = timer.C
	}
	w := &waiter{seeker: s, handle: h, wake: make(chan struct{}, 1)}
	if g, ok := s.(*get); ok {
		w.awaiting, w.id = g.awaiting, g.awaitedID()
	}
	h.q.waiters.join(w)
	defer h.q.waiters.leave(w)
	h.waiting = append(h.waiting, w)
	defer func() { h.waiting = slices.DeleteFunc(h.waiting, func(other *waiter) bool { return other == w }) }()
	return h.c.m.waiters.waitUnlocking(ctx, w, expiry)
}

// searchUnlocking is one whole look at the queue. It gives the lock up to read for the selector, and to sweep.
func (h *Handle) searchUnlocking(ctx context.Context, s seeker) error {
	m := h.c.m
	for {
		if err := s.allowed(); err != nil {
			return err
		}
		switch s.seek() {
		case found:
			return nil
		case nothing:
			return errNoMessage
		case mustSelect:
			if err := h.runSelectorUnlocking(); err != nil {
				return err
			}
		case mustSweep:
			m.unlock()
			m.sweeper.step()
			m.lock()
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
}

func (dp *dispatcher) waitUnlocking(ctx context.Context, w *waiter, expiry <-chan time.Time) error {
	for {
		var ended error
		dp.unlock()
		select {
		case <-w.wake:
		case <-dp.journal.Done():
		case <-expiry:
			ended = errNoMessage
		case <-ctx.Done():
			ended = ctx.Err()
		}
		dp.lock()
		if w.served && dp.stopped() == nil {
			return nil
		}
		// It may have been passed over while gets were inhibited, or have reading to do.
		w.searching = true
		err := w.handle.searchUnlocking(ctx, w.seeker)
		w.searching = false
		if !errors.Is(err, errNoMessage) {
			return err
		}
		if ended != nil {
			return ended
		}
	}
}

func (h *Handle) gettable(failIfQuiescing bool) error {
	switch err := h.valid(failIfQuiescing); {
	case err != nil:
		return err
	case !h.named().getAllowed:
		return mq.Errorf(mq.GetInhibited, "queue %q has GET(DISABLED)", h.Name())
	case !h.q.attrs.Load().getAllowed:
		return mq.Errorf(mq.GetInhibited, "queue %q has GET(DISABLED)", h.q.name)
	default:
		return nil
	}
}
