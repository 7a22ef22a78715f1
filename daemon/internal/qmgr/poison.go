package qmgr

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/mq"
)

// A consumer never sees a message whose backout count has reached BOTHRESH: the queue manager moves
// it. An MQGET is given it like any other, since an MQI program reads the count and decides itself.

// retryInterval is how often the queue manager tries again to move a message that had nowhere to go.
const retryInterval = 30 * time.Second

// poisoned reports whether a message with this backout count has to be moved. Nothing is moved off
// the dead-letter queue, from which it could only come back.
func (m *QueueManager) poisoned(q *queue, backouts int32) bool {
	if backouts == 0 {
		return false
	}
	threshold := q.attrs.Load().backoutThreshold
	return threshold > 0 && backouts >= threshold && q.name != m.resolvedName(m.limits.Load().deadLetterQueue)
}

// leadsBack reports whether following BOQNAME from queue to queue returns to q.
func (m *QueueManager) leadsBack(q *queue) bool {
	seen := map[*queue]bool{}
	for at := q; at != nil && !seen[at] && at.attrs.Load().backoutThreshold > 0; {
		seen[at] = true
		if at = m.queue(m.resolvedName(at.attrs.Load().backoutQueue)); at == q {
			return true
		}
	}
	return false
}

// movePoison takes a message to the backout queue or, failing that, to the dead-letter queue unless
// it asks to be discarded. If neither takes it, or the report of its discarding, it is set aside.
// It may give the lock up.
func (m *QueueManager) movePoison(t taken, msg *Message) {
	c := m.self
	var moved, report *parcel
	refusal := errors.New("there is no BOQNAME, or it leads back to the queue")
	if name := t.q.attrs.Load().backoutQueue; name != "" && !m.leadsBack(t.q) {
		moved, refusal = c.pack(localQueue(name), msg)
	}
	var err error
	if refusal != nil && msg.Descriptor.Report&mq.ReportDiscardMessage == 0 {
		moved, err = c.packDeadLetter(localQueue(t.q.name), mq.BackoutThresholdReached, msg)
	}
	if refusal != nil && err == nil {
		report, err = c.packException(mq.BackoutThresholdReached, msg, moved)
	}
	switch {
	case m.stopped != nil:
	case err != nil:
		m.warn("A message has reached BOTHRESH and has nowhere to go, so consumers pass it over. "+
			"Give the queue a BOQNAME or the queue manager a DEADQ that takes it.", "queue", t.q.name, "boqname", refusal, "deadq", err)
		m.putAside(t)
	default:
		c.commitAlone(store.CallID{}, []taken{t}, moved, report)
	}
}

// putAside leaves a poison message on its queue, hidden from consumers.
func (m *QueueManager) putAside(t taken) {
	if m.setAside[t.q] == nil {
		m.setAside[t.q] = map[store.Bookmark]struct{}{}
	}
	m.setAside[t.q][m.store.Bookmark(t.ref)] = struct{}{}
	m.putBack([]taken{t})
}

// skipSetAside returns the store.Query.Skip of a consumer.
func (m *QueueManager) skipSetAside(q *queue) func(store.Ref) bool {
	aside := m.setAside[q]
	if aside == nil {
		return nil
	}
	return func(ref store.Ref) bool {
		_, skip := aside[m.store.Bookmark(ref)]
		return skip
	}
}

// retrySetAside retires what was set aside, when its time has come or a definition has changed.
func (m *QueueManager) retrySetAside() {
	now := m.opts.Clock.Now()
	if now.Before(m.retryAt) || m.retiring.len() > 0 {
		return
	}
	m.retryAt = now.Add(retryInterval)
	for q, aside := range m.setAside {
		for _, b := range slices.SortedFunc(maps.Keys(aside), store.Bookmark.Compare) {
			if ref := m.store.Locate(b); ref != 0 && m.store.Available(ref) {
				m.retire(q, ref, true)
			}
		}
	}
	clear(m.setAside)
	m.retryUnreported()
}
