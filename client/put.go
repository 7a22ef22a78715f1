package client

import (
	"cmp"
	"context"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqi"
)

// Put puts one message and returns its ID. It neither changes nor keeps m.
func (q *Queue) Put(ctx context.Context, m *Message, opts PutOptions) (ID, error) {
	var put mqi.Put
	if err := opts.prepare(&put, m); err != nil {
		return ID{}, callError("put", q.Name(), err)
	}
	id, err := q.raw.Put(ctx, &put)
	return ID(id), callError("put", q.Name(), err)
}

// Put1 puts one message to a queue that need not be open. queueManager is the queue's owner, such as a
// request's ReplyToQueueManager, and "" means the connection's.
func (c *Conn) Put1(ctx context.Context, queue, queueManager string, m *Message, opts PutOptions) (ID, error) {
	var put mqi.Put
	if err := opts.prepare(&put, m); err != nil {
		return ID{}, callError("put", queue, err)
	}
	id, err := c.raw.Put1(ctx, mqi.Target{Type: mq.ObjectQueue, Name: queue, QueueManager: queueManager}, &put)
	if err != nil {
		return ID{}, callError("put", nameUnlessFaulty(queue, err), err)
	}
	return ID(id), nil
}

// PutAsync sends a put and does not wait for its outcome. Messages reach the queue in the order of
// the calls, though one may be refused while later ones are not. It neither changes nor keeps m.
// It blocks while 8192 puts or 32 MB are unconfirmed. After an error, nothing was sent.
func (q *Queue) PutAsync(ctx context.Context, m *Message, opts PutOptions) (*Confirm, error) {
	var put mqi.Put
	confirm := &Confirm{queue: q}
	err := opts.prepare(&put, m)
	if err == nil {
		err = q.raw.PutAsync(ctx, &put, &confirm.raw)
	}
	if err != nil {
		return nil, callError("put", q.Name(), err)
	}
	return confirm, nil
}

// prepare fills in the put of a message.
func (o PutOptions) prepare(put *mqi.Put, m *Message) (err error) {
	if o.Context > SetAllContext {
		return failure(ErrOptions, "%d is no ContextMode", o.Context)
	}
	put.Options = cmp.Or(when(o.Syncpoint, mq.PutSyncpoint), mq.PutNoSyncpoint) | contextOptions[o.Context].put |
		when(o.LogicalOrder, mq.PutLogicalOrder) | when(!o.WhileQuiescing, mq.PutFailIfQuiescing) |
		when(o.Retain, mq.PutRetain)
	if o.ContextFrom != nil {
		put.ContextFrom = o.ContextFrom.raw
	}
	put.Private = len(m.Properties) > 0
	put.Data, err = m.encode(&put.Descriptor, o.Context)
	put.Descriptor.DeliveryDelay = o.DeliveryDelay
	return err
}

// A Confirm is the outcome of one PutAsync. It need not be waited for.
type Confirm struct {
	queue *Queue
	raw   mqi.Confirm
}

// Done returns a channel that is closed once Wait would not block.
func (c *Confirm) Done() <-chan struct{} { return c.raw.Done() }

// Wait returns what Put would have returned. If ctx ends first, Wait can be called again.
func (c *Confirm) Wait(ctx context.Context) (ID, error) {
	id, err := c.raw.Wait(ctx)
	return ID(id), callError("put", c.queue.Name(), err)
}
