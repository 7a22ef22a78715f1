package client

import (
	"context"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqi"
)

// A Consumer is a stream of deliveries from one queue. It goes on through a reconnection, and what
// was delivered but not acknowledged before then is delivered again. It takes no part in the
// connection's unit of work.
type Consumer struct {
	queue *Queue
	raw   *mqi.Consumer
}

// Consume starts a consumer on a queue that was opened for input. A Queue has one consumer at a
// time, so open the queue again for another. The context bounds this call only.
func (q *Queue) Consume(ctx context.Context, opts ConsumeOptions) (*Consumer, error) {
	raw, err := q.raw.Consume(ctx, opts.Prefetch, q.receive)
	if err != nil {
		return nil, callError("consume", q.Name(), err)
	}
	return &Consumer{q, raw}, nil
}

func (q *Queue) receive(md *mq.Descriptor, data []byte) *mqi.Delivery {
	d := &Delivery{queue: q}
	d.fill(md, data, &d.priority, q.rawHeaders)
	d.raw.Message = d
	return &d.raw
}

// Next waits for the next delivery. It waits for ever if Prefetch deliveries are unacknowledged.
// After any error but the context's, no more come.
func (k *Consumer) Next(ctx context.Context) (*Delivery, error) {
	raw, err := k.raw.Next(ctx)
	if err != nil {
		return nil, callError("consume", k.queue.Name(), err)
	}
	d, _ := raw.Message.(*Delivery)
	return d, nil
}

// Flush waits until every Ack and Requeue so far has its outcome. It fails if one of those since the
// last Flush did: see Delivery.Wait.
func (k *Consumer) Flush(ctx context.Context) error {
	return callError("flush", k.queue.Name(), k.raw.Flush(ctx))
}

// Close ends the stream, returns the unacknowledged messages to the queue, and does what Flush
// does. The BackoutCount rises only of those that Next has returned. The consumer is closed whatever
// the error. Close may be called again.
func (k *Consumer) Close(ctx context.Context) error {
	return callError("close", k.queue.Name(), k.raw.Close(ctx))
}

// A Delivery is a message that stays on its queue, hidden from others, until it is acknowledged.
type Delivery struct {
	Message

	queue    *Queue
	raw      mqi.Delivery
	priority int
}

// Ack removes the message from the queue. It does not wait: see Wait and Consumer.Flush. If the connection
// has been lost since the delivery, it returns ErrBackedOut, and the message is delivered again.
func (d *Delivery) Ack() error { return callError("ack", d.queue.Name(), d.raw.Ack()) }

// Requeue returns the message to its place on the queue, with its BackoutCount raised. It does not
// wait, and its errors are those of Ack.
func (d *Delivery) Requeue() error { return callError("requeue", d.queue.Name(), d.raw.Requeue()) }

// Wait returns the outcome of the delivery's Ack or Requeue, through a reconnection if need be.
// After ErrBackedOut the message is delivered again. If ctx ends first, Wait can be called again.
func (d *Delivery) Wait(ctx context.Context) error {
	return callError("wait", d.queue.Name(), d.raw.Wait(ctx))
}
