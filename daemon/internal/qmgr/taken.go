package qmgr

import (
	"slices"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/ha"
)

// A taken message is held for one getter, who must remove it, give it back or put it back.
type taken struct {
	q   *queue
	ref store.Ref
	lsn ha.LSN // zero if it is only in memory
	// persistent is what its descriptor has told a consumer. A publication's copy can be so, and yet be only in memory.
	persistent bool
}

func (m *QueueManager) take(q *queue, ref store.Ref, entry store.Entry) taken {
	m.store.Hold(ref)
	q.taken++
	return taken{q: q, ref: ref, lsn: entry.LSN}
}

func persistentLSNs(messages []taken) []ha.LSN {
	lsns := make([]ha.LSN, 0, len(messages))
	for _, t := range messages {
		if t.lsn != 0 {
			lsns = append(lsns, t.lsn)
		}
	}
	slices.Sort(lsns)
	return lsns
}

// remove removes messages outside a unit of work.
func (c *Conn) remove(caller store.CallID, messages []taken) {
	m := c.m
	lsns := persistentLSNs(messages)
	if len(lsns) == 0 && len(messages) > 0 {
		c.rememberVolatile(caller, false, nil)
	}
	for part := range slices.Chunk(lsns, m.lsnsPerRecord()) {
		m.scratch = store.AppendCommit(m.scratch[:0], caller, nil, part)
		c.append(m.scratch, nil)
	}
	m.forget(messages)
}

// forget finishes with messages whose removal has been appended. The persistent ones stay held
// until it is applied.
func (m *QueueManager) forget(messages []taken) {
	m.counters.removed += uint64(len(messages))
	for _, t := range messages {
		t.q.taken--
		t.q.gets++
		if t.lsn == 0 {
			m.store.RemoveVolatile(t.ref)
		}
	}
}

// giveBack returns messages that the application has seen, with their backout counts raised. They
// are available at once, so no later message overtakes them while the counts are being written.
func (c *Conn) giveBack(messages []taken) {
	m := c.m
	for _, t := range messages {
		if entry := m.store.RaiseBackouts(t.ref); t.lsn != 0 {
			m.scratch = store.AppendBackouts(m.scratch[:0], t.lsn, entry.Backouts)
			c.append(m.scratch, nil)
		}
	}
	m.putBack(messages)
	var last *queue
	for _, t := range messages {
		if t.q != last {
			m.triggerIfUnserved(t.q)
		}
		last = t.q
	}
}

// putBack returns messages as they were.
func (m *QueueManager) putBack(messages []taken) {
	refs := make([]store.Ref, len(messages))
	for i, t := range messages {
		refs[i] = t.ref
		t.q.taken--
	}
	m.store.Release(refs)
}
