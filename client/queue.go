package client

import (
	"cmp"
	"context"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqi"
)

// A Queue is an open queue, topic or subscription. A reconnection opens it again, with its selector;
// if that is refused, its calls return the refusal. A dynamic queue that is gone by then, as a temporary
// one always is, is made again under the same name, empty.
type Queue struct {
	raw        *mqi.Queue
	rawHeaders bool
}

func when[T any](condition bool, flag T) (none T) {
	if condition {
		return flag
	}
	return none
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
	}
	return nil
}

// Open opens a queue, or makes one from a model queue. Names are case-sensitive.
func (c *Conn) Open(ctx context.Context, name string, opts OpenOptions) (*Queue, error) {
	return c.open(ctx, mqi.Target{Type: mq.ObjectQueue, Name: name}, name, opts)
}

// open completes the target from the options. name is for an error.
func (c *Conn) open(ctx context.Context, t mqi.Target, name string, opts OpenOptions) (*Queue, error) {
	if err := opts.check(); err != nil {
		return nil, callError("open", name, err)
	}
	t.Options, t.QueueManager, t.DynamicName = opts.flags(), opts.QueueManager, cmp.Or(opts.DynamicName, "AMQ.*")
	t.AlternateUser, t.Selector = opts.AlternateUser, opts.Selector
	raw, err := c.raw.Open(ctx, t)
	if err != nil {
		return nil, callError("open", nameUnlessFaulty(name, err), err)
	}
	return &Queue{raw, opts.RawHeaders}, nil
}

// nameUnlessFaulty keeps a name that is too long, or is not text, out of the start of an error.
func nameUnlessFaulty(name string, err error) string {
	switch mqi.ReasonOf(err) {
	case mq.ObjectNameError, mq.TopicStringError, mq.SubNameError:
		return ""
	}
	return name
}

// Name returns the name that was opened, or that of the queue which a model queue made.
func (q *Queue) Name() string { return q.raw.Name() }

// ResolvedName returns the name of the queue that an alias stood for when it was opened, and otherwise Name.
func (q *Queue) ResolvedName() string { return q.raw.ResolvedName() }

// Close closes the queue and its consumer, and ends its waiting gets. Work in a unit stays there.
// The queue is closed whatever the error. Close may be called again.
func (q *Queue) Close(ctx context.Context) error {
	return callError("close", q.Name(), q.raw.Close(ctx))
}

// Delete closes a dynamic queue and deletes it. The queue is closed whatever the error. A temporary
// queue needs no Delete: it ends when the Queue that made it is closed.
func (q *Queue) Delete(ctx context.Context, opts DeleteOptions) error {
	err := q.raw.CloseWith(ctx, cmp.Or(when(opts.Purge, mq.CloseDeletePurge), mq.CloseDelete))
	closeErr := q.raw.Close(ctx)
	return callError("delete", q.Name(), cmp.Or(err, closeErr))
}
