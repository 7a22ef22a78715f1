package mqi

import (
	"cmp"
	"context"
	"fmt"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

const defaultPrefetch = 256

// A Consumer is a stream of deliveries from one queue. It goes on through a reconnection, and what
// was delivered but not acknowledged before then is delivered again. It takes no part in the
// connection's unit of work.
type Consumer struct {
	queue    *Queue
	id       wire.ConsumerID
	prefetch int
	receive  Receiver

	link    *link // where it is running, or nil
	err     error // why no more deliveries come
	stopped bool
	buffer  []*Delivery
	head    int
	taken   int    // body bytes that Next has returned since the last credit
	seen    uint64 // the tag that Next last returned, on this link
	inHand  int    // deliveries that Next has returned on this link, and that are not settled
	arrived signal

	// Settlements are counted in the order of their sending, across links.
	sent, answered uint64
	settling       []*Delivery // those between the two
	reported       uint64      // how many a Flush has reported on
	lastFailed     uint64
	failure        error
	progress       signal
}

// A Receiver makes the Delivery for a message that has arrived, so that its caller can allocate it together with the
// message. It keeps data but not md, and must not use the connection.
type Receiver func(md *mq.Descriptor, data []byte) *Delivery

// Consume starts a consumer on a queue that was opened for input. A Queue has one consumer at a time. A prefetch of 0
// is the default. The context bounds this call only.
func (q *Queue) Consume(ctx context.Context, prefetch int, receive Receiver) (*Consumer, error) {
	if prefetch < 0 || prefetch > wire.MaxWindow {
		return nil, failure(mq.OptionsError, "Prefetch is %d, not from 1 to %d", prefetch, wire.MaxWindow)
	}
	c := q.conn
	k := &Consumer{queue: q, prefetch: cmp.Or(prefetch, defaultPrefetch), receive: receive}
	_, err := c.invoke(ctx, func(l *link, start *call) error {
		if q.err != nil {
			return q.err
		}
		c.consumers.lastID++
		id := c.consumers.lastID
		k.id, c.consumers.byID[id] = id, k
		start.then = func(start *call) {
			if start.err != nil {
				k.detach()
				delete(c.consumers.byID, id)
			}
		}
		k.attach(l, start)
		return nil
	})
	if err != nil {
		c.mu.Lock()
		k.stop()
		c.mu.Unlock()
		return nil, err
	}
	return k, nil
}

func (k *Consumer) attach(l *link, start *call) {
	k.link, k.seen = l, 0
	consume := wire.Consume{Consumer: k.id, Handle: k.queue.handle, Window: uint32(k.prefetch)}
	consume.Code(k.queue.conn.begin(l, start, wire.TypeConsume))
	l.out.End(nil)
}

// detach forgets the deliveries of a link that is ending, since they return to the queue.
func (k *Consumer) detach() { k.link, k.buffer, k.head, k.taken, k.inHand = nil, nil, 0, 0, 0 }

func (k *Consumer) fail(cause error) {
	k.err = cmp.Or(k.err, cause)
	k.arrived.raise()
}

// Next waits for the next delivery. It waits for ever if Prefetch deliveries are unacknowledged.
// After any error but the context's, no more come.
func (k *Consumer) Next(ctx context.Context) (*Delivery, error) {
	c := k.queue.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	for heldInPhase := 0; ; {
		err := cmp.Or(c.err, ctx.Err())
		if err == nil && k.head < len(k.buffer) {
			if c.mayBegin(newDelivery, &heldInPhase) {
				return k.take(), nil
			}
			err = c.waitUnlocked(ctx, &c.changed)
		} else if err = cmp.Or(err, k.err); err == nil {
			err = c.waitUnlocked(ctx, &k.arrived)
		}
		if err != nil {
			return nil, err
		}
	}
}

func (k *Consumer) take() *Delivery {
	d := k.buffer[k.head]
	k.buffer[k.head], k.seen = nil, d.tag
	k.inHand++
	k.queue.conn.sessions.replies.arrived(k.queue, d.correlID, int(d.feedback))
	k.head++
	if k.head > len(k.buffer)/2 {
		rest := copy(k.buffer, k.buffer[k.head:])
		clear(k.buffer[rest:])
		k.buffer, k.head = k.buffer[:rest], 0
	}
	k.taken += d.size
	if k.taken >= wire.InitialCredit/4 {
		(&wire.Credit{Consumer: k.id, Bytes: uint32(k.taken)}).Code(k.link.begin(wire.TypeCredit, 0))
		k.link.out.End(nil)
		k.link.out.FlushAsync()
		k.taken = 0
	}
	return d
}

// Flush waits until every Ack and Requeue so far has its outcome. It fails if one of those since the
// last Flush did: see Delivery.Wait.
func (k *Consumer) Flush(ctx context.Context) error {
	c := k.queue.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	return k.flush(ctx)
}

func (k *Consumer) flush(ctx context.Context) error {
	from, to := k.reported, k.sent
	for k.answered < to {
		if err := k.queue.conn.waitUnlocked(ctx, &k.progress); err != nil {
			return &Error{Reason: mq.CallInterrupted, Detail: "acknowledgements are still under way", Err: err}
		}
	}
	k.reported = max(k.reported, to)
	if k.lastFailed > from {
		return k.failure
	}
	return nil
}

// answer records the outcome of the oldest settlements that had none.
func (k *Consumer) answer(count int, err error) {
	for _, d := range k.settling[:count] {
		d.answered, d.outcome = true, err
		k.queue.conn.tracker.answer(d.sequence)
	}
	clear(k.settling[:count])
	k.settling = k.settling[count:]
	k.answered += uint64(count)
	if err != nil && count > 0 {
		if k.lastFailed <= k.reported || ReasonOf(k.failure) != mq.CallInterrupted { // an unknown outcome is never hidden
			k.failure = err
		}
		k.lastFailed = k.answered
	}
	k.progress.raise()
}

// Close ends the stream, returns the unacknowledged messages to the queue, and does what Flush
// does. The BackoutCount rises only of those that Next has returned. The consumer is closed whatever
// the error. Close may be called again.
func (k *Consumer) Close(ctx context.Context) error {
	c := k.queue.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	stopped := c.awaitRelease(ctx, k.stop())
	flushed := k.flush(ctx)
	return cmp.Or(flushed, stopped)
}

// stop ends the stream, and returns the call that tells the server, if one is needed. The consumer
// stays known until then, since its settlements have yet to be answered.
func (k *Consumer) stop() *call {
	c, l := k.queue.conn, k.link
	k.err, k.stopped = failure(mq.HObjError, "the consumer was closed"), true
	k.arrived.raise()
	k.detach()
	if l == nil || c.err != nil {
		if k.answered == k.sent {
			delete(c.consumers.byID, k.id)
		}
		return nil
	}
	stop := &call{then: func(*call) { delete(c.consumers.byID, k.id) }}
	k.sendStop(l, stop)
	l.out.FlushAsync()
	return stop
}

func (k *Consumer) sendStop(l *link, stop *call) {
	(&wire.Stop{Consumer: k.id, Seen: k.seen}).Code(k.queue.conn.begin(l, stop, wire.TypeStop))
	l.out.End(nil)
}

// A consumerSet holds a connection's consumers, and hands them what the server sends. It needs Conn.mu.
type consumerSet struct {
	byID   map[wire.ConsumerID]*Consumer
	lastID wire.ConsumerID
}

// withdraw stops the consumers on a link that is being left, so that what they have only prefetched
// does not count as backed out.
func (s *consumerSet) withdraw(l *link) {
	for _, k := range s.byID {
		if k.link == l {
			k.sendStop(l, new(call))
			k.detach()
		}
	}
}

func (s *consumerSet) delivered(l *link, f *wire.Frame, in *wire.Codec) error {
	l.deliver.Code(in)
	if in.Err() != nil {
		return in.Err()
	}
	if k := s.byID[l.deliver.Consumer]; k != nil && k.link == l {
		data := f.Keep(in.Bytes())
		md := &l.deliver.Descriptor
		d := k.receive(md, data)
		d.consumer, d.link, d.tag, d.size = k, l, l.deliver.Tag, len(data)
		d.correlID, d.feedback, d.volatile = md.CorrelID, md.Feedback, l.deliver.Flags&wire.DeliverInMemory != 0
		k.buffer = append(k.buffer, d)
		k.arrived.raise()
	}
	return nil
}

func (s *consumerSet) settled(l *link, in *wire.Codec) error {
	var settled wire.Settled
	settled.Code(in)
	if in.Err() != nil {
		return in.Err()
	}
	k, count := s.byID[settled.Consumer], uint64(settled.Count)
	if k == nil || count > k.sent-k.answered {
		return fmt.Errorf("%w: a confirmation of acknowledgements that were not sent", wire.ErrMalformed)
	}
	l.unsettled -= count
	k.answer(int(count), refusal(settled.Reason, ""))
	return nil
}
