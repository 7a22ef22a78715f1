package qmgr

import (
	"context"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/daemon/internal/uow"
	"github.com/troika-mq/troika/internal/catalog"
)

// SaveMessages logs the non-persistent messages of the queues with NPMCLASS(HIGH), and returns how many
// they are once that is committed. If there is such a queue, the queue manager stops first, so that none
// of them is got afterwards.
func (m *QueueManager) SaveMessages(ctx context.Context) (int, error) {
	messages, err := m.stopAndCollect(ctx)
	if err != nil || len(messages) == 0 {
		return 0, err
	}
	return m.journal.Save(ctx, messages)
}

// keepingQueues returns the queues whose non-persistent messages outlast the tenure.
func (m *QueueManager) keepingQueues() (queues []*store.Queue) {
	for _, o := range m.store.UnsortedObjects(catalog.Queues) {
		if q := m.store.Queue(o.Name()); q != nil && !q.Temporary() && o.Text("NPMCLASS") == "HIGH" {
			queues = append(queues, q)
		}
	}
	return queues
}

func (m *QueueManager) stopAndCollect(ctx context.Context) (messages []store.Saved, err error) {
	m.lock()
	defer m.unlock()
	if m.stopped() != nil || len(m.keepingQueues()) == 0 {
		return nil, nil
	}
	defer context.AfterFunc(ctx, m.Stop)()
	// The messages of units that are being committed have yet to appear. No further unit commits.
	if err := m.journal.DrainUnlocking(); err != nil {
		return nil, err
	}
	inDoubt := map[store.Ref]bool{} // The other queue manager may have these, and the log cannot say which they are.
	for _, t := range m.channels.messagesInDoubt() {
		inDoubt[t.Ref] = true
	}
	for _, q := range m.keepingQueues() {
		messages = append(messages, q.Unsaved(inDoubt)...)
	}
	m.journal.Stop(uow.ErrStopping)
	return messages, nil
}
