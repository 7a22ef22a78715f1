package dlq

import (
	"context"
	"errors"
	"fmt"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/mq"
)

// apply carries out a rule on the message under the cursor, in one unit of work. A refusal is the
// destination's, and leaves the message where it was. An error is the handler's own.
func (h *handler) apply(ctx context.Context, r *rule, l *deadLetter) (refusal, err error) {
	var target *client.Queue
	if r.action != discard {
		if target, refusal = h.openTarget(ctx, r, l); refusal != nil {
			return refusal, handlerError(ctx, refusal)
		}
		defer target.Close(ctx)
	}
	m, err := h.queue.Get(ctx, client.GetOptions{UnderCursor: true, Syncpoint: true})
	if err == nil && target != nil {
		refusal = h.send(ctx, target, r, m)
	}
	if err != nil || refusal != nil {
		return refusal, errors.Join(err, handlerError(ctx, refusal), h.conn.Backout(ctx))
	}
	return nil, h.conn.Commit(context.WithoutCancel(ctx))
}

func (h *handler) openTarget(ctx context.Context, r *rule, l *deadLetter) (*client.Queue, error) {
	name, queueManager := r.destination(l)
	options := client.OpenOptions{Output: true, QueueManager: queueManager, Context: client.PassAllContext}
	if r.asSender {
		options.AlternateUser = l.UserID
		if l.UserID == "" {
			return nil, errors.New("PUTAUT(CTX) needs a user, and the message names none")
		}
	}
	target, err := h.conn.Open(ctx, name, options)
	switch {
	case err != nil:
		return nil, err
	case target.Name() != name:
		return nil, errors.Join(fmt.Errorf("%s is a model queue", name), target.Delete(ctx, client.DeleteOptions{}))
	case target.ResolvedName() == h.queue.ResolvedName() && (queueManager == "" || queueManager == h.conn.QueueManager()):
		return nil, errors.Join(fmt.Errorf("%s is the queue that the message is on", name), target.Close(ctx))
	}
	return target, nil
}

func (h *handler) send(ctx context.Context, target *client.Queue, r *rule, m *client.Message) error {
	l, err := deadLetterOf(m)
	if err != nil {
		return err
	}
	_, err = target.Put(ctx, r.outgoing(l),
		client.PutOptions{Syncpoint: true, Context: client.PassAllContext, ContextFrom: h.queue})
	return err
}

// handlerError returns the refusal if it comes from the connection or the context, and not from the destination.
func handlerError(ctx context.Context, refusal error) error {
	switch client.ReasonOf(refusal) {
	case client.ErrBackedOut, client.ErrCallInterrupted, client.ErrQuiescing, client.ErrStopping:
		return refusal
	}
	return ctx.Err()
}

// unlessTransient drops an error after which the message is either gone or met again.
func unlessTransient(err error) error {
	switch client.ReasonOf(err) {
	case client.ErrBackedOut, client.ErrCallInterrupted, client.Reason(mq.NoMsgUnderCursor):
		return nil
	}
	return err
}
