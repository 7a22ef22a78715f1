package qmgr

import (
	"cmp"
	"context"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/daemon/internal/uow"
	"github.com/troika-mq/troika/internal/mq"
)

// This file has the ways of pacing and settling a Consumer that go beyond Ack and Nack.

// maxDeclined bounds the messages that one consumer passes over.
const maxDeclined = 10_000

// pacing is what NextUpTo and Decline add to a Consumer.
type pacing struct {
	most     int // in one batch; zero for no bound of the caller's
	noWait   bool
	declined map[store.Bookmark]struct{}
}

// NextUpTo is Next for at most so many messages. Without wait it returns mq.NoMsgAvailable if there
// is none, counting the connection's own asynchronous puts.
func (k *Consumer) NextUpTo(ctx context.Context, buf []Delivery, most int, wait bool) ([]Delivery, error) {
	k.most, k.noWait = most, !wait
	if wait {
		return k.Next(ctx, buf)
	}
	c := k.h.c
	c.m.lock()
	c.stream.CatchUpUnlocking()
	full := len(k.unsettled) >= k.req.Window
	c.m.unlock()
	if full {
		return buf, errNoMessage
	}
	buf, err := k.Next(ctx, buf)
	if err != nil {
		err = c.m.unlessDeposed(err)
	}
	return buf, err
}

// AwaitSettled returns once no delivery is unsettled. It takes the place of a call of Next.
func (k *Consumer) AwaitSettled(ctx context.Context) error {
	m := k.h.c.m
	for {
		m.lock()
		left, err := len(k.unsettled), cmp.Or(k.usable(), ctx.Err())
		m.unlock()
		if left == 0 || err != nil {
			return err
		}
		select {
		case <-k.room:
		case <-m.journal.Done():
		case <-ctx.Done():
		}
	}
}

// skip returns the consumer's store.Query.Skip.
func (k *Consumer) skip() func(store.Ref) bool {
	m := k.h.c.m
	aside := m.sweeper.skipSetAside(k.h.q)
	if len(k.declined) == 0 {
		return aside
	}
	return func(ref store.Ref) bool {
		_, declined := k.declined[m.store.Bookmark(ref)]
		return declined || aside != nil && aside(ref)
	}
}

// settleWith takes deliveries out of the window and hands them to do, under the lock.
func (k *Consumer) settleWith(tags []uint64, do func([]uow.Taken) error) error {
	k.h.c.m.lock()
	defer k.h.c.m.unlock()
	messages, err := k.settle(tags)
	if err != nil {
		return err
	}
	err = do(messages)
	for _, tag := range tags {
		delete(k.reportable, tag)
	}
	return err
}

// Release returns delivered messages with their backout counts as they were.
func (k *Consumer) Release(tags ...uint64) error {
	return k.settleWith(tags, func(messages []uow.Taken) error {
		k.h.c.stream.Release(messages...)
		return nil
	})
}

// IsOldest reports whether every delivery before this one is settled.
func (k *Consumer) IsOldest(tag uint64) bool {
	k.h.c.m.lock()
	defer k.h.c.m.unlock()
	for ; k.settledTo+1 < tag; k.settledTo++ {
		if _, ok := k.unsettled[k.settledTo+1]; ok {
			return false
		}
	}
	return true
}

// Decline returns delivered messages for other consumers only, as Nack does if failed is set and else
// as Release does. Past maxDeclined it is Reject.
func (k *Consumer) Decline(failed bool, tags ...uint64) error {
	return k.settleWith(tags, func(messages []uow.Taken) error {
		m := k.h.c.m
		if k.declined == nil {
			k.declined = map[store.Bookmark]struct{}{}
		}
		if len(k.declined) >= maxDeclined {
			for message := range k.declined {
				if m.store.Locate(message) == 0 {
					delete(k.declined, message)
				}
			}
		}
		if len(k.declined) >= maxDeclined {
			k.reject(messages)
			return nil
		}
		for _, t := range messages {
			k.declined[m.store.Bookmark(t.Ref)] = struct{}{}
		}
		if failed {
			k.backOut(messages)
		} else {
			k.h.c.stream.Release(messages...)
		}
		return nil
	})
}

// Reject has delivered messages moved at once, as if they had reached BOTHRESH.
func (k *Consumer) Reject(tags ...uint64) error {
	return k.settleWith(tags, func(messages []uow.Taken) error {
		k.reject(messages)
		return nil
	})
}

func (k *Consumer) reject(messages []uow.Taken) {
	m := k.h.c.m
	k.failed = true
	k.h.c.stream.BackOut(messages...)
	for _, t := range messages {
		if k.h.q.name == m.queues.deadLetterName() { // it could only come back
			m.sweeper.setAside(k.h.q, k.h.q.Take(t.Ref))
			continue
		}
		m.sweeper.add(t.Ref, sweepItem{q: k.h.q, poison: true, rejected: true})
	}
}

// AckInUnit makes delivered messages a part of the connection's unit of work, as if they had been got
// under syncpoint. If the unit has no room they go back, and its commit is a backout.
func (k *Consumer) AckInUnit(tags ...uint64) error {
	c := k.h.c
	for _, tag := range tags {
		err := k.settleWith([]uint64{tag}, func(messages []uow.Taken) error {
			t := messages[0]
			var report *uow.Reservation
			if msg := k.reportable[tag]; msg != nil {
				report = c.reserver.reportUnlocking(deliveryReport, msg)
				if c.m.stopped() != nil {
					return c.m.stopped()
				}
			}
			if err := cmp.Or(c.usable(false), c.roomInUnit()); err != nil {
				c.stream.Cancel(report)
				c.stream.MarkRedelivered(t)
				c.unit.FailedPut = cmp.Or(c.unit.FailedPut, err)
				return nil
			}
			c.unit.Get(t)
			c.unit.NeedsRecord = c.unit.NeedsRecord || c.session != nil && t.Persistent // as for a get
			k.failed, k.acceptedIn = false, c.unit
			_ = c.addToUnit(report) // the commit reports an abandoned unit
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Temporary reports whether the handle's queue takes only messages that are not persistent.
func (h *Handle) Temporary() bool { return h.q != nil && h.q.Messages.Temporary() }

// persists reports whether a put with this descriptor would be persistent.
func (h *Handle) persists(md *mq.Descriptor) bool {
	return md.Persistence == mq.Persistent || md.Persistence == mq.PersistenceAsQueue && h.DefaultPersistence() == mq.Persistent
}
