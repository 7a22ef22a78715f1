package qmgr

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/daemon/internal/uow"
	"github.com/troika-mq/troika/internal/mq"
)

// MaxWindow is the largest prefetch window.
const MaxWindow = 65536

// One call of Next stops at whichever of these it reaches first.
const (
	batchMessages = 256
	batchBytes    = 1 << 20
)

// A ConsumeRequest says which messages to stream.
type ConsumeRequest struct {
	Window          int   // the most messages that are delivered and not yet settled; 1 to MaxWindow
	MsgID           mq.ID // zero matches any
	CorrelID        mq.ID
	FailIfQuiescing bool
}

// A Delivery is a streamed message. Tags count from 1 on each consumer.
type Delivery struct {
	Tag uint64
	// InMemory says that a failover loses it. A publication's copy can be so, and yet be called persistent.
	InMemory bool
	Message
}

// A Consumer streams messages, each locked until it is settled. It stands outside the unit of work.
type Consumer struct {
	h     *Handle
	req   ConsumeRequest
	match store.Match
	room  chan struct{}
	pacing

	closed     bool
	lastTag    uint64
	settledTo  uint64 // no delivery up to this one is unsettled
	unsettled  map[uint64]uow.Taken
	settling   []uow.Taken
	reportable map[uint64]*Message // the unsettled whose delivery has to be reported

	// These tell which delivery is to blame if the consumer ends.
	leading    uint64    // the last that was made with none unsettled
	failed     bool      // the last to be acknowledged or backed out was backed out
	acceptedIn *uow.Unit // the unit in which the last was acknowledged, if it was in one

	// The batch that Next is reading.
	batch   []uow.Taken
	entries []store.Entry
}

// Consume starts a consumer. A handle has at most one at a time.
func (h *Handle) Consume(req ConsumeRequest) (*Consumer, error) {
	switch {
	case h.opts&openInput == 0:
		return nil, mq.Errorf(mq.NotOpenForInput, "%q is not open for input", h.Name())
	case req.Window < 1 || req.Window > MaxWindow:
		return nil, mq.Errorf(mq.OptionsError, "the prefetch window %d is not between 1 and %d", req.Window, MaxWindow)
	}
	m := h.c.m
	m.lock()
	defer m.unlock()
	if err := h.gettable(req.FailIfQuiescing); err != nil {
		return nil, err
	}
	if h.consumer != nil {
		return nil, mq.Errorf(mq.CallInProgress, "the handle for queue %q already has a consumer", h.q.name)
	}
	h.consumer = &Consumer{
		h: h, req: req, match: store.MatchIDs(req.MsgID, req.CorrelID),
		room: make(chan struct{}, 1), unsettled: map[uint64]uow.Taken{}, reportable: map[uint64]*Message{},
	}
	return h.consumer, nil
}

func (k *Consumer) usable() error {
	if err := k.h.usable(false); err != nil {
		return err
	}
	if k.closed {
		return errClosed
	}
	return nil
}

func (k *Consumer) allowed() error { return cmp.Or(k.usable(), k.h.gettable(k.req.FailIfQuiescing)) }

func (k *Consumer) seek() searchResult {
	m, q := k.h.c.m, k.h.q
	ref, entry, result := k.h.pick(store.Query{Match: k.match, Skip: k.skip()}, nil, true)
	if result == found {
		if entry.LSN != 0 {
			m.windows.include(q, ref)
		}
		k.batch, k.entries = append(k.batch, q.Take(ref)), append(k.entries, entry)
	}
	return result
}

// Next waits for room in the window and for a message, and appends a batch to buf. One goroutine
// calls it in a loop.
func (k *Consumer) Next(ctx context.Context, buf []Delivery) ([]Delivery, error) {
	m := k.h.c.m
	m.lock()
	defer m.unlock()
	if err := k.fillBatchUnlocking(ctx); err != nil {
		return buf, err
	}
	m.windows.awaitLoggedUnlocking(ctx, k.h.q)
	m.unlock()
	start := len(buf)
	buf, readErr := k.readBatch(buf)
	m.lock()
	if m.stopped() != nil {
		return buf[:start], m.stopped()
	}
	err := cmp.Or(k.usable(), ctx.Err())
	if err == nil && len(buf) == start {
		err = m.unreadable(k.h.q, k.batch[0].LSN, readErr)
	}
	if err != nil {
		buf = buf[:start]
	}
	now := m.opts.Clock.Now()
	for i := range buf[start:] {
		k.h.q.activity.noteGet(now, &buf[start+i].Message)
		k.lastTag++
		if len(k.unsettled) == 0 {
			k.leading = k.lastTag
		}
		k.batch[i].Persistent = buf[start+i].Descriptor.Persistence == mq.Persistent
		buf[start+i].Tag, k.unsettled[k.lastTag] = k.lastTag, k.batch[i]
		if msg := &buf[start+i].Message; msg.Descriptor.Report&mq.ReportCOD != 0 {
			k.reportable[k.lastTag] = new(*msg)
		}
	}
	k.h.c.stream.Release(k.batch[len(buf)-start:]...)
	return buf, err
}

// fillBatchUnlocking takes at least one message. It is called with the lock held, and gives it up while it waits.
func (k *Consumer) fillBatchUnlocking(ctx context.Context) error {
	k.batch, k.entries = k.batch[:0], k.entries[:0]
	if err := k.awaitRoomUnlocking(ctx); err != nil {
		return err
	}
	if err := k.h.findUnlocking(ctx, k, deadline{never: !k.noWait}); err != nil {
		return err
	}
	limit := min(k.req.Window-len(k.unsettled), batchMessages, cmp.Or(k.most, batchMessages))
	for bytes := k.entries[0].Length; len(k.batch) < limit && bytes < batchBytes && k.seek() == found; {
		bytes += k.entries[len(k.entries)-1].Length
	}
	return nil
}

func (k *Consumer) awaitRoomUnlocking(ctx context.Context) error {
	m := k.h.c.m
	var quiescing <-chan struct{}
	if k.req.FailIfQuiescing {
		quiescing = m.quiescing
	}
	for len(k.unsettled) >= k.req.Window {
		if err := cmp.Or(k.allowed(), ctx.Err()); err != nil {
			return err
		}
		m.unlock()
		select {
		case <-k.room:
		case <-quiescing:
		case <-m.journal.Done():
		case <-ctx.Done():
		}
		m.lock()
	}
	return nil
}

// readBatch appends the batch's messages, up to the first that cannot be read.
func (k *Consumer) readBatch(buf []Delivery) ([]Delivery, error) {
	defer clear(k.entries)
	for _, entry := range k.entries {
		buf = append(buf, Delivery{InMemory: entry.LSN == 0})
		if err := k.h.c.m.read(entry, mq.MaxMessageLength, &buf[len(buf)-1].Message); err != nil {
			return buf[:len(buf)-1], err
		}
	}
	return buf, nil
}

// settle takes deliveries out of the window: all of them or none. The result lasts as long as the lock.
func (k *Consumer) settle(tags []uint64) ([]uow.Taken, error) {
	if err := k.usable(); err != nil {
		return nil, err
	}
	k.settling = k.settling[:0]
	for _, tag := range tags {
		t, ok := k.unsettled[tag]
		if !ok {
			for i, t := range k.settling {
				k.unsettled[tags[i]] = t
			}
			return nil, mq.Errorf(mq.NoMsgAvailable, "delivery %d was never made or is already settled", tag)
		}
		delete(k.unsettled, tag)
		k.settling = append(k.settling, t)
	}
	signal(k.room)
	return k.settling, nil
}

// Ack removes delivered messages, without waiting. An unknown tag fails the whole call.
func (k *Consumer) Ack(tags ...uint64) error {
	k.h.c.m.lock()
	defer k.h.c.m.unlock()
	return k.ackUnlocking(tags)
}

func (k *Consumer) ackUnlocking(tags []uint64) error {
	call := k.h.c.nextCall()
	messages, err := k.settle(tags)
	if err != nil {
		return err
	}
	if len(messages) > 0 {
		k.failed, k.acceptedIn = false, nil
	}
	if len(k.reportable) > 0 {
		return k.ackWithReportsUnlocking(call, tags, slices.Clone(messages))
	}
	k.h.c.commitAlone(call, messages)
	return nil
}

// MaxAcks is how many messages an acknowledgement is sure to remove in one record, all or none.
func (m *QueueManager) MaxAcks() int { return m.journal.LSNsPerRecord() / 2 } // each may have a report

// ackWithReportsUnlocking removes messages in one record with their confirmations of delivery. It gives the
// lock up for a report that needs chunks.
func (k *Consumer) ackWithReportsUnlocking(call store.CallID, tags []uint64, messages []uow.Taken) error {
	c := k.h.c
	stored := make([]*Message, len(tags))
	for i, tag := range tags {
		stored[i] = k.reportable[tag]
		delete(k.reportable, tag)
	}
	for part := range slices.Chunk(messages, c.m.MaxAcks()) {
		var reports []*uow.Reservation
		for _, msg := range stored[:len(part)] {
			if msg == nil {
				continue
			}
			reports = append(reports, c.reserver.reportUnlocking(deliveryReport, msg))
			if c.m.stopped() != nil {
				return uow.ErrInterrupted
			}
		}
		c.commitAlone(call, part, reports...)
		stored = stored[len(part):]
	}
	return nil
}

// AckConfirmed is Ack, followed (if it returns nil) by a Confirm with confirmTag once the removal
// is durable. With no tags it confirms the earlier ones.
func (k *Consumer) AckConfirmed(ctx context.Context, confirmTag uint64, tags ...uint64) error {
	c := k.h.c
	if err := c.reserveConfirm(ctx); err != nil {
		return err
	}
	c.m.lock()
	defer c.m.unlock()
	if err := k.ackUnlocking(tags); err != nil {
		<-c.unconfirmed
		return err
	}
	c.confirm(Confirm{Tag: confirmTag})
	return nil
}

// Nack returns delivered messages to their places with the backout count raised. Those that reach
// BOTHRESH are moved.
func (k *Consumer) Nack(tags ...uint64) error {
	k.h.c.m.lock()
	defer k.h.c.m.unlock()
	messages, err := k.settle(tags)
	if err != nil {
		return err
	}
	for _, tag := range tags {
		delete(k.reportable, tag)
	}
	k.backOut(messages)
	return nil
}

// ReleaseAfter returns the unsettled deliveries with higher tags, which the application has not
// seen, with their backout counts as they were.
func (k *Consumer) ReleaseAfter(seen uint64) {
	k.h.c.m.lock()
	defer k.h.c.m.unlock()
	if k.usable() != nil {
		return
	}
	var unseen []uow.Taken
	for tag, t := range k.unsettled {
		if tag > seen {
			unseen = append(unseen, t)
			delete(k.unsettled, tag)
			delete(k.reportable, tag)
		}
	}
	k.h.c.stream.Release(unseen...)
	signal(k.room)
}

func (k *Consumer) backOut(messages []uow.Taken) {
	m := k.h.c.m
	k.failed = k.failed || len(messages) > 0
	k.h.c.stream.BackOut(messages...)
	for _, t := range messages {
		if k.h.q.poisoned(m.store.Entry(t.Ref).Backouts) {
			m.sweeper.add(t.Ref, sweepItem{q: k.h.q, poison: true})
		}
	}
}

// Close ends Next with mq.HObjError, and returns what is unsettled, all marked as redelivered. It is for
// an application that has gone without a word, which the oldest delivery may have caused. That one
// counts as backed out, unless the application had just failed with another message.
func (k *Consumer) Close() { k.closeWith(k.close) }

// Detach is Close for an application that ends the consumer in good order. The oldest delivery counts
// only if it had not waited behind another.
func (k *Consumer) Detach() { k.closeWith(func() { k.end(k.leading, 0) }) }

// CloseAfter is Close for an application that has seen the deliveries up to this tag, and no others.
// Only the oldest can reach BOTHRESH by this.
func (k *Consumer) CloseAfter(seen uint64) {
	k.ReleaseAfter(seen)
	k.closeWith(func() { k.end(seen, seen) })
}

func (k *Consumer) closeWith(end func()) {
	k.h.c.m.lock()
	defer k.h.c.m.unlock()
	if k.usable() == nil {
		end()
	}
}

func (k *Consumer) close() {
	if k.failed || k.acceptedIn != nil && !k.acceptedIn.Committed() {
		k.end(0, 0)
	} else {
		k.end(k.lastTag, 0)
	}
}

// end counts a backout for the oldest unsettled delivery if its tag is at most suspect, and for the
// others up to seen unless that would move them. The rest are only marked.
func (k *Consumer) end(suspect, seen uint64) {
	k.closed, k.h.consumer = true, nil
	m := k.h.c.m
	var counted, spared []uow.Taken
	for i, tag := range slices.Sorted(maps.Keys(k.unsettled)) {
		t := k.unsettled[tag]
		if i == 0 && tag <= suspect || tag <= seen && !k.h.q.poisoned(m.store.Entry(t.Ref).Backouts+1) {
			counted = append(counted, t)
		} else {
			spared = append(spared, t)
		}
	}
	k.h.c.stream.MarkRedelivered(spared...)
	k.backOut(counted)
	clear(k.reportable)
	clear(k.unsettled)
	signal(k.room)
	k.h.wakeWaiters()
}
