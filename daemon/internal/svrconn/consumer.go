package svrconn

import (
	"context"
	"sync/atomic"

	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// A consumer streams one queue's messages to the client, from a goroutine of its own.
type consumer struct {
	*qmgr.Consumer
	conversation *conversation
	object       *object
	id           wire.ConsumerID
	cancel       context.CancelFunc
	done         chan struct{}

	credit   atomic.Int64 // body bytes; a message is sent while there is any
	credited chan struct{}

	acks, requeues []uint64 // read, and not yet passed on
	sequence       uint64   // of the last of them
}

func (v *conversation) consume(f *wire.Frame) error {
	var request wire.Consume
	if err := f.Decode(request.Code); err != nil {
		return err
	}
	if v.consumers[request.Consumer] != nil || request.Window > wire.MaxWindow {
		return protocolError("consumer %d exists, or its window is above %d", request.Consumer, wire.MaxWindow)
	}
	o, err := v.objects.find(request.Handle)
	if err != nil {
		return v.result(f.Sequence, err, nil)
	}
	source, err := o.Consume(qmgr.ConsumeRequest{Window: int(request.Window), FailIfQuiescing: true})
	if err != nil {
		return v.result(f.Sequence, err, nil)
	}
	ctx, cancel := context.WithCancel(v.ctx)
	c := &consumer{
		Consumer: source, conversation: v, object: o, id: request.Consumer,
		cancel: cancel, done: make(chan struct{}), credited: make(chan struct{}, 1),
	}
	c.credit.Store(wire.InitialCredit)
	if v.consumers == nil {
		v.consumers = make(map[wire.ConsumerID]*consumer)
	}
	v.consumers[c.id], o.consumer = c, c
	err = v.result(f.Sequence, nil, nil)
	v.socket.goroutines.Go(func() { c.run(ctx) })
	return err
}

func (c *consumer) run(ctx context.Context) {
	defer close(c.done)
	v := c.conversation
	v.socket.waits.Add(1)
	defer v.socket.waits.Add(-1)
	switch err := c.stream(ctx); {
	case ctx.Err() != nil:
	case fatal(err):
		v.fail(err)
	default:
		(&wire.Ended{Consumer: c.id, Reason: mq.ReasonOf(err)}).Code(v.begin(wire.TypeEnded, 0))
		v.socket.out.End(detail(err))
		v.socket.out.FlushAsync()
	}
}

func (c *consumer) stream(ctx context.Context) error {
	v, out := c.conversation, c.conversation.socket.out
	var batch []qmgr.Delivery
	for {
		err := c.awaitCredit(ctx)
		if err == nil {
			batch, err = c.Next(ctx, batch[:0])
		}
		if err != nil {
			return err
		}
		for i := range batch {
			d := &batch[i]
			if err := v.checkLength(len(d.Body)); err != nil {
				c.ReleaseAfter(d.Tag - 1) // the channel is at fault, not the messages
				return err
			}
			c.credit.Add(-int64(len(d.Body)))
			deliver := wire.Deliver{Consumer: c.id, Tag: d.Tag, Descriptor: d.Descriptor}
			if d.InMemory {
				deliver.Flags = wire.DeliverInMemory
			}
			deliver.Code(v.begin(wire.TypeDeliver, 0))
			out.End(d.Body)
		}
		clear(batch)
		out.Flush()
		if err := out.WaitBelow(ctx, maxBacklog/2); err != nil {
			return err
		}
	}
}

func (c *consumer) awaitCredit(ctx context.Context) error {
	for c.credit.Load() <= 0 {
		select {
		case <-c.credited:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (v *conversation) credit(f *wire.Frame) error {
	var credit wire.Credit
	err := f.Decode(credit.Code)
	if c := v.consumers[credit.Consumer]; c != nil && err == nil {
		c.credit.Add(int64(credit.Bytes))
		signal(c.credited)
	}
	return err
}

// settle batches one consumer's consecutive settlements, so that they become one record in the log.
// The socket flushes the batch before it waits for input, and before any request that could see the delay.
func (v *conversation) settle(f *wire.Frame) error {
	var settle wire.Settle
	if err := f.Decode(settle.Code); err != nil {
		return err
	}
	k, c := v.socket, v.consumers[settle.Consumer]
	if c == nil {
		return protocolError("a settlement for consumer %d, which does not exist", settle.Consumer)
	}
	if k.settling != c || len(c.acks)+len(c.requeues) >= min(wire.MaxWindow, k.tenure.qm.MaxAcks()) {
		if err := k.flushSettlements(); err != nil {
			return err
		}
	}
	switch settle.Action {
	case wire.SettleAck:
		c.acks = append(c.acks, settle.Tag)
	case wire.SettleRequeue:
		c.requeues = append(c.requeues, settle.Tag)
	default:
		return protocolError("settlement action %d", settle.Action)
	}
	k.settling, c.sequence = c, f.Sequence
	return nil
}

func (k *socket) flushSettlements() error {
	c := k.settling
	if c == nil {
		return nil
	}
	v, acks, requeues := c.conversation, c.acks, c.requeues
	k.settling, c.acks, c.requeues = nil, acks[:0], requeues[:0]
	if len(requeues) > 0 {
		if err := c.Nack(requeues...); err != nil {
			return err
		}
	}
	v.pipeline.expectConfirm()
	v.setSequence(c.sequence)
	return c.AckConfirmed(v.ctx, settlementTag|uint64(c.id)<<16|uint64(len(acks)+len(requeues)), acks...)
}

// stop ends a consumer. Its Result follows the consumer's last delivery and last Settled.
func (v *conversation) stop(f *wire.Frame) error {
	var stop wire.Stop
	if err := f.Decode(stop.Code); err != nil {
		return err
	}
	if c := v.consumers[stop.Consumer]; c != nil {
		c.stopStream()
		c.CloseAfter(stop.Seen)
		v.endConsumer(c)
	}
	if err := v.pipeline.drain(); err != nil {
		return err
	}
	return v.result(f.Sequence, nil, nil)
}

func (c *consumer) stopStream() {
	c.cancel()
	<-c.done
}

func (v *conversation) endConsumer(c *consumer) {
	c.stopStream()
	c.Close()
	delete(v.consumers, c.id)
	c.object.consumer = nil
}
