package qmgr

import (
	"cmp"
	"slices"
	"time"

	"github.com/troika-mq/troika/internal/mq"
)

// ConnStatus is a connection's state.
type ConnStatus struct {
	ID uint64
	Identity
	Uncommitted int       // the puts and gets in its unit of work
	UnitBegan   time.Time // counts only if Uncommitted is not zero
	Handles     []HandleStatus
}

// HandleStatus is an open object's state.
type HandleStatus struct {
	Type               mq.ObjectType
	Name, ResolvedName string
	Options            mq.OpenOptions
	Exclusive          bool // its input is
	Waiting            bool // a get or consumer is waiting for a message
	Consuming          bool
}

// ConnStatuses returns the state of every connection, oldest first.
func (m *QueueManager) ConnStatuses() []ConnStatus {
	m.lock()
	statuses := make([]ConnStatus, 0, len(m.connections))
	for _, c := range m.connections {
		s := ConnStatus{ID: c.id, Identity: c.identity, Uncommitted: c.unit.Size(), UnitBegan: c.unit.Began}
		for h := range c.handles {
			s.Handles = append(s.Handles, HandleStatus{
				Type: h.typ, Name: h.Name(), ResolvedName: h.ResolvedName(), Options: h.opts,
				Exclusive: h.opts&openInput != 0 && h.q.exclusive, Waiting: len(h.waiting) > 0, Consuming: h.consumer != nil,
			})
		}
		statuses = append(statuses, s)
	}
	m.unlock()
	slices.SortFunc(statuses, func(a, b ConnStatus) int { return cmp.Compare(a.ID, b.ID) })
	for _, s := range statuses {
		slices.SortFunc(s.Handles, func(a, b HandleStatus) int {
			return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Options, b.Options))
		})
	}
	return statuses
}

// StopConnection is STOP CONN: it closes the connection and has its front end drop the
// application. It reports whether there was such a connection.
func (m *QueueManager) StopConnection(id uint64) bool {
	m.lock()
	c := m.connections[id]
	m.unlock()
	if c == nil {
		return false
	}
	if c.identity.Stop != nil { // first, or the application would see a failure and reconnect
		c.identity.Stop()
	}
	c.Close()
	return true
}
