package qmgr

import (
	"container/list"
	"time"

	"github.com/troika-mq/troika/daemon/internal/store"
)

// claimTime is how long those who are told of a message have to get it, before the next are told.
const claimTime = 20 * time.Millisecond

// A waiter is a seeker in one of a queue's lines. Whoever makes a message available seeks on the waiters'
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

// lines holds a queue's waiters by id, so that a reply costs the same however many wait for others.
// No line is empty.
type lines map[store.Match]*line

type line struct {
	list.List
	pass uint64 // the last in which it was served
}

// serving is what serveWaiters keeps between its passes.
type serving struct {
	arrived []store.Arrival
	pass    uint64
}

func (l *lines) join(w *waiter) {
	if *l == nil {
		*l = lines{}
	}
	if (*l)[w.id] == nil {
		(*l)[w.id] = new(line)
	}
	w.place = (*l)[w.id].PushBack(w)
}

// leave does nothing for a waiter that has left.
func (l lines) leave(w *waiter) {
	if w.place == nil {
		return
	}
	line := l[w.id]
	if line.Remove(w.place); line.Len() == 0 {
		delete(l, w.id)
	}
	w.place = nil
}

// serveWaiters serves those who wait for an id before those who would take any message.
func (m *QueueManager) serveWaiters() {
	for {
		if m.arrived = m.store.TakeArrivals(m.arrived); len(m.arrived) > 0 {
			m.serveByID()
		} else if messages := m.store.NextReady(); messages != nil {
			m.serveLine(m.queues[messages], store.Match{})
		} else {
			return
		}
	}
}

// serveByID serves each line once, however many of the messages have its id.
func (m *QueueManager) serveByID() {
	m.pass++
	for _, message := range m.arrived {
		q := m.queues[message.Queue]
		if q == nil {
			continue
		}
		msgID, correlID := message.IDs.Parts()
		for _, id := range [...]store.Match{msgID, correlID} {
			if l := q.waiters[id]; l != nil && id != (store.Match{}) && l.pass != m.pass {
				l.pass = m.pass
				m.serveLine(q, id)
			}
		}
	}
}

// serveLine ends no more Awaits than there are messages, since all the others' gets would be in vain.
func (m *QueueManager) serveLine(q *queue, id store.Match) {
	if q == nil || q.waiters[id] == nil {
		return
	}
	told := 0
	for e := q.waiters[id].Front(); e != nil && q.messages.Available() > 0; {
		next := e.Next()
		switch w, _ := e.Value.(*waiter); {
		case w.awaiting && told >= q.messages.Available():
			m.serveAgain(q)
		case !w.searching && w.allowed() == nil:
			result := w.seek()
			if w.served = result == found; w.served {
				q.waiters.leave(w)
				told += oneIf(w.awaiting)
			}
			if result != nothing {
				signal(w.wake)
			}
		}
		e = next
	}
}

// serveAgain keeps a message from being stranded by a client that is told of it and does not get it.
func (m *QueueManager) serveAgain(q *queue) {
	if q.passedOver {
		return
	}
	q.passedOver = true
	time.AfterFunc(claimTime, func() {
		m.lock()
		defer m.unlock()
		if q.passedOver = false; m.attached && !q.deleted {
			for id := range q.waiters {
				m.serveLine(q, id)
			}
		}
	})
}

// rouse makes the queue's waiters check whether they may go on.
func (q *queue) rouse() {
	for _, line := range q.waiters {
		for e := line.Front(); e != nil; e = e.Next() {
			w, _ := e.Value.(*waiter)
			signal(w.wake)
		}
	}
}

// rouse does the same for the waiters of one handle.
func (h *Handle) rouse() {
	for _, w := range h.waiting {
		signal(w.wake)
	}
}
