package qmgr

import (
	"cmp"
	"context"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

// StoreRecords stores and deletes many objects of a type that MQSC does not know, and waits for the
// log once. Its caller is their only writer, and each is far smaller than a log record. A failover
// may keep only the first few.
func (m *QueueManager) StoreRecords(ctx context.Context, objects []*catalog.Object, deleted []catalog.Key) error {
	if err := m.waitRoom(ctx); err != nil {
		return err
	}
	m.lock()
	if err := cmp.Or(m.stopped, ctx.Err()); err != nil {
		m.unlock()
		return err
	}
	before := m.appended
	for _, o := range objects {
		m.append(store.AppendDefine(nil, 0, o), nil)
	}
	for _, key := range deleted {
		if m.store.Object(key) != nil {
			m.append(store.AppendDelete(nil, key), nil)
		}
	}
	if m.appended == before {
		m.unlock()
		return nil
	}
	return m.unlockAndAwait(func() {})
}

// ConnectInternal returns a connection for a part of the queue manager. It has every authority, is
// not shown or counted, and does not hold up a stop.
func (m *QueueManager) ConnectInternal(applName string) *Conn {
	c := &Conn{m: m, identity: Identity{ApplName: applName, ApplType: mq.ApplTypeQMgr},
		closed: make(chan struct{}), handles: map[*Handle]struct{}{}, unit: &unit{}}
	c.initConfirms()
	return c
}
