package qmgr

import "github.com/troika-mq/troika/internal/mq"

// A persistent message that asks for an expiry report with all its data is to be returned to its
// sender. While that report has nowhere to go, the message stays on its queue: it counts in the
// depth, but no application is given it.

// packExpiryReport fails if the expired message has to be kept.
func (c *Conn) packExpiryReport(original *Message) (*parcel, error) {
	md := &original.Descriptor
	if md.Persistence == mq.Persistent && md.Report&expiryReport.withFullData == expiryReport.withFullData {
		return c.packLastReport(expiryReport, original)
	}
	return c.packReport(expiryReport, original), nil
}

// keepUnreported leaves an expired message held until retryUnreported.
func (m *QueueManager) keepUnreported(t taken, cause error) {
	m.warn("An expired message stays on its queue until it can be returned to its sender. "+
		"Make room on its reply-to queue, or give the queue manager a DEADQ that takes it.", "queue", t.q.name, "cause", cause)
	t.q.taken--
	t.q.unreported = append(t.q.unreported, m.store.Bookmark(t.ref))
	m.withUnreported[t.q] = struct{}{}
}

// retryUnreported gives the sweeper all the expired messages that were kept.
func (m *QueueManager) retryUnreported() {
	for q := range m.withUnreported {
		for _, message := range q.unreported {
			m.retiring.push(retiree{q: q, message: message, counted: true})
		}
		q.parked += len(q.unreported)
		q.unreported = nil
	}
	clear(m.withUnreported)
}
