package qmgr

import (
	"context"
	"math/bits"
	"time"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/ha"
)

// A get in a unit of work, or a delivery to a consumer, logs nothing. So that the next active instance
// can still mark what may have been seen, a persistent message is handed out only from inside its
// queue's store.DeliveryWindow. A window that is too small is doubled, which is the only time that a
// reader waits for the log; steady reading writes nothing.

// A window is cut back no more often than this, since its readers then have to wait for it to grow.
const (
	unreadWindowLife = 500 * time.Millisecond // of a queue that nobody has open for input
	readWindowLife   = 10 * time.Second
)

// deliveryWindows keeps the delivery windows of one tenure, by queue id.
type deliveryWindows struct {
	m    *QueueManager
	byID map[uint64]*deliveryWindow
}

type deliveryWindow struct {
	store.DeliveryWindow // as it is to be stored

	q       *queue               // nil until the tenure has delivered from it
	grown   bool                 // the log has yet to be told
	logged  ha.LSN               // the record of its last growth
	deepest store.DeliveryWindow // the sizes that have been needed since it was trimmed
	trimmed time.Time            // or made
	closed  bool                 // a last reader has closed the queue before
}

// begin marks what earlier tenures may have delivered.
func (d *deliveryWindows) begin(m *QueueManager) {
	d.m, d.byID = m, map[uint64]*deliveryWindow{}
	for _, inherited := range m.store.InheritDeliveryWindows() {
		w := &deliveryWindow{DeliveryWindow: inherited, trimmed: m.opts.Clock.Now()}
		d.byID[w.QueueID] = w
		d.save(w)
	}
}

func (d *deliveryWindows) save(w *deliveryWindow) ha.LSN {
	return d.m.append(store.AppendDeliveryWindow(nil, &w.DeliveryWindow), nil)
}

// include widens a queue's window to a persistent message that is about to be taken. It appends
// nothing, since a waiter is served while records are applied: awaitLogged has to follow.
func (d *deliveryWindows) include(q *queue, ref store.Ref) {
	id := q.messages.ID()
	w := d.byID[id]
	if w == nil {
		w = &deliveryWindow{DeliveryWindow: store.DeliveryWindow{QueueID: id}, trimmed: d.m.opts.Clock.Now()}
		d.byID[id] = w
	}
	w.q = q
	lane, place := d.m.store.Position(ref, &w.DeliveryWindow)
	size := 1 << bits.Len(uint(place-1))
	w.deepest.Size[lane] = max(w.deepest.Size[lane], size)
	if size > w.Size[lane] {
		w.Size[lane], w.grown = size, true
	}
}

// awaitLogged gives the lock up until the queue's window is durable. The caller must then look for
// a stop, and for the end of its context.
func (d *deliveryWindows) awaitLogged(ctx context.Context, q *queue) {
	m, w := d.m, d.byID[q.messages.ID()]
	if w == nil {
		return
	}
	if w.grown {
		w.logged, w.grown = d.save(w), false
	}
	if w.logged <= m.applied {
		return
	}
	applied := make(chan struct{})
	m.afterAppended(func() { close(applied) })
	m.unlock()
	select {
	case <-applied:
	case <-m.done:
	case <-ctx.Done():
	}
	m.lock()
}

// readerClosed trims the window of a queue that has lost its last reader. It does so at once only the
// first time, or a program that opens the queue for each get would wait for the log each time.
func (d *deliveryWindows) readerClosed(q *queue) {
	if w := d.byID[q.messages.ID()]; w != nil && !w.closed && q.inputs+q.taken == 0 {
		w.closed, w.trimmed = true, time.Time{}
	}
	d.trim(q.messages.ID())
}

// trimAll is trim for every queue.
func (d *deliveryWindows) trimAll() {
	for id := range d.byID {
		d.trim(id)
	}
}

// trim cuts a window back to what has lately been needed, so that a failover marks few messages that
// nobody has seen. It waits for a moment when no message is out: the removal or the mark of each that
// was delivered is then ahead of this record in the log.
func (d *deliveryWindows) trim(queueID uint64) {
	m, w := d.m, d.byID[queueID]
	if w == nil || m.stopped != nil || w.q != nil && w.q.taken > 0 {
		return
	}
	now, before := m.opts.Clock.Now(), w.DeliveryWindow
	switch age := now.Sub(w.trimmed).Abs(); {
	case w.q != nil && w.q.inputs > 0 && !w.q.deleted:
		if age < readWindowLife {
			return
		}
		for lane, size := range w.Size {
			w.Size[lane] = min(size, max(w.deepest.Size[lane], 1))
		}
	case age < unreadWindowLife && !isClosed(m.quiescing):
		return
	default:
		clear(w.Size[:])
	}
	m.store.ForgetRedelivered(&w.DeliveryWindow)
	switch {
	case w.DeliveryWindow != before:
		d.save(w)
	case w.Blank():
		delete(d.byID, queueID)
	}
	w.trimmed, w.deepest = now, store.DeliveryWindow{}
}

// markRedelivered returns messages that the application may have seen, without counting a backout.
func (c *Conn) markRedelivered(messages []taken) {
	m := c.m
	for _, t := range messages {
		if m.store.Entry(t.ref).Redelivered {
			continue
		}
		m.store.MarkRedelivered(t.ref)
		if t.lsn != 0 {
			m.scratch = store.AppendBackouts(m.scratch[:0], t.lsn, 0)
			c.append(m.scratch, nil)
		}
	}
	m.putBack(messages)
}
