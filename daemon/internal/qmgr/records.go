package qmgr

import (
	"cmp"
	"context"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/catalog"
)

// StoreRecords stores and deletes many objects of a type that MQSC does not know, and waits for the
// log once. Its caller is their only writer, and each is far smaller than a log record. A failover
// may keep only the first few.
func (m *QueueManager) StoreRecords(ctx context.Context, objects []*catalog.Object, deleted []catalog.Key) error {
	if err := m.journal.WaitRoom(ctx); err != nil {
		return err
	}
	m.lock()
	defer m.unlock()
	if err := cmp.Or(m.stopped(), ctx.Err()); err != nil {
		return err
	}
	for _, o := range objects {
		m.journal.Append(store.AppendDefine(nil, 0, o))
	}
	for _, key := range deleted {
		if m.store.Object(key) != nil {
			m.journal.Append(store.AppendDelete(nil, key))
		}
	}
	return m.journal.AwaitUnlocking()
}

// RaiseFormat raises the format level. The caller has made sure that every instance reads it.
func (m *QueueManager) RaiseFormat(level uint64) error {
	m.lock()
	defer m.unlock()
	if err := m.stopped(); err != nil {
		return err
	}
	m.journal.Append(store.AppendRaise(nil, level))
	return m.journal.AwaitUnlocking()
}
