package client

import (
	"cmp"
	"context"
	"errors"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// A window bounds a connection's unconfirmed puts.
type window struct {
	puts, bytes int
	room        signal
}

const (
	windowPuts  = 8192
	windowBytes = 32 << 20
)

func (w *window) full() bool { return w.puts >= windowPuts || w.bytes >= windowBytes }

// release wakes blocked putters only when there is room for many, so that they send in batches.
func (w *window) release(size int) {
	w.puts--
	w.bytes -= size
	if w.puts <= windowPuts*7/8 && w.bytes <= windowBytes*7/8 {
		w.room.raise()
	}
}

// Put puts one message and returns its ID. It neither changes nor keeps m.
func (q *Queue) Put(ctx context.Context, m *Message, opts PutOptions) (ID, error) {
	c, k := q.conn, new(call)
	l, err := q.lockAndQueuePut(ctx, k, m, opts, false)
	if err != nil {
		return ID{}, callError("put", q.name, err)
	}
	if err = c.await(ctx, l, k, c.sendAndUnlock(l, k)); err == nil {
		return k.id, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if k.put != nil {
		k.put.abandoned = true
	}
	return ID{}, callError("put", q.name, err)
}

// Put1 puts one message to a queue that need not be open. queueManager is the queue's owner, such as a
// request's ReplyToQueueManager, and "" means the connection's.
func (c *Conn) Put1(ctx context.Context, queue, queueManager string, m *Message, opts PutOptions) (ID, error) {
	if err := checkNames(queue, queueManager); err != nil {
		return ID{}, callError("put", "", err)
	}
	unopened := Queue{conn: c, name: queue, options: OpenOptions{Output: true, QueueManager: queueManager}}
	return unopened.Put(ctx, m, opts)
}

// PutAsync sends a put and does not wait for its outcome. Messages reach the queue in the order of
// the calls, though one may be refused while later ones are not. It neither changes nor keeps m.
// It blocks while 8192 puts or 32 MB are unconfirmed. After an error, nothing was sent.
func (q *Queue) PutAsync(ctx context.Context, m *Message, opts PutOptions) (*Confirm, error) {
	confirm := &Confirm{queue: q}
	l, err := q.lockAndQueuePut(ctx, &confirm.call, m, opts, true)
	if err != nil {
		return nil, callError("put", q.name, err)
	}
	q.conn.mu.Unlock()
	l.out.FlushAsync()
	return confirm, nil
}

// lockAndQueuePut queues a put. Unless it fails, it returns with mu held.
func (q *Queue) lockAndQueuePut(ctx context.Context, k *call, m *Message, opts PutOptions,
	pipelined bool) (*link, error) {
	if opts.Context > SetAllContext {
		return nil, failure(ErrOptions, "%d is no ContextMode", opts.Context)
	}
	put, _ := sentPuts.Get().(*sentPut)
	k.put, put.queue, put.Options, put.pipelined = put, q, opts.flags(), pipelined
	body, err := m.encode(&put.Descriptor, opts.Context)
	if err != nil {
		return nil, err
	}
	c := q.conn
	put.hold(body, len(m.Properties) > 0, c.tracker.on && !opts.Syncpoint)
	isRequest := c.sessions.replies.expects(&put.Descriptor)
	c.mu.Lock()
	l, err := q.admitPut(ctx, len(body), opts, isRequest)
	if err == nil && put.Options&wire.PassesContext != 0 {
		put.contextFrom = opts.ContextFrom
		put.Context, err = opts.ContextFrom.contextHandle(c)
	}
	if err == nil && opts.LogicalOrder {
		err = q.followPut(k, m.Flags, opts.Syncpoint)
	}
	if err != nil {
		c.mu.Unlock()
		return nil, err
	}
	if q.unopened() {
		q.volatile = c.tracker.volatileNames.has(q)
	}
	put.byDefault = put.Descriptor.Persistence == mq.PersistenceAsQueue && !q.volatile
	k.effect, k.size = noSyncpointPut, len(body)+1
	if opts.Syncpoint {
		k.effect, k.work, c.unit.state = syncpointPut, c.unit.join(), unitOpen
		k.work.sent(put)
	}
	if isRequest {
		c.sessions.replies.sent(k)
	}
	c.window.puts++
	c.window.bytes += k.size
	// The server reads on after a pipelined put, so concurrent Puts in that form share a sync.
	q.queuePut(l, k, pipelined || len(l.calls) > 0 && !opts.Syncpoint && !q.unopened())
	return l, nil
}

func (q *Queue) queuePut(l *link, k *call, compact bool) {
	put := k.put
	put.Handle = q.handle
	if compact {
		put.Code(q.conn.begin(l, k, wire.TypePutAsync))
	} else {
		q.codePut(l, k, &put.PutAsync, len(put.body))
	}
	l.out.End(put.body)
}

func (o PutOptions) flags() mq.PutOptions {
	return cmp.Or(when(o.Syncpoint, mq.PutSyncpoint), mq.PutNoSyncpoint) | contextOptions[o.Context].put |
		when(o.LogicalOrder, mq.PutLogicalOrder) | when(!o.WhileQuiescing, mq.PutFailIfQuiescing)
}

// unopened reports whether q only names the queue of a Put1.
func (q *Queue) unopened() bool { return q.kind == 0 }

// codePut starts a put in its standard form, MQPUT or MQPUT1.
func (q *Queue) codePut(l *link, k *call, put *wire.PutAsync, length int) {
	var out *wire.Codec
	options := put.Options
	if q.unopened() {
		options |= when(!k.put.byDefault && l.features&wire.FeatureDefaults != 0, wire.PutUnrecorded)
		out = q.conn.beginAPI(l, k, wire.TypePut1, 0)
		(&wire.OD{Version: 1, Type: mq.ObjectQueue, Name: q.name, QueueManager: q.options.QueueManager}).Code(out)
	} else {
		out = q.conn.beginAPI(l, k, wire.TypePut, q.handle)
	}
	(&wire.Put{
		MD:     wire.MD{Version: 2, Descriptor: put.Descriptor},
		PMO:    wire.PMO{Version: 1, Options: options, Context: put.Context},
		Length: int32(length),
	}).Code(out)
}

func (q *Queue) contextHandle(c *Conn) (wire.Handle, error) {
	if q == nil || q.conn != c || q.err != nil {
		return 0, failure(Reason(mq.ContextHandleError), "ContextFrom must be a queue that is open on this connection")
	}
	return q.handle, nil
}

// followPut has the outcome of a put in logical order noted, unless the handle's position is lost.
func (q *Queue) followPut(k *call, flags MessageFlags, syncpoint bool) error {
	position := &q.positions.put
	k.position = position
	k.then = func(k *call) {
		if k.err == nil {
			position.advance(flags, syncpoint, k.unit)
		} else if errors.Is(k.err, ErrCallInterrupted) {
			position.lost = position.lost || flags&InGroup != 0
		}
	}
	return position.check()
}

// admitPut waits for a link and for room in the window.
func (q *Queue) admitPut(ctx context.Context, size int, opts PutOptions, isRequest bool) (*link, error) {
	c := q.conn
	for heldInPhase := 0; ; {
		awaited := &c.changed
		l, err := c.usable(ctx)
		err = cmp.Or(err, q.err)
		switch {
		case err != nil:
			return nil, err
		case opts.Syncpoint && c.unit.state == unitLost:
			return nil, errUnitLost()
		case size > l.maxMessage:
			return nil, l.fits(size)
		case c.window.full():
			awaited = &c.window.room
		case !opts.Syncpoint && !opts.LogicalOrder && !isRequest, c.mayBegin(when(isRequest, newRequest), &heldInPhase):
			return l, nil
		}
		if err := c.waitUnlocked(ctx, awaited); err != nil {
			return nil, err
		}
	}
}

// A Confirm is the outcome of one PutAsync. It need not be waited for.
type Confirm struct {
	queue *Queue
	call  call
}

var closedChannel = func() chan struct{} {
	closed := make(chan struct{})
	close(closed)
	return closed
}()

// Done returns a channel that is closed once Wait would not block.
func (c *Confirm) Done() <-chan struct{} {
	if !c.call.finished.Load() {
		conn := c.queue.conn
		conn.mu.Lock()
		defer conn.mu.Unlock()
		if !c.call.finished.Load() {
			return c.call.done.channel()
		}
	}
	return closedChannel
}

// Wait returns what Put would have returned. If ctx ends first, Wait can be called again.
func (c *Confirm) Wait(ctx context.Context) (ID, error) {
	if err := c.queue.conn.await(ctx, nil, &c.call, c.Done()); err != nil {
		return ID{}, callError("put", c.queue.name, err)
	}
	return c.call.id, nil
}
