package mqi

import (
	"context"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// A Delivery is a message that stays on its queue, hidden from others, until it is acknowledged.
type Delivery struct {
	Message any // whatever the Receiver has made of it

	consumer *Consumer
	link     *link
	tag      uint64
	size     int // what it took of the credit: its properties too
	correlID mq.ID
	feedback int32
	volatile bool

	// Of its settlement.
	sequence uint64 // 0 until it is sent
	requeued bool
	answered bool
	outcome  error
}

// Ack removes the message from the queue. It does not wait: see Wait and Consumer.Flush. If the connection
// has been lost since the delivery, it returns mq.BackedOut, and the message is delivered again.
func (d *Delivery) Ack() error { return d.settle(wire.SettleAck) }

// Requeue returns the message to its place on the queue, with its BackoutCount raised. It does not
// wait, and its errors are those of Ack.
func (d *Delivery) Requeue() error { return d.settle(wire.SettleRequeue) }

func (d *Delivery) settle(action uint32) error {
	k, l := d.consumer, d.link
	c := k.queue.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case d.sequence != 0:
		return failure(mq.HObjError, "the delivery was already acknowledged or requeued")
	case c.unusable() != nil:
		return c.unusable()
	case k.stopped:
		return k.err
	case k.link != l:
		return failure(mq.BackedOut,
			"the message was delivered before a reconnection, so it is back on the queue")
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
// After mq.BackedOut the message is delivered again. If ctx ends first, Wait can be called again.
func (d *Delivery) Wait(ctx context.Context) error {
	k := d.consumer
	c := k.queue.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	if d.sequence == 0 {
		return failure(mq.OptionsError, "no Ack or Requeue of the delivery has been sent")
	}
	for !d.answered {
		if err := c.waitUnlocked(ctx, &k.progress); err != nil {
			return &Error{Reason: mq.CallInterrupted, Detail: "the acknowledgement is still under way", Err: err}
		}
	}
	return d.outcome
}
