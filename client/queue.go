package client

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// A Queue is an open queue, topic or subscription. A reconnection opens it again, with its selector;
// if that is refused, its calls return the refusal. A dynamic queue that is gone by then, as a temporary
// one always is, is made again under the same name, empty.
type Queue struct {
	conn    *Conn
	kind    mq.ObjectType
	options OpenOptions
	topic   *topicTarget
	// These are set by the first open.
	name, resolved string
	model          string // that made the queue, if one did

	handle    wire.Handle // on the present link
	err       error       // why it can no longer be used
	bound     boundTo
	positions groupPositions
	inHand    bool // the last get has left a browse cursor or saved context
	// volatile says that the default was not to be persistent when the queue was last opened for output.
	volatile bool
}

var contextOptions = [...]struct {
	open mq.OpenOptions
	put  mq.PutOptions
}{
	DefaultContext: {},
	NoContext:      {0, mq.PutNoContext},
	PassIdentity:   {mq.OpenPassIdentity, mq.PutPassIdentity},
	PassAllContext: {mq.OpenPassAllContext, mq.PutPassAllContext},
	SetIdentity:    {mq.OpenSetIdentity, mq.PutSetIdentity},
	SetAllContext:  {mq.OpenSetAllContext, mq.PutSetAllContext},
}

func when[T any](condition bool, flag T) (none T) {
	if condition {
		return flag
	}
	return none
}

func (o *OpenOptions) purposes() mq.OpenOptions {
	return cmp.Or(when(o.Exclusive, mq.OpenInputExclusive), when(o.Shared, mq.OpenInputShared),
		when(o.Input, mq.OpenInputAsQueue)) |
		when(o.Output, mq.OpenOutput) | when(o.Browse, mq.OpenBrowse) | when(o.Inquire,
		mq.OpenInquire) | when(o.Set, mq.OpenSet)
}

func (o *OpenOptions) flags() mq.OpenOptions {
	flags := o.purposes() | when(o.SaveContext, mq.OpenSaveAllContext) | when(o.AlternateUser != "",
		mq.OpenAlternateUser) |
		when(!o.WhileQuiescing, mq.OpenFailIfQuiescing) | bindOptions[o.Bind]
	for _, allowed := range contextOptions[:o.Context+1] {
		flags |= allowed.open
	}
	return flags
}

func (o *OpenOptions) check() error {
	switch {
	case o.purposes() == 0:
		return failure(ErrOptions, "set Input, Output, Browse, Inquire or Set")
	case o.Shared && o.Exclusive:
		return failure(ErrOptions, "set Shared or Exclusive, not both")
	case o.Bind > BindOnGroup:
		return failure(ErrOptions, "%d is no Binding", o.Bind)
	case o.Context > SetAllContext:
		return failure(ErrOptions, "%d is no ContextMode", o.Context)
	case len(o.AlternateUser) > mq.UserIDLength || !plainText(o.AlternateUser):
		return failure(ErrOptions, "%.60q is not a user of up to 12 characters", o.AlternateUser)
	case len(o.Selector) > mq.MaxSelectionLength:
		return failure(ErrSelectorSyntax, "the selector has %d bytes and the limit is %d: shorten it",
			len(o.Selector), mq.MaxSelectionLength)
	}
	return nil
}

func checkNames(names ...string) error {
	for _, name := range names {
		if len(name) > mq.NameLength || !plainText(name) {
			return failure(Reason(mq.ObjectNameError), "%.60q is not a name of up to 48 characters", name)
		}
	}
	return nil
}

// Open opens a queue, or makes one from a model queue. Names are case-sensitive.
func (c *Conn) Open(ctx context.Context, name string, opts OpenOptions) (*Queue, error) {
	return c.open(ctx, mq.ObjectQueue, name, opts)
}

func (c *Conn) open(ctx context.Context, kind mq.ObjectType, name string, opts OpenOptions) (*Queue, error) {
	if err := checkNames(name, opts.QueueManager, opts.DynamicName); err != nil {
		return nil, callError("open", "", err)
	}
	if err := opts.check(); err != nil {
		return nil, callError("open", name, err)
	}
	return (&Queue{conn: c, kind: kind, name: name, options: opts}).open(ctx)
}

func (q *Queue) open(ctx context.Context) (*Queue, error) {
	c, name, opts := q.conn, q.name, &q.options
	_, err := c.invoke(ctx, func(l *link, k *call) error {
		k.then = func(k *call) {
			if k.err == nil {
				q.opened(l, k)
				c.queues[q] = struct{}{}
				if q.err != nil {
					q.release(l)
				}
			}
		}
		// Sent twice, the call would find the queue that it made the first time in its way.
		k.effect = when(opts.DynamicName != "" && !strings.HasSuffix(opts.DynamicName, "*"), notIdempotent)
		q.codeOpen(c.beginAPI(l, k, wire.TypeOpen, 0), name, cmp.Or(opts.DynamicName, "AMQ.*"), "")
		l.out.End(nil)
		return nil
	})
	if err != nil {
		// If ctx ended, the server may yet open the queue, and nobody would close it.
		c.mu.Lock()
		q.err = err
		q.release(c.link)
		c.mu.Unlock()
		return nil, callError("open", name, err)
	}
	return q, nil
}

// plainText reports whether s can travel in a field that a NUL would cut short.
func plainText(s string) bool {
	return !strings.ContainsFunc(s, func(c rune) bool { return c < ' ' || c == 0x7F })
}

func (q *Queue) codeOpen(out *wire.Codec, name, dynamicName, bound string) {
	o := &q.options
	t := cmp.Or(q.topic, &topicTarget{object: name})
	(&wire.OD{
		Version: 4, Type: cmp.Or(q.kind, mq.ObjectQueue), Name: t.object, QueueManager: o.QueueManager,
		DynamicName:   dynamicName,
		AlternateUser: o.AlternateUser, Selection: o.Selector, ResolvedQueueManager: bound, ObjectString: t.text,
	}).Code(out)
	wire.Word(out, new(o.flags()))
	if o.Output {
		(&wire.FOPA{Version: 1}).Code(out)
	}
	t.subscribe.Code(out)
}

// decodeOpen reads the reply to an open that succeeded.
func decodeOpen(in *wire.Codec) (od wire.OD, volatile bool) {
	var defaults wire.FOPA
	od.Code(in)
	wire.Word(in, new(mq.OpenOptions))
	defaults.Code(in)
	return od, defaults.Persistence != mq.Persistent
}

// opened takes the handle and the names from the reply to the first open.
func (q *Queue) opened(l *link, k *call) {
	od, volatile := decodeOpen(new(k.decoder()))
	q.handle, q.resolved, q.volatile = k.handle, cmp.Or(od.ResolvedName, q.name), volatile
	q.bound = boundTo{od.ResolvedQueueManager, l.queueManagerID}
	if q.topic != nil { // a reconnection must not delete what another has made meanwhile
		q.topic.subscribe.Flags &^= wire.SubscribeReplace
	} else if od.Name != "" && od.Name != q.name {
		q.model, q.name = q.name, od.Name
		q.conn.sessions.replies.made(q.name)
	}
}

// release forgets an open queue, and returns the call that closes its handle if l is not nil.
func (q *Queue) release(l *link) *call {
	c := q.conn
	_, open := c.queues[q]
	delete(c.queues, q)
	if !open || l == nil || c.err != nil {
		return nil
	}
	k := new(call)
	wire.Word(c.beginAPI(l, k, wire.TypeClose, q.handle), new(mq.CloseOptions))
	l.out.End(nil)
	l.out.FlushAsync()
	return k
}

// Name returns the name that was opened, or that of the queue which a model queue made.
func (q *Queue) Name() string { return q.name }

// ResolvedName returns the name of the queue that an alias stood for when it was opened, and otherwise Name.
func (q *Queue) ResolvedName() string { return q.resolved }

// Close closes the queue and its consumer, and ends its waiting gets. Work in a unit stays there.
// The queue is closed whatever the error. Close may be called again.
func (q *Queue) Close(ctx context.Context) error {
	c := q.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	q.err = failure(ErrHandleClosed, "the queue was closed")
	if q.model != "" {
		c.sessions.replies.closed(q.name)
	}
	consumers := q.stopConsumers()
	err := c.awaitRelease(ctx, q.release(c.link))
	for _, k := range consumers {
		if doubt := k.flush(ctx); doubt != nil {
			err = doubt
		}
	}
	return callError("close", q.name, err)
}

func (q *Queue) stopConsumers() (stopped []*Consumer) {
	for _, k := range q.conn.consumers.byID {
		if k.queue == q {
			k.stop()
			stopped = append(stopped, k)
		}
	}
	return stopped
}

// Delete closes a dynamic queue and deletes it. The queue is closed whatever the error. A temporary
// queue needs no Delete: it ends when the Queue that made it is closed.
func (q *Queue) Delete(ctx context.Context, opts DeleteOptions) error {
	c := q.conn
	_, err := c.invoke(ctx, func(l *link, k *call) error {
		if q.err != nil {
			return q.err
		}
		q.err = failure(ErrHandleClosed, "the queue was closed")
		q.stopConsumers()
		delete(c.queues, q)
		k.effect = notIdempotent
		wire.Word(c.beginAPI(l, k, wire.TypeClose, q.handle),
			new(cmp.Or(when(opts.Purge, mq.CloseDeletePurge), mq.CloseDelete)))
		l.out.End(nil)
		// A refusal leaves the handle open. Otherwise this finds no handle, which does no harm.
		wire.Word(c.beginAPI(l, new(call), wire.TypeClose, q.handle), new(mq.CloseOptions))
		l.out.End(nil)
		return nil
	})
	closeErr := q.Close(ctx)
	return callError("delete", q.name, cmp.Or(err, closeErr))
}

// awaitRelease waits, with mu held, for a call that frees something. Losing the link frees it too.
func (c *Conn) awaitRelease(ctx context.Context, k *call) error {
	if k == nil {
		return nil
	}
	for !k.finished.Load() {
		if err := c.waitUnlocked(ctx, &k.done); err != nil {
			return err
		}
	}
	if errors.Is(k.err, errRetry) {
		return nil
	}
	return k.err
}
