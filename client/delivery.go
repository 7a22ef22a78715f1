package client

import (
	"context"

	"github.com/troika-mq/troika/internal/wire"
)

// A Delivery is a message that stays on its queue, hidden from others, until it is acknowledged.
type Delivery struct {
	Message

	consumer *Consumer
	link     *link
	tag      uint64
	size     int // what it took of the credit: its properties too
	priority int
	volatile bool

	// Of its settlement.
	sequence uint64 // 0 until it is sent
	requeued bool
	answered bool
	outcome  error
}

// Ack removes the message from the queue. It does not wait: see Wait and Consumer.Flush. If the connection
// has been lost since the delivery, it returns ErrBackedOut, and the message is delivered again.
func (d *Delivery) Ack() error { return d.settle("ack", wire.SettleAck) }

// Requeue returns the message to its place on the queue, with its BackoutCount raised. It does not
// wait, and its errors are those of Ack.
func (d *Delivery) Requeue() error { return d.settle("requeue", wire.SettleRequeue) }

func (d *Delivery) settle(op string, action uint32) error {
	k, l := d.consumer, d.link
	c := k.queue.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case d.sequence != 0:
		return callError(op, k.queue.name, failure(ErrHandleClosed, "the delivery was already acknowledged or requeued"))
	case c.unusable() != nil:
		return callError(op, k.queue.name, c.unusable())
	case k.stopped:
		return callError(op, k.queue.name, k.err)
	case k.link != l:
		return callError(op, k.queue.name, failure(ErrBackedOut,
			"the message was delivered before a reconnection, so it is back on the queue"))
	}
	k.sent++
	k.inHand--
	l.unsettled++
	c.sequence++
	d.sequence, d.requeued, k.settling = c.sequence, action == wire.SettleRequeue, append(k.settling, d)
	c.tracker.track(l, d.sequence)
	(&wire.Settle{Consumer: k.id, Tag: d.tag, Action: action}).Code(l.begin(wire.TypeSettle, c.sequence))
	l.out.End(nil)
	l.out.FlushAsync()
	return nil
}

// Wait returns the outcome of the delivery's Ack or Requeue, through a reconnection if need be.
// After ErrBackedOut the message is delivered again. If ctx ends first, Wait can be called again.
func (d *Delivery) Wait(ctx context.Context) error {
	k := d.consumer
	c := k.queue.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	if d.sequence == 0 {
		return callError("wait", k.queue.name, failure(ErrOptions, "no Ack or Requeue of the delivery has been sent"))
	}
	for !d.answered {
		if err := c.waitUnlocked(ctx, &k.progress); err != nil {
			return callError("wait", k.queue.name,
				&Error{Reason: ErrCallInterrupted, Detail: "the acknowledgement is still under way", Err: err})
		}
	}
	return callError("wait", k.queue.name, d.outcome)
}
