package qmgr

import "github.com/troika-mq/troika/daemon/internal/store"

// RaiseFormat raises the format level. The caller has made sure that every instance reads it.
func (m *QueueManager) RaiseFormat(level uint64) error {
	m.lock()
	if err := m.stopped; err != nil {
		m.unlock()
		return err
	}
	m.append(store.AppendRaise(nil, level), nil)
	return m.unlockAndAwait(func() {})
}
