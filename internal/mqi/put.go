package mqi

import (
	"cmp"
	"context"
	"errors"
	"time"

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

// A Put is one message to be put. The call neither changes nor keeps it.
type Put struct {
	Descriptor mq.Descriptor
	Options    mq.PutOptions
	Data       []byte
	// Private says that nobody will change Data, which then need not be copied.
	Private bool
	// ContextFrom is the queue whose saved context the options pass.
	ContextFrom *Queue
	// Reply, unless nil, is filled in by a put that succeeds. It is for Put and Put1 only.
	Reply *PutReply
}

// A PutReply is what the queue manager has to say of a put. If the answer was lost with the connection, Descriptor
// is as it was sent, but for its MsgID, and the names are blank.
type PutReply struct {
	Descriptor                         mq.Descriptor
	ResolvedName, ResolvedQueueManager string
	Warning                            mq.Reason
}

// Put puts one message and returns its id.
func (q *Queue) Put(ctx context.Context, p *Put) (mq.ID, error) {
	c, k := q.conn, new(call)
	if p.Reply != nil {
		*p.Reply = PutReply{Descriptor: p.Descriptor}
	}
	l, err := q.lockAndQueuePut(ctx, k, p, false)
	if err != nil {
		return mq.ID{}, err
	}
	if err = c.await(ctx, l, k, c.sendAndUnlock(l, k)); err == nil {
		if p.Reply != nil {
			p.Reply.Descriptor.MsgID, p.Reply.Warning = k.id, k.warning
		}
		return k.id, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if k.put != nil {
		k.put.abandoned, k.put.reply = true, nil
	}
	return mq.ID{}, err
}

// Put1 puts one message to a queue or topic that need not be open.
func (c *Conn) Put1(ctx context.Context, t Target, p *Put) (mq.ID, error) {
	q, err := c.unopened(&t, p.Options)
	if err != nil {
		return mq.ID{}, err
	}
	return q.Put(ctx, p)
}

// Put1Async is Put1 in the way of PutAsync. Its refusal does not fail a commit, so that has to wait for confirm.
func (c *Conn) Put1Async(ctx context.Context, t Target, p *Put, confirm *Confirm) error {
	q, err := c.unopened(&t, p.Options)
	if err != nil {
		return err
	}
	return q.PutAsync(ctx, p, confirm)
}

func (c *Conn) unopened(t *Target, options mq.PutOptions) (*Queue, error) {
	if err := t.check(); err != nil {
		return nil, err
	}
	t.Options = mq.OpenOutput | when(options&mq.PutAlternateUser != 0, mq.OpenAlternateUser)
	c.noteTopic(t)
	return &Queue{conn: c, target: *t, name: t.displayName(), put1: true}, nil
}

// PutAsync sends a put, and leaves its outcome to confirm, which must be new. Messages reach the queue in the order of
// the calls. It blocks while the window is full. After an error, nothing was sent.
func (q *Queue) PutAsync(ctx context.Context, p *Put, confirm *Confirm) error {
	confirm.queue = q
	l, err := q.lockAndQueuePut(ctx, &confirm.call, p, !q.unopened())
	if err != nil {
		return err
	}
	q.conn.mu.Unlock()
	l.out.FlushAsync()
	return nil
}

// lockAndQueuePut queues a put. Unless it fails, it returns with mu held.
func (q *Queue) lockAndQueuePut(ctx context.Context, k *call, p *Put, pipelined bool) (*link, error) {
	if own := p.Options & (wire.PutUnrecorded | wire.PutDelayed); own != 0 {
		return nil, failure(mq.OptionsError, "put options %#x are not supported", own)
	}
	c, syncpoint := q.conn, p.Options&mq.PutSyncpoint != 0
	put, _ := sentPuts.Get().(*sentPut)
	k.put, put.queue, put.Options, put.Descriptor, put.pipelined = put, q, p.Options, p.Descriptor, pipelined
	put.reply = p.Reply
	put.hold(p.Data, p.Private, c.tracker.on && !syncpoint)
	isRequest := c.sessions.replies.expects(&put.Descriptor)
	c.mu.Lock()
	l, err := q.admitPut(ctx, len(p.Data), p.Options, isRequest)
	if err == nil {
		err = l.checkDelay(p.Descriptor.DeliveryDelay)
	}
	if err == nil && put.Options&wire.PassesContext != 0 {
		put.contextFrom = p.ContextFrom
		put.Context, err = p.ContextFrom.contextHandle(c)
	}
	if err == nil && p.Options&mq.PutLogicalOrder != 0 {
		err = q.followPut(k, p.Descriptor.MsgFlags, syncpoint)
	}
	if err != nil {
		c.mu.Unlock()
		return nil, err
	}
	if q.unopened() {
		q.volatile = c.tracker.volatileNames.has(q)
	}
	put.byDefault = put.Descriptor.Persistence == mq.PersistenceAsQueue && !q.volatile
	k.effect, k.size = noSyncpointPut, len(p.Data)+1
	if syncpoint {
		k.effect, k.work, c.unit.state = syncpointPut, c.unit.join(), unitOpen
		k.work.sent(put)
	}
	if isRequest {
		c.sessions.replies.sent(k)
	}
	c.window.puts++
	c.window.bytes += k.size
	// The server reads on after a pipelined put, so concurrent Puts in that form share a sync.
	q.queuePut(l, k, pipelined || len(l.calls) > 0 && !syncpoint && put.mayBeCompact())
	return l, nil
}

func (q *Queue) queuePut(l *link, k *call, compact bool) {
	put := k.put
	put.Handle = q.handle
	delay := (*wire.Delay)(&put.Descriptor.DeliveryDelay)
	put.Options |= when(*delay != 0, wire.PutDelayed)
	var out *wire.Codec
	if compact {
		out = q.conn.begin(l, k, wire.TypePutAsync)
		put.Code(out)
	} else {
		out = q.codePut(l, k, &put.PutAsync, len(put.body)+when(*delay != 0, wire.DelaySize))
	}
	if *delay != 0 {
		delay.Code(out)
	}
	l.out.End(put.body)
}

func (l *link) checkDelay(delay time.Duration) error {
	switch {
	case delay < 0 || delay > mq.MaxDeliveryDelay:
		return failure(mq.OptionsError, "a delivery delay is between 0 and 100 years, and %v is not", delay)
	case delay != 0 && l.features&wire.FeatureDelay == 0:
		return failure(mq.FunctionNotSupported, "%s runs a release that has no delivery delay: upgrade it", l.address)
	default:
		return nil
	}
}

// unopened reports whether q only names the queue of a Put1.
func (q *Queue) unopened() bool { return q.put1 }

// codePut starts a put in its standard form, MQPUT or MQPUT1.
func (q *Queue) codePut(l *link, k *call, put *wire.PutAsync, length int) *wire.Codec {
	var out *wire.Codec
	options := put.Options
	if q.unopened() {
		options |= when(!k.put.byDefault && l.features&wire.FeatureDefaults != 0, wire.PutUnrecorded)
		out = q.conn.beginAPI(l, k, wire.TypePut1, 0)
		od := q.target.descriptor()
		if od.ObjectString == "" {
			od.Version = 1
		}
		od.Code(out)
	} else {
		out = q.conn.beginAPI(l, k, wire.TypePut, q.handle)
	}
	(&wire.Put{
		MD:     wire.MD{Version: 2, Descriptor: put.Descriptor},
		PMO:    wire.PMO{Version: 1, Options: options, Context: put.Context},
		Length: int32(length),
	}).Code(out)
	return out
}

// putAnswered reads the reply to a put in its standard form. It needs mu.
func (c *Conn) putAnswered(l *link, k *call, t wire.Type, in *wire.Codec) {
	if t == wire.TypePut1.Reply() {
		new(wire.OD).Code(in)
	}
	p, answer := k.put, &l.putReply
	answer.MD.Code(in)
	k.id = answer.MD.MsgID
	if p == nil {
		return
	}
	if p.queue.unopened() && p.Descriptor.Persistence == mq.PersistenceAsQueue {
		c.tracker.volatileNames.learn(p.queue, answer.MD.Persistence)
	}
	if p.reply != nil {
		answer.PMO.Code(in)
		*p.reply = PutReply{answer.MD.Descriptor, answer.PMO.ResolvedName, answer.PMO.ResolvedQueueManager, 0}
		p.reply.Descriptor.Persistence = p.Descriptor.Persistence
	}
}

func (q *Queue) contextHandle(c *Conn) (wire.Handle, error) {
	if q == nil || q.conn != c || q.err != nil {
		return 0, failure(mq.ContextHandleError, "ContextFrom must be a queue that is open on this connection")
	}
	return q.handle, nil
}

// followPut has the outcome of a put in logical order noted, unless the handle's position is lost.
func (q *Queue) followPut(k *call, flags int32, syncpoint bool) error {
	position := &q.positions.put
	k.position = position
	k.then = func(k *call) {
		if k.err == nil {
			position.advance(flags, syncpoint, k.unit)
		} else if errors.Is(k.err, mq.CallInterrupted) {
			position.lost = position.lost || flags&(mq.FlagInGroup|mq.FlagSegment) != 0
		}
	}
	return position.check()
}

// admitPut waits for a link and for room in the window.
func (q *Queue) admitPut(ctx context.Context, size int, options mq.PutOptions, isRequest bool) (*link, error) {
	c := q.conn
	for heldInPhase := 0; ; {
		awaited := &c.changed
		l, err := c.usable(ctx)
		err = cmp.Or(err, q.err)
		switch {
		case err != nil:
			return nil, err
		case options&mq.PutSyncpoint != 0 && c.unit.state == unitLost:
			return nil, errUnitLost()
		case size > l.maxMessage:
			return nil, l.fits(size)
		case c.window.full():
			awaited = &c.window.room
		case options&(mq.PutSyncpoint|mq.PutLogicalOrder) == 0 && !isRequest,
			c.mayBegin(when(isRequest, newRequest), &heldInPhase):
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
func (c *Confirm) Wait(ctx context.Context) (mq.ID, error) {
	if err := c.queue.conn.await(ctx, nil, &c.call, c.Done()); err != nil {
		return mq.ID{}, err
	}
	return c.call.id, nil
}

// Warning returns that of a put for which Wait has returned no error.
func (c *Confirm) Warning() mq.Reason { return c.call.warning }
