package qmgr

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/daemon/internal/uow"
	"github.com/troika-mq/troika/internal/mq"
)

// A consumer never sees a message whose backout count has reached BOTHRESH: the queue manager moves
// it. An MQGET is given it like any other, since an MQI program reads the count and decides itself.

// retryInterval is how often the queue manager tries again to move a message that had nowhere to go.
const retryInterval = 30 * time.Second

// poisoned reports whether a message with this backout count has to be moved. Nothing is moved off
// the dead-letter queue, from which it could only come back.
func (q *queue) poisoned(backouts int32) bool {
	if backouts == 0 {
		return false
	}
	threshold := q.attrs.Load().backoutThreshold
	return threshold > 0 && backouts >= threshold && q.name != q.table.deadLetterName()
}

// leadsBack reports whether following BOQNAME from queue to queue returns to q.
func (qt *queueTable) leadsBack(q *queue) bool {
	seen := map[*queue]bool{}
	for at := q; at != nil && !seen[at] && at.attrs.Load().backoutThreshold > 0; {
		seen[at] = true
		at = qt.local(qt.resolvedName(at.attrs.Load().backoutQueue))
		if at == q {
			return true
		}
	}
	return false
}

// movePoisonUnlocking takes a message to the backout queue or, failing that, to the dead-letter queue unless
// it asks to be discarded. If neither takes it, or the report of its discarding, it is set aside.
// It may give the lock up.
func (sw *sweeper) movePoisonUnlocking(q *queue, t uow.Taken, msg *Message) {
	var moved, report *uow.Reservation
	refusal := errors.New("there is no BOQNAME, or it leads back to the queue")
	if name := q.attrs.Load().backoutQueue; name != "" && !sw.queues.leadsBack(q) {
		moved, refusal = sw.internal.reserveUnlocking(localQueue(name), msg)
	}
	var err error
	if refusal != nil && msg.Descriptor.Report&mq.ReportDiscardMessage == 0 {
		moved, err = sw.internal.deadLetterUnlocking(localQueue(q.name), mq.BackoutThresholdReached, msg)
	}
	if refusal != nil && err == nil {
		report, err = sw.internal.exceptionReportUnlocking(mq.BackoutThresholdReached, msg, moved)
	}
	switch {
	case sw.stopped() != nil:
	case err != nil:
		sw.warn("A message has reached BOTHRESH and has nowhere to go, so consumers pass it over. "+
			"Give the queue a BOQNAME or the queue manager a DEADQ that takes it.", "queue", q.name, "boqname", refusal, "deadq", err)
		sw.setAside(q, t)
	default:
		sw.stream.Commit(store.CallID{}, []uow.Taken{t}, moved, report)
	}
}

// setAside leaves a poison message on its queue, hidden from consumers.
func (sw *sweeper) setAside(q *queue, t uow.Taken) {
	if sw.aside[q] == nil {
		sw.aside[q] = map[store.Bookmark]struct{}{}
	}
	sw.aside[q][sw.store.Bookmark(t.Ref)] = struct{}{}
	sw.stream.Release(t)
}

// skipSetAside returns the store.Query.Skip of a consumer.
func (sw *sweeper) skipSetAside(q *queue) func(store.Ref) bool {
	aside := sw.aside[q]
	if aside == nil {
		return nil
	}
	return func(ref store.Ref) bool {
		_, skip := aside[sw.store.Bookmark(ref)]
		return skip
	}
}

// retrySetAside retires what was set aside, when its time has come or a definition has changed.
func (sw *sweeper) retrySetAside() {
	now := sw.opts.Clock.Now()
	if now.Before(sw.retryAt) || sw.queued.Len() > 0 {
		return
	}
	sw.retryAt = now.Add(retryInterval)
	for q, aside := range sw.aside {
		for _, b := range slices.SortedFunc(maps.Keys(aside), store.Bookmark.Compare) {
			if ref := sw.store.Locate(b); ref != 0 && sw.store.Available(ref) {
				sw.add(ref, sweepItem{q: q, poison: true})
			}
		}
	}
	clear(sw.aside)
	sw.retryUnreported()
}
