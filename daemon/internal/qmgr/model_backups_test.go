package qmgr

import (
	"slices"
	"testing/synctest"

	"github.com/troika-mq/troika/internal/mq"
)

// Checkpoints, which are taken amid open units of work. A replica may install one at any time, and a
// backup is one that a new queue manager starts from later.

type modelBackups struct {
	*model
	queues []modelQueue // as a restore of the backup should have them
}

func (x *model) addBackups() {
	b := &modelBackups{model: x}
	x.addStep(3, b.installStep)
	x.addStep(4, b.backUpOrRestoreStep)
}

func (b *modelBackups) installStep(*modelApp) bool {
	b.note("the replica installs a checkpoint")
	b.log.replica.install(b.log.active.checkpoint())
	return true
}

func (b *modelBackups) backUpOrRestoreStep(*modelApp) bool {
	if b.backup != nil {
		b.restore()
		return true
	}
	b.note("a backup is taken")
	b.backup, b.queues = oneOf(b.model, b.log.active, b.log.replica).checkpoint(), nil
	for _, q := range b.model.queues {
		if q.use == unmodelled || q.use == forNotices || q.temporary || q.orphan || q.unreadable() != mq.None {
			continue
		}
		saved := modelQueue{name: q.name}
		for _, msg := range q.messages {
			restored := new(*msg)
			if restored.survive(); restored.logged && (restored.state == available || restored.state == waiting) {
				saved.messages = append(saved.messages, restored)
			}
		}
		b.queues = append(b.queues, saved)
	}
	return true
}

// restore starts another queue manager from the backup, and compares its queues.
func (b *modelBackups) restore() {
	b.note("the backup is restored")
	active, replica := newInstance(b.T), newInstance(b.T)
	active.install(b.backup)
	replica.install(b.backup)
	log := newFakeLog(active, replica, b.log.committed, testMaxRecord)
	defer log.end()
	m, err := New(b.Context(), active.store, log, b.opts)
	b.ok(err)
	synctest.Wait()
	c := m.ConnectInternal("restore")
	for _, q := range b.queues {
		want := append(q.available(), b.dueOf(q.messages)...)
		slices.SortStableFunc(want, func(a, b *modelMessage) int { return int(b.lane - a.lane) })
		b.checkQueue(c, q.name, slices.DeleteFunc(want, b.expired))
	}
	b.ok(log.check())
	b.backup = nil
}
