package qmgr

import (
	"context"
	"sync"
	"time"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

const (
	sweepInterval = 250 * time.Millisecond
	// sweepBatch bounds the messages that are retired or removed while the lock is held.
	sweepBatch = 1024
)

// sweeper is the state of the work that no application waits for: removing expired messages,
// moving poison ones, and storing the NOTRIGGER that follows a depth trigger.
type sweeper struct {
	sweeping       sync.Mutex // admits one step at a time; taken before the others
	work           chan struct{}
	retiring       fifo[retiree]
	setAside       map[*queue]map[store.Bookmark]struct{}
	withUnreported map[*queue]struct{}
	retryAt        time.Time
}

// A retiree is an expired or poison message that is held for the sweeper. It does not keep its
// queue from being cleared or deleted, so it may be gone when its turn comes.
type retiree struct {
	q       *queue
	message store.Bookmark
	poison  bool
	counted bool // in its queue's parked
	// rejected makes it poison whatever its backout count.
	rejected bool
}

func (m *QueueManager) retire(q *queue, ref store.Ref, poison bool) {
	m.store.Hold(ref)
	q.parked += oneIf(poison)
	m.retiring.push(retiree{q: q, message: m.store.Bookmark(ref), poison: poison, counted: poison})
	signal(m.work)
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func (m *QueueManager) sweepWhileActive() {
	ticker := time.NewTicker(sweepInterval)
	defer ticker.Stop()
	for {
		m.sweep()
		select {
		case <-m.done:
			return
		case <-ticker.C:
		case <-m.work:
		}
	}
}

// sweep returns when all that is due has been done and applied.
func (m *QueueManager) sweep() {
	_ = m.markClock() // fails only with the tenure
	m.sweepSessions()
	m.deleteOrphans()
	for more := true; more; {
		m.storeDisarmed()
		more = m.sweepStep()
	}
}

// sweepStep deals with one batch, and reports whether there was one.
func (m *QueueManager) sweepStep() bool {
	m.sweeping.Lock()
	defer m.sweeping.Unlock()
	m.lock()
	defer m.unlock()
	if m.stopped != nil {
		return false
	}
	m.windows.trimAll()
	m.retrySetAside()
	for now := m.now(); m.retiring.len() < sweepBatch; {
		ref, messages := m.store.Expired(now)
		if ref == 0 {
			break
		}
		m.retire(m.queueOf(messages), ref, false)
	}
	if m.retiring.len() == 0 {
		return false
	}
	for _, r := range m.removeUnreported() {
		if m.dispose(r); m.stopped != nil {
			return false
		}
	}
	m.self.catchUp()
	return true
}

// removeUnreported takes a batch of retirees, removes those that need no reading, and returns the rest.
func (m *QueueManager) removeUnreported() (rest []retiree) {
	var gone []taken
	for range min(m.retiring.len(), sweepBatch) {
		r := m.retiring.pop()
		ref := m.store.Locate(r.message)
		if r.counted || ref != 0 && m.store.Entry(ref).ExpiryReport {
			rest = append(rest, r)
		} else if ref != 0 && !r.q.sealed {
			gone = append(gone, m.take(r.q, ref, m.store.Entry(ref)))
		}
	}
	m.self.remove(store.CallID{}, gone)
	m.counters.expired += uint64(len(gone))
	return rest
}

// dispose reads a retiree, for which it gives the lock up, and reports its expiry or moves it.
func (m *QueueManager) dispose(r retiree) {
	var msg Message
	var err error
	if ref := m.store.Locate(r.message); ref != 0 {
		entry := m.store.Entry(ref)
		m.unlock()
		err = m.readFor(entry, 0, &msg, func(md *mq.Descriptor) bool {
			return r.poison || expiryReport.wantsData(md) || md.Format == header.FormatTransmission
		})
		_ = m.waitRoom(context.Background()) // fails only with the tenure
		m.lock()
	}
	r.q.parked -= oneIf(r.counted)
	if m.stopped != nil || r.q.emptying != nil || r.q.deleted {
		return
	}
	ref := m.store.Locate(r.message)
	if ref == 0 {
		return
	}
	entry := m.store.Entry(ref)
	switch t := m.take(r.q, ref, entry); {
	case err != nil && r.poison:
		_ = m.unreadable(r.q, entry.LSN, err) // which logs it
		m.putAside(t)
	case err != nil:
		m.warn("An expired message cannot be read from the log, so it goes without its report.", "queue", r.q.name, "cause", err)
		m.self.remove(store.CallID{}, []taken{t})
		m.counters.expired++
	case !r.poison || m.expired(&entry):
		m.expireWithReport(t, &msg)
	case r.rejected || m.poisoned(r.q, entry.Backouts):
		m.movePoison(t, &msg)
	default:
		m.putBack([]taken{t})
	}
}
