package qmgr

import (
	"context"
	"sync"
	"time"

	"github.com/troika-mq/troika/daemon/internal/fifo"
	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/daemon/internal/uow"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

const (
	sweepInterval = 250 * time.Millisecond
	// sweepBatch bounds the messages that are retired or removed while the lock is held.
	sweepBatch = 1024
)

// The sweeper removes expired messages and moves poison ones, which no application waits for.
type sweeper struct {
	*core
	queues   *queueTable
	windows  *deliveryWindows
	internal *reserver

	stepping       sync.Mutex // admits one step at a time; taken before the others
	queued         fifo.Queue[sweepItem]
	aside          map[*queue]map[store.Bookmark]struct{}
	withUnreported map[*queue]struct{}
	retryAt        time.Time
}

// A sweepItem is an expired or poison message that is held for the sweeper. It does not keep its
// queue from being cleared or deleted, so it may be gone when its turn comes.
type sweepItem struct {
	q       *queue
	message store.Bookmark
	poison  bool
	counted bool // in its queue's heldInDepth
	// rejected makes it poison whatever its backout count.
	rejected bool
}

// add holds a message for the next step.
func (sw *sweeper) add(ref store.Ref, item sweepItem) {
	sw.store.Hold(ref)
	item.message, item.counted = sw.store.Bookmark(ref), item.poison
	item.q.heldInDepth += oneIf(item.counted)
	sw.queued.Push(item)
	signal(sw.sweepDue)
}

// retrySoon follows a change of definitions, which may have given the messages that were set aside a place.
func (sw *sweeper) retrySoon() { sw.retryAt = time.Time{} }

func (m *QueueManager) sweepWhileActive() {
	ticker := time.NewTicker(sweepInterval)
	defer ticker.Stop()
	for {
		m.sweep()
		select {
		case <-m.journal.Done():
			return
		case <-ticker.C:
		case <-m.sweepDue:
		}
	}
}

// sweep returns when all that is due has been done and applied.
func (m *QueueManager) sweep() {
	_ = m.markClock() // fails only with the tenure
	m.sessions.sweep()
	m.topics.deleteOrphans()
	for more := true; more; {
		m.storeDisarmed()
		more = m.sweeper.step()
	}
}

// step deals with one batch, and reports whether there was one.
func (sw *sweeper) step() bool {
	sw.stepping.Lock()
	defer sw.stepping.Unlock()
	sw.lock()
	defer sw.unlock()
	if sw.stopped() != nil {
		return false
	}
	sw.windows.trimAll()
	sw.retrySetAside()
	for now := sw.expiry.now(); sw.queued.Len() < sweepBatch; {
		ref, messages := sw.store.Expired(now)
		if ref == 0 {
			break
		}
		sw.add(ref, sweepItem{q: sw.queues.of(messages)})
	}
	if sw.queued.Len() == 0 {
		return false
	}
	for _, r := range sw.removeExpired() {
		sw.disposeUnlocking(r)
		if sw.stopped() != nil {
			return false
		}
	}
	sw.stream.CatchUpUnlocking()
	return true
}

// removeExpired takes a batch of retirees, removes those that need no reading, and returns the rest.
func (sw *sweeper) removeExpired() (rest []sweepItem) {
	var gone []uow.Taken
	for range min(sw.queued.Len(), sweepBatch) {
		r := sw.queued.Pop()
		ref := sw.store.Locate(r.message)
		if r.counted || ref != 0 && sw.store.Entry(ref).ExpiryReport {
			rest = append(rest, r)
		} else if ref != 0 && !r.q.sealed {
			gone = append(gone, r.q.Take(ref))
		}
	}
	sw.stream.Commit(store.CallID{}, gone)
	sw.counters.expired += uint64(len(gone))
	return rest
}

// disposeUnlocking reads a sweepItem, for which it gives the lock up, and reports its expiry or moves it.
func (sw *sweeper) disposeUnlocking(r sweepItem) {
	var msg Message
	var err error
	if ref := sw.store.Locate(r.message); ref != 0 {
		entry := sw.store.Entry(ref)
		sw.unlock()
		err = sw.readFor(entry, 0, &msg, func(md *mq.Descriptor) bool {
			return r.poison || expiryReport.wantsData(md) || md.Format == header.FormatTransmission
		})
		_ = sw.journal.WaitRoom(context.Background()) // fails only with the tenure
		sw.lock()
	}
	r.q.heldInDepth -= oneIf(r.counted)
	if sw.stopped() != nil || r.q.emptying != nil || r.q.deleted {
		return
	}
	ref := sw.store.Locate(r.message)
	if ref == 0 {
		return
	}
	entry := sw.store.Entry(ref)
	switch t := r.q.Take(ref); {
	case err != nil && r.poison:
		_ = sw.unreadable(r.q, entry.LSN, err) // which logs it
		sw.setAside(r.q, t)
	case err != nil:
		sw.warn("An expired message cannot be read from the log, so it goes without its report.", "queue", r.q.name, "cause", err)
		sw.stream.Commit(store.CallID{}, []uow.Taken{t})
		sw.counters.expired++
	case !r.poison || sw.expiry.expired(&entry):
		sw.expireUnlocking(r.q, t, &msg)
	case r.rejected || r.q.poisoned(entry.Backouts):
		sw.movePoisonUnlocking(r.q, t, &msg)
	default:
		sw.stream.Release(t)
	}
}
