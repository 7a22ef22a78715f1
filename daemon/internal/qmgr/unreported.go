package qmgr

import (
	"github.com/troika-mq/troika/daemon/internal/uow"
	"github.com/troika-mq/troika/internal/mq"
)

// A persistent message that asks for an expiry report with all its data is to be returned to its
// sender. While that report has nowhere to go, the message stays on its queue: it counts in the
// depth, but no application is given it.

// expiryReportUnlocking fails if the expired message has to be kept.
func (rs *reserver) expiryReportUnlocking(original *Message) (*uow.Reservation, error) {
	md := &original.Descriptor
	if md.Persistence == mq.Persistent && md.Report&expiryReport.withFullData == expiryReport.withFullData {
		return rs.lastReportUnlocking(expiryReport, original)
	}
	return rs.reportUnlocking(expiryReport, original), nil
}

// keepUnreported leaves an expired message held until retryUnreported.
func (sw *sweeper) keepUnreported(q *queue, t uow.Taken, cause error) {
	sw.warn("An expired message stays on its queue until it can be returned to its sender. "+
		"Make room on its reply-to queue, or give the queue manager a DEADQ that takes it.", "queue", q.name, "cause", cause)
	t.Disown()
	q.unreported = append(q.unreported, sw.store.Bookmark(t.Ref))
	sw.withUnreported[q] = struct{}{}
}

// retryUnreported gives the sweeper all the expired messages that were kept.
func (sw *sweeper) retryUnreported() {
	for q := range sw.withUnreported {
		for _, message := range q.unreported {
			sw.queued.Push(sweepItem{q: q, message: message, counted: true})
		}
		q.heldInDepth += len(q.unreported)
		q.unreported = nil
	}
	clear(sw.withUnreported)
}
