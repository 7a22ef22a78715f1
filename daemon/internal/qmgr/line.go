package qmgr

import (
	"container/list"
	"time"

	"github.com/troika-mq/troika/daemon/internal/store"
)

// claimTime is how long those who are told of a message have to get it, before the next are told.
const claimTime = 20 * time.Millisecond

// A waiter is a seeker in one of a queue's waitLists. Whoever makes a message available seeks on the waiters'
// behalf, longest waiting first, so only one that has its message, or has reading to do, is woken.
type waiter struct {
	seeker
	handle    *Handle
	id        store.Match // the one id that it waits for, or zero
	place     *list.Element
	wake      chan struct{}
	awaiting  bool // it only wants to be told of a message
	served    bool
	searching bool // for itself, so nobody else may
}

// waitLists holds a queue's waiters by id, so that a reply costs the same however many wait for others.
// No line is empty.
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

func (l *waitLists) join(w *waiter) {
	if *l == nil {
		*l = waitLists{}
	}
	if (*l)[w.id] == nil {
		(*l)[w.id] = new(waitList)
	}
	w.place = (*l)[w.id].PushBack(w)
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

// serveByID serves each line once, however many of the messages have its id.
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

// serveList ends no more Awaits than there are messages, since all the others' gets would be in vain.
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

// serveLater keeps a message from being stranded by a client that is told of it and does not get it.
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

// wakeWaiters does the same for the waiters of one handle.
func (h *Handle) wakeWaiters() {
	for _, w := range h.waiting {
		signal(w.wake)
	}
}
