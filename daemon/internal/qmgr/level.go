package qmgr

import (
	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

// requireLevel refuses a feature whose records the log's format level does not allow yet. It needs the lock.
func (c *core) requireLevel(level uint64, feature string) error {
	if has := c.store.Level(); has < level {
		return mq.Errorf(mq.FunctionNotSupported, "%s needs format level %d, and the queue manager has level %d: "+
			"upgrade every instance, and then run 'troika format %s --raise'", feature, level, has, c.opts.Name)
	}
	return nil
}

// foundingLevel returns the format level of a queue manager that this tenure is to create, and otherwise zero.
// It runs without the lock.
func (m *QueueManager) foundingLevel() uint64 {
	switch {
	case m.Object(catalog.QMgr.Key(m.opts.Name)) != nil:
		return 0
	case m.opts.FoundingLevel == nil:
		return store.FormatLevel
	default:
		return m.opts.FoundingLevel()
	}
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
