package qmgr

import (
	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/mq"
)

// skipBatch is how many messages Skip passes before it lets others have the lock.
const skipBatch = 1024

// NetPuts returns by how many the committed puts of this tenure exceed its gets, for each local queue
// on which they differ.
func (m *QueueManager) NetPuts() map[string]int {
	m.lock()
	defer m.unlock()
	net := map[string]int{}
	for _, q := range m.queues.byMessages {
		if puts, gets := q.Committed(); puts != gets && !q.deleted {
			net[q.name] = int(puts - gets)
		}
	}
	return net
}

// Browsable returns how many messages a browse of the handle's queue would meet now.
func (h *Handle) Browsable() int {
	h.c.m.lock()
	defer h.c.m.unlock()
	if h.q == nil {
		return 0
	}
	return h.q.Messages.Available()
}

// Skip moves the browse cursor over up to n messages without reading them, and returns over how many.
// An id that is not zero limits it to the messages that have that id.
func (h *Handle) Skip(n int, msgID, correlID mq.ID) (skipped int, err error) {
	if h.cursor == nil {
		return 0, mq.Errorf(mq.NotOpenForBrowse, "%q is not open for browsing", h.Name())
	}
	for skipped < n {
		wanted := min(n-skipped, skipBatch)
		passed, err := h.skipSome(wanted, msgID, correlID)
		skipped += passed
		if passed < wanted {
			return skipped, err
		}
	}
	return skipped, nil
}

func (h *Handle) skipSome(n int, msgID, correlID mq.ID) (int, error) {
	m := h.c.m
	m.lock()
	defer m.unlock()
	if err := h.gettable(true); err != nil {
		return 0, err
	}
	match := store.MatchIDs(msgID, correlID)
	for passed := range n {
		ref := h.cursor.Next(match)
		if ref == 0 {
			return passed, nil
		}
		h.cursor.Move(ref)
	}
	return n, nil
}
