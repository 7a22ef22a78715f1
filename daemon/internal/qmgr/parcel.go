package qmgr

import (
	"cmp"
	"context"
	"slices"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/daemon/internal/uow"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// A reserver finds places for the messages that the queue manager makes or moves: reports, dead letters, copies of
// publications, trigger messages and what channels deliver. It releases the lock only for a persistent body in chunks.
type reserver struct {
	*core
	stream *uow.Stream
	router *router
	head   []byte // reused for encoding
}

// reserveUnlocking resolves a name, and reserves a place there. The caller commits or cancels the reservation.
func (rs *reserver) reserveUnlocking(to Target, msg *Message) (*uow.Reservation, error) {
	if rs.stopped() != nil {
		return nil, rs.stopped()
	}
	way, err := rs.router.resolveOwn(Destination{to.Name, to.QMgr}, msg)
	if err != nil {
		return nil, err
	}
	return rs.reserveOnPathUnlocking(&way, msg, 0)
}

// reserveOnPathUnlocking is reserveUnlocking for a name that has been resolved.
func (rs *reserver) reserveOnPathUnlocking(way *path, msg *Message, hops uint32) (*uow.Reservation, error) {
	q, md, body, expires := way.q, &msg.Descriptor, msg.Body, msg.expires
	if err := way.usable(); err != nil {
		return nil, err
	}
	if len(way.via) > 0 {
		expires = rs.expiry.capped(expires, int32(way.via[0].Int("CAPEXPRY")))
	}
	if way.leaves() {
		md = new(*md)
		body = way.wrap(md, body, hops)
	}
	r := q.newReservation(md, len(body), expires)
	r.Head.Staged, r.Persistent = true, r.Persistent && !msg.volatile
	if way.uncapped() {
		r.Head.Expires = msg.expires
	}
	if err := cmp.Or(q.checkLength(len(body)), q.room(r.Persistent, store.VolatileCost(slices.Clip(body)))); err != nil {
		return nil, err
	}
	// A short message may use the disk's reserve, because a get that frees space must not lose its report.
	if r.NeedsChunks() && rs.log.Full() {
		return nil, uow.ErrDiskFull
	}
	rs.head = r.Encode(rs.head, msg.callID, md, body)
	if err := rs.stream.ReserveUnlocking(context.Background(), &r, func() error { return nil }); err != nil {
		return nil, err
	}
	return &r, nil
}

func localQueue(name string) Target { return Target{Type: mq.ObjectQueue, Name: name} }

// deadLetterUnlocking packs a message for the dead-letter queue, behind a header that says why it is
// not on its destination.
func (rs *reserver) deadLetterUnlocking(destination Target, reason mq.Reason, msg *Message) (*uow.Reservation, error) {
	name := rs.limits.Load().deadLetterQueue
	if name == "" {
		return nil, mq.Errorf(mq.UnknownObjectName, "the queue manager has no DEADQ")
	}
	letter := *msg
	letter.Body = header.AddDeadLetter(&letter.Descriptor, header.DeadLetter{
		Reason: reason, DestQ: destination.Name, DestQMgr: cmp.Or(destination.QMgr, rs.opts.Name),
		PutApplType: mq.ApplTypeQMgr, PutApplName: rs.self.ApplName, PutTime: rs.opts.Clock.Now().UTC(),
	}, msg.Body)
	return rs.reserveUnlocking(Target{Name: name, QMgr: rs.opts.Name}, &letter)
}

// reserveOrDeadLetterUnlocking packs a report or trigger message. It returns nil if the message is discarded.
func (rs *reserver) reserveOrDeadLetterUnlocking(to Target, msg *Message) *uow.Reservation {
	p, refusal := rs.reserveUnlocking(to, msg)
	if refusal == nil || msg.Descriptor.Report&mq.ReportDiscardMessage != 0 {
		return p
	}
	p, err := rs.deadLetterUnlocking(to, mq.ReasonOf(refusal), msg)
	if err != nil && rs.stopped() == nil {
		rs.warn("A report or trigger message was discarded, since neither its queue nor the dead-letter queue takes it.",
			"queue", to.Name, "cause", refusal, "deadq", err)
	}
	return p
}

// arrivalUnlocking packs a message and, if it has arrived, the confirmation of that.
func (rs *reserver) arrivalUnlocking(way *path, msg *Message, hops uint32) (p, report *uow.Reservation, err error) {
	p, err = rs.reserveOnPathUnlocking(way, msg, hops)
	if err == nil && !way.leaves() {
		report = rs.reportUnlocking(arrivalReport, msg)
	}
	return p, report, err
}

// Undeliverable says what a channel may do with a message that it cannot pass on.
type Undeliverable struct {
	DeadLetters          bool // USEDLQ
	DiscardNonPersistent bool // NPMSPEED(FAST)
}

// undeliverableUnlocking packs a dead letter, unless the message may be discarded, and an exception
// report if one is asked for. A message is discarded only if that report has a place.
func (rs *reserver) undeliverableUnlocking(t *Transfer, cause error, rules Undeliverable) (letter, report *uow.Reservation, err error) {
	reason := mq.ReasonOf(cause)
	msg := rs.messageOf(t)
	md := &msg.Descriptor
	md.Persistence, md.Priority = int32(oneIf(md.Persistence != mq.NotPersistent)), max(md.Priority, 0)
	if md.Report&mq.ReportDiscardMessage == 0 {
		err = mq.Errorf(reason, "the channel has USEDLQ(NO)")
		if rules.DeadLetters {
			letter, err = rs.deadLetterUnlocking(Target{Name: t.Queue, QMgr: t.QMgr}, reason, msg)
		}
	}
	expendable := md.Persistence != mq.Persistent && rules.DiscardNonPersistent && !rs.router.steers(t.Queue)
	if err == nil || expendable {
		var unreported error
		report, unreported = rs.exceptionReportUnlocking(reason, msg, letter)
		err = cmp.Or(err, unreported)
	}
	switch {
	case err != nil && !expendable:
		return nil, nil, mq.Errorf(reason, "a message for queue %q cannot be passed on (%v), nor go to the dead-letter queue (%v)", t.Queue, cause, err)
	case err != nil:
		rs.warn("AMQ9599W: A channel has discarded a non-persistent message that no queue takes.", "queue", t.Queue, "cause", cause, "deadq", err)
	case letter != nil:
		rs.warn("AMQ9544W: A channel has put a message on the dead-letter queue.", "queue", t.Queue, "cause", cause)
	}
	return letter, report, nil
}
