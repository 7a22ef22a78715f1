package qmgr

import (
	"cmp"
	"context"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/daemon/internal/uow"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

// clearStep bounds the messages that one record removes from a queue that is being emptied, and
// with that how long any instance holds its mutex.
const clearStep = 8192

// Clear empties a local queue. It fails with mq.UnknownObjectName or mq.ObjectInUse.
func (m *QueueManager) Clear(ctx context.Context, name string) error {
	return m.definitions.empty(ctx, false, func() (*queue, error) { return m.queues.unused(name) })
}

func (qt *queueTable) unused(name string) (*queue, error) {
	switch q := qt.local(name); {
	case q == nil:
		return nil, mq.Errorf(mq.UnknownObjectName, "local queue %q does not exist", name)
	case q.emptying != nil:
		return nil, mq.Errorf(mq.ObjectInUse, "queue %q is being cleared or deleted: wait for that to end", name)
	case q.handles > 0:
		return nil, mq.Errorf(mq.ObjectInUse, "queue %q is open: end the applications that use it", name)
	case q.Uncommitted() > 0:
		return nil, mq.Errorf(mq.ObjectInUse, "queue %q has uncommitted messages: wait for their units of work to end", name)
	default:
		return q, nil
	}
}

// empty clears or deletes the queue that admit, which runs under the lock, returns. The queue
// cannot be opened until the last record is applied: otherwise a later record could name a message
// or a queue that is gone.
func (defs *definitions) empty(ctx context.Context, deleting bool, admit func() (*queue, error)) error {
	defs.lock()
	var q *queue
	err := cmp.Or(defs.stopped(), ctx.Err())
	if err == nil {
		q, err = admit()
	}
	if err == nil {
		q.emptying = make(chan struct{})
		defs.drainUnlocking(q)
	}
	defs.unlock()
	if err != nil {
		return err
	}

	defs.changing.Lock()
	defer defs.changing.Unlock()
	defs.lock()
	defer defs.unlock()
	if defs.stopped() != nil {
		return uow.ErrInterrupted
	}
	q.sealed = true
	if deleting {
		defs.queues.markDeleted(q)
		defs.journal.Append(store.AppendDelete(nil, catalog.QLocal.Key(q.name)))
	} else {
		defs.journal.Append(store.AppendClear(nil, q.Messages.ID()))
	}
	return defs.journal.AwaitUnlocking(func() {
		close(q.emptying)
		q.unreported = nil
		q.emptying, q.sealed = nil, false
		if deleting {
			delete(defs.queues.byMessages, q.Messages)
		}
	})
}

// drainUnlocking removes all but the last step's messages, and gives the lock up after each step.
func (defs *definitions) drainUnlocking(q *queue) {
	for defs.stopped() == nil && q.Messages.Available() > clearStep {
		step := make([]uow.Taken, clearStep)
		for i := range step {
			ref := q.Messages.First(store.Match{})
			step[i] = q.Take(ref)
		}
		defs.stream.Commit(store.CallID{}, step)
		defs.stream.CatchUpUnlocking()
	}
}
