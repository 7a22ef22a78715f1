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
// reader waits for the log; checkAvailable reading writes nothing.

// A window is cut back no more often than this, since its readers then have to wait for it to grow.
const (
	unreadWindowLife = 500 * time.Millisecond // of a queue that nobody has open for input
	readWindowLife   = 10 * time.Second
)

// deliveryWindows keeps the delivery windows of one tenure, by queue id.
type deliveryWindows struct {
	*core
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
func (d *deliveryWindows) begin() {
	for _, inherited := range d.store.InheritDeliveryWindows() {
		w := &deliveryWindow{DeliveryWindow: inherited, trimmed: d.opts.Clock.Now()}
		d.byID[w.QueueID] = w
		d.save(w)
	}
}

func (d *deliveryWindows) save(w *deliveryWindow) ha.LSN {
	return d.journal.Append(store.AppendDeliveryWindow(nil, &w.DeliveryWindow))
}

// include widens a queue's window to a persistent message that is about to be taken. It appends
// nothing, since a waiter is served while records are applied: awaitLoggedUnlocking has to follow.
func (d *deliveryWindows) include(q *queue, ref store.Ref) {
	id := q.Messages.ID()
	w := d.byID[id]
	if w == nil {
		w = &deliveryWindow{DeliveryWindow: store.DeliveryWindow{QueueID: id}, trimmed: d.opts.Clock.Now()}
		d.byID[id] = w
	}
	w.q = q
	lane, place := d.store.Position(ref, &w.DeliveryWindow)
	size := 1 << bits.Len(uint(place-1))
	w.deepest.Size[lane] = max(w.deepest.Size[lane], size)
	if size > w.Size[lane] {
		w.Size[lane], w.grown = size, true
	}
}

// awaitLoggedUnlocking waits until the queue's window is durable, or the context ends.
func (d *deliveryWindows) awaitLoggedUnlocking(ctx context.Context, q *queue) {
	w := d.byID[q.Messages.ID()]
	if w == nil {
		return
	}
	if w.grown {
		w.logged, w.grown = d.save(w), false
	}
	if d.journal.Applied(w.logged) {
		return
	}
	applied := make(chan struct{})
	d.journal.AfterApplied(func() { close(applied) })
	d.unlock()
	select {
	case <-applied:
	case <-d.journal.Done():
	case <-ctx.Done():
	}
	d.lock()
}

// readerClosed trims the window of a queue that has lost its last reader. It does so at once only the
// first time, or a program that opens the queue for each get would wait for the log each time.
func (d *deliveryWindows) readerClosed(q *queue) {
	if w := d.byID[q.Messages.ID()]; w != nil && !w.closed && q.inputs+q.Outgoing() == 0 {
		w.closed, w.trimmed = true, time.Time{}
	}
	d.trim(q.Messages.ID())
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
	w := d.byID[queueID]
	if w == nil || d.stopped() != nil || w.q != nil && w.q.Outgoing() > 0 {
		return
	}
	now, before := d.opts.Clock.Now(), w.DeliveryWindow
	switch age := now.Sub(w.trimmed).Abs(); {
	case w.q != nil && w.q.inputs > 0 && !w.q.deleted:
		if age < readWindowLife {
			return
		}
		for lane, size := range w.Size {
			w.Size[lane] = min(size, max(w.deepest.Size[lane], 1))
		}
	case age < unreadWindowLife && !isClosed(d.quiescing):
		return
	default:
		clear(w.Size[:])
	}
	d.store.ForgetRedelivered(&w.DeliveryWindow)
	switch {
	case w.DeliveryWindow != before:
		d.save(w)
	case w.Blank():
		delete(d.byID, queueID)
	}
	w.trimmed, w.deepest = now, store.DeliveryWindow{}
}
