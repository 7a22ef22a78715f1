package qmgr

import (
	"container/list"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/header"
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

// findUnlocking returns nil once s has picked a message, for which it waits until the deadline.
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

// searchUnlocking is one whole look at the queue, with any reading for the selector and sweeping that it needs.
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

// claimTime is how long those who are told of a message have to get it, before the next are told.
const claimTime = 20 * time.Millisecond

// A waiter is a get or consumer that waits for a message. Whoever makes one available searches on the waiters'
// behalf, longest waiting first. So a waiter is woken only when it has its message, or its selector has to read.
type waiter struct {
	seeker
	handle    *Handle
	id        store.Match // the one id that it waits for, or zero
	place     *list.Element
	wake      chan struct{}
	awaiting  bool // it only wants to be told of a message
	served    bool
	searching bool // its own goroutine is searching, so nobody may do that for it
}

// waitLists holds a queue's waiters by id, so that a reply costs the same however many wait for others.
// No list is empty.
type waitLists map[store.Match]*waitList

type waitList struct {
	list.List
	pass uint64 // the last in which it was served
}

// A dispatcher hands the messages that become available to those who wait for them.
type dispatcher struct {
	*core
	queues *queueTable

	arrived []store.Arrival
	pass    uint64
}

func (l waitLists) join(w *waiter) {
	if l[w.id] == nil {
		l[w.id] = new(waitList)
	}
	w.place = l[w.id].PushBack(w)
}

// leave does nothing for a waiter that has left.
func (l waitLists) leave(w *waiter) {
	if w.place == nil {
		return
	}
	waiting := l[w.id]
	waiting.Remove(w.place)
	if waiting.Len() == 0 {
		delete(l, w.id)
	}
	w.place = nil
}

// serve serves those who wait for an id before those who would take any message.
func (dp *dispatcher) serve() {
	for {
		dp.arrived = dp.store.TakeArrivals(dp.arrived)
		if len(dp.arrived) > 0 {
			dp.serveByID()
		} else if messages := dp.store.NextReady(); messages != nil {
			dp.serveList(dp.queues.byMessages[messages], store.Match{})
		} else {
			return
		}
	}
}

// serveByID serves each list once, however many of the messages have its id.
func (dp *dispatcher) serveByID() {
	dp.pass++
	for _, message := range dp.arrived {
		q := dp.queues.byMessages[message.Queue]
		if q == nil {
			continue
		}
		msgID, correlID := message.IDs.Parts()
		for _, id := range [...]store.Match{msgID, correlID} {
			if l := q.waiters[id]; l != nil && id != (store.Match{}) && l.pass != dp.pass {
				l.pass = dp.pass
				dp.serveList(q, id)
			}
		}
	}
}

// serveList serves those who wait for one id. It wakes at most one Await for each available message.
func (dp *dispatcher) serveList(q *queue, id store.Match) {
	if q == nil || q.waiters[id] == nil {
		return
	}
	woken := 0
	for e := q.waiters[id].Front(); e != nil && q.Messages.Available() > 0; {
		next := e.Next()
		switch w, _ := e.Value.(*waiter); {
		case w.awaiting && woken >= q.Messages.Available():
			dp.serveLater(q)
		case !w.searching && w.allowed() == nil:
			result := w.seek()
			w.served = result == found
			if w.served {
				q.waiters.leave(w)
				woken += oneIf(w.awaiting)
			}
			if result != nothing {
				signal(w.wake)
			}
		}
		e = next
	}
}

// serveLater serves the queue again after claimTime, in case a client was told of a message and never gets it.
func (dp *dispatcher) serveLater(q *queue) {
	if q.retryPending {
		return
	}
	q.retryPending = true
	time.AfterFunc(claimTime, func() {
		dp.lock()
		defer dp.unlock()
		q.retryPending = false
		if dp.stopped() == nil && !q.deleted {
			for id := range q.waiters {
				dp.serveList(q, id)
			}
		}
	})
}

// wakeWaiters makes the queue's waiters check whether they may go on.
func (q *queue) wakeWaiters() {
	for _, waiting := range q.waiters {
		for e := waiting.Front(); e != nil; e = e.Next() {
			w, _ := e.Value.(*waiter)
			signal(w.wake)
		}
	}
}

// wakeWaiters makes the handle's waiters check whether they may go on.
func (h *Handle) wakeWaiters() {
	for _, w := range h.waiting {
		signal(w.wake)
	}
}

// A searchResult is how a search under the lock ended.
type searchResult int

const (
	nothing searchResult = iota
	found
	mustSelect // the handle's selector has to be shown more messages
	mustSweep  // it met so many expired or poison messages that they must be swept first
)

// One run of a selector stops at whichever of these it reaches first.
const (
	selectMessages = 256
	selectBytes    = 1 << 20
)

// pick returns the first message that the query and the handle's selector want. It hands the sweeper
// the expired messages that it meets, and for a consumer the poison ones too.
func (h *Handle) pick(query store.Query, beyond *store.Cursor, consumer bool) (store.Ref, store.Entry, searchResult) {
	m := h.c.m
	query.SelectorCache = h.selected
	for range sweepBatch {
		ref, unread := h.q.Messages.Find(&query, beyond)
		if unread {
			return 0, store.Entry{}, mustSelect
		}
		if ref == 0 {
			return 0, store.Entry{}, nothing
		}
		entry := m.store.Entry(ref)
		expired := m.expiry.expired(&entry)
		if !expired && (!consumer || !h.q.poisoned(entry.Backouts)) {
			return ref, entry, found
		}
		m.sweeper.add(ref, sweepItem{q: h.q, poison: !expired})
	}
	return 0, store.Entry{}, mustSweep
}

// runSelectorUnlocking reads the next few messages, and records which of them the selector selects.
func (h *Handle) runSelectorUnlocking() error {
	type candidate struct {
		message  store.Bookmark
		entry    store.Entry
		selected bool
	}
	m := h.c.m
	var batch []candidate
	bytes := 0
	for _, ref := range h.selected.Unevaluated(selectMessages) {
		batch = append(batch, candidate{message: m.store.Bookmark(ref), entry: m.store.Entry(ref)})
		bytes += batch[len(batch)-1].entry.Length
		if bytes >= selectBytes {
			break
		}
	}
	m.unlock()
	var err error
	judged := 0
	for ; judged < len(batch); judged++ {
		batch[judged].selected, err = h.selects(batch[judged].entry)
		if err != nil {
			break
		}
	}
	m.lock()
	if err := h.usable(false); err != nil {
		return err
	}
	for _, c := range batch[:judged] {
		h.selected.Record(c.message, c.selected)
	}
	if err != nil && judged == 0 { // otherwise it may not be needed
		return m.unreadable(h.q, batch[0].entry.LSN, err)
	}
	return nil
}

// selects reads a message and applies the selector. Malformed properties count as none.
func (h *Handle) selects(entry store.Entry) (bool, error) {
	var msg Message
	length := 0
	if h.selector.NeedsProperties() {
		length = header.HeadersLength
	}
	if err := h.c.m.read(entry, length, &msg); errors.Is(err, ha.ErrNotKept) {
		return false, nil // somebody got it meanwhile
	} else if err != nil {
		return false, err
	}
	var properties header.Properties
	if length > 0 && header.MayHaveProperties(msg.Descriptor.Format) {
		properties, _ = header.PeekProperties(&msg.Descriptor, msg.Body)
	}
	return h.selector.Matches(&msg.Descriptor, properties), nil
}
