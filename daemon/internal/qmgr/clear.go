package qmgr

import (
	"cmp"
	"context"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

// clearStep bounds the messages that one record removes from a queue that is being emptied, and
// with that how long any instance holds its mutex.
const clearStep = 8192

// Clear empties a local queue. It fails with mq.UnknownObjectName or mq.ObjectInUse.
func (m *QueueManager) Clear(ctx context.Context, name string) error {
	return m.empty(ctx, false, func() (*queue, error) { return m.unusedQueue(name) })
}

func (m *QueueManager) unusedQueue(name string) (*queue, error) {
	switch q := m.queue(name); {
	case q == nil:
		return nil, mq.Errorf(mq.UnknownObjectName, "local queue %q does not exist", name)
	case q.emptying != nil:
		return nil, mq.Errorf(mq.ObjectInUse, "queue %q is being cleared or deleted: wait for that to end", name)
	case q.handles > 0:
		return nil, mq.Errorf(mq.ObjectInUse, "queue %q is open: end the applications that use it", name)
	case q.incoming+q.taken > 0:
		return nil, mq.Errorf(mq.ObjectInUse, "queue %q has uncommitted messages: wait for their units of work to end", name)
	default:
		return q, nil
	}
}

// empty clears or deletes the queue that admit, which runs under the lock, returns. The queue
// cannot be opened until the last record is applied: otherwise a later record could name a message
// or a queue that is gone.
func (m *QueueManager) empty(ctx context.Context, deleting bool, admit func() (*queue, error)) error {
	m.lock()
	var q *queue
	err := cmp.Or(m.stopped, ctx.Err())
	if err == nil {
		q, err = admit()
	}
	if err == nil {
		q.emptying = make(chan struct{})
		m.drain(q)
	}
	m.unlock()
	if err != nil {
		return err
	}

	m.admin.Lock()
	defer m.admin.Unlock()
	m.lock()
	if m.stopped != nil {
		m.unlock()
		return errInterrupted
	}
	if q.sealed = true; deleting {
		m.markDeleted(q)
		m.append(store.AppendDelete(nil, catalog.QLocal.Key(q.name)), nil)
	} else {
		m.append(store.AppendClear(nil, q.messages.ID()), nil)
	}
	return m.unlockAndAwait(func() {
		close(q.emptying)
		q.unreported = nil
		if q.emptying, q.sealed = nil, false; deleting {
			delete(m.queues, q.messages)
		}
	})
}

// drain removes all but the last step's messages, and gives the lock up after each step.
func (m *QueueManager) drain(q *queue) {
	for m.stopped == nil && q.messages.Available() > clearStep {
		step := make([]taken, clearStep)
		for i := range step {
			ref := q.messages.First(store.Match{})
			step[i] = m.take(q, ref, m.store.Entry(ref))
		}
		m.self.remove(store.CallID{}, step)
		m.self.catchUp()
	}
}
