package mca

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// A sender is the sending end of one connection.
type sender struct {
	*agent
	l       *link
	o       *catalog.Object
	queue   *qmgr.Outbound
	answers chan answer
	last    store.Batch
}

// An answer is a Position or a Prepare from the receiver.
type answer struct {
	segment wire.Type
	batch   store.Batch
}

func transmissionQueue(o *catalog.Object) string {
	if o.Type() == catalog.ClusterSender {
		return qmgr.ClusterTransmitQueue
	}
	return o.Text("XMITQ")
}

func (s *sender) run(ctx context.Context, fail context.CancelCauseFunc, conn *qmgr.Conn) (err error) {
	if s.queue, err = conn.Send(s.name, transmissionQueue(s.o)); err != nil {
		return refusal(wire.StatusChannelUnavailable, "AMQ9509E: the transmission queue cannot be opened: %v", err)
	}
	s.answers = make(chan answer, 1)
	listening := make(chan struct{})
	go func() {
		defer close(listening)
		fail(s.listen())
	}()
	defer func() {
		s.queue.Return()
		err = cmp.Or(context.Cause(s.soft), context.Cause(ctx), err)
		s.l.close(err)
		<-listening
	}()
	if err := s.resync(ctx); err != nil {
		return err
	}
	s.started(s.l)
	idle, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.soft, cancel)()
	for err == nil {
		err = s.batch(ctx, idle)
	}
	return err
}

// listen reads what the receiver says, so that its end is noticed while there is nothing to send.
func (s *sender) listen() error {
	for {
		var f wire.Frame
		if err := s.l.next(&f); err != nil {
			return err
		}
		var batch wire.Batch
		if _, err := decode(&f, f.Type, &batch); err != nil {
			return err
		}
		select {
		case s.answers <- answer{f.Type, store.Batch(batch)}:
		default:
			return violation("an answer that was not asked for")
		}
	}
}

// await returns the receiver's next answer, which must be of this type.
func (s *sender) await(ctx context.Context, segment wire.Type) (store.Batch, error) {
	var a answer
	select {
	case a = <-s.answers:
	case <-ctx.Done():
		select {
		case a = <-s.answers: // the receiver has answered and then ended
		default:
			return store.Batch{}, context.Cause(ctx)
		}
	}
	if a.segment != segment {
		return store.Batch{}, violation("a segment of type %#x where %#x belongs", uint8(a.segment), uint8(segment))
	}
	return a.batch, nil
}

func (s *sender) resync(ctx context.Context) error {
	qm, key := s.c.qm, qmgr.SenderKey(s.name)
	position, err := s.await(ctx, wire.TypePosition)
	if err != nil {
		return err
	}
	s.c.deciding.Lock() // against RESET and RESOLVE
	defer s.c.deciding.Unlock()
	state := qm.Channel(key)
	a, disagreement := resync(meeting{state, s.l.partner, position, s.o.Type() == catalog.ClusterSender})
	if a.settle {
		s.c.cfg.Logger.Info("A batch that was in doubt has been settled.", "channel", s.name, "messages", state.Doubted.Count, "arrived", a.done.Count)
		if err := qm.Settle(s.name, a.done); err != nil {
			return err
		}
	}
	if disagreement != nil {
		return refusal(wire.StatusSequence, "%v", disagreement)
	}
	if s.last = a.last; a.renumber {
		s.l.send(wire.TypeRenumber, (*wire.Batch)(&s.last), nil)
		s.c.deciding.Unlock()
		position, err = s.await(ctx, wire.TypePosition)
		if s.c.deciding.Lock(); err != nil {
			return err
		}
		if position != s.last {
			return violation("the receiver has not taken the sequence number over")
		}
	}
	if now := qm.Channel(key); a.renumber && (now.Flags != state.Flags || now.Flags&store.ChannelReset != 0 && now.Last != state.Last) {
		return refusal(wire.StatusSequence, "AMQ9526E: the channel was reset while it was starting")
	}
	_, err = qm.UpdateChannel(key, func(now *store.Channel) { now.Flags, now.Last = 0, s.last })
	s.update(func(status *Status) { status.State = Running })
	return err
}

// batch sends one batch and settles it. The wait for its messages ends with idle.
func (s *sender) batch(ctx, idle context.Context) error {
	count, stop := s.fill(ctx, idle)
	if count == 0 || ctx.Err() != nil {
		return cmp.Or(stop, ctx.Err())
	}
	batch, err := s.prepare(ctx, count)
	if err != nil || batch.Count == 0 {
		return cmp.Or(err, stop)
	}
	s.l.send(wire.TypeConfirm, (*wire.Batch)(&batch), nil)
	done, err := s.await(ctx, wire.TypePosition)
	switch {
	case err != nil:
		return err
	case done.ID == s.last.ID: // the receiver has declined the batch
		return cmp.Or(s.c.qm.Settle(s.name, store.Batch{}), stop)
	case done.ID != batch.ID || done.Count == 0 || done.Count > batch.Count:
		return violation("the confirmation of another batch")
	}
	if err := s.c.qm.Settle(s.name, done); err != nil {
		return err
	}
	s.last, s.retries = done, retries{}
	s.committed(done)
	return stop
}

// prepare logs the messages that have been sent as in doubt, and meanwhile asks how many of them the
// receiver has put. It returns the batch of those, and gives the others back to the queue.
func (s *sender) prepare(ctx context.Context, count uint32) (store.Batch, error) {
	batch := store.Batch{ID: newBatchID(), Sequence: after(s.last.Sequence, count, s.l.bind.Wrap), Count: count}
	if s.l.bind.Version < wire.PrepareVersion {
		s.l.out.Kick()
		return batch, s.queue.Prepare(ctx, s.l.partner, batch)
	}
	s.l.send(wire.TypePrepare, (*wire.Batch)(&batch), nil)
	if err := s.queue.Prepare(ctx, s.l.partner, batch); err != nil {
		return batch, err
	}
	accepted, err := s.await(ctx, wire.TypePrepare)
	if err == nil && (accepted.ID != batch.ID || accepted.Count > count) {
		err = violation("an answer about another batch")
	}
	switch {
	case err != nil || accepted.Count == 0: // No commit has been asked for, so there is no doubt.
		settleErr := s.c.qm.Settle(s.name, store.Batch{})
		return store.Batch{}, cmp.Or(err, settleErr)
	case accepted.Count < count:
		batch.Sequence, batch.Count = after(s.last.Sequence, accepted.Count, s.l.bind.Wrap), accepted.Count
		return batch, s.queue.Shorten(batch)
	default:
		return batch, nil
	}
}

// fill sends messages until BATCHSZ, BATCHLIM or BATCHINT ends the batch. After an error, those that
// it has sent are still a batch.
func (s *sender) fill(ctx, idle context.Context) (count uint32, err error) {
	rules := qmgr.SendRules{MaxLength: s.l.maxMessage, Undeliverable: undeliverable(s.o, s.l)}
	wait, limit := cmp.Or(seconds(s.o, "DISCINT"), -1), s.o.Int("BATCHLIM")<<10
	var closes time.Time
	for bytes := 0; count < s.l.bind.BatchSize && (limit == 0 || bytes < limit); {
		if err := idle.Err(); err != nil {
			return count, err
		}
		t, err := s.queue.Next(idle, wait, rules)
		switch {
		case errors.Is(err, mq.NoMsgAvailable) && count == 0:
			return 0, errFinished
		case errors.Is(err, mq.NoMsgAvailable):
			return count, nil
		case err != nil:
			return count, refusal(wire.StatusChannelUnavailable, "AMQ9510E: no message can be sent from %s: %v", transmissionQueue(s.o), err)
		}
		if count++; count == 1 {
			closes = time.Now().Add(milliseconds(s.o, "BATCHINT"))
		}
		s.l.queue(wire.TypeTransfer, &wire.Transfer{
			Sequence: after(s.last.Sequence, count, s.l.bind.Wrap), Address: wire.Address{Hops: t.Hops + 1, Queue: t.Queue, QMgr: t.QMgr}, Descriptor: t.Descriptor,
		}, t.Body)
		bytes, wait = bytes+len(t.Body), max(time.Until(closes), 0)
		if err := s.l.out.WaitBelow(ctx, maxBacklog); err != nil {
			return 0, errBroken
		}
	}
	return count, nil
}

func undeliverable(o *catalog.Object, l *link) qmgr.Undeliverable {
	return qmgr.Undeliverable{DeadLetters: o.Bool("USEDLQ"), DiscardNonPersistent: l.fast()}
}

// newBatchID is never zero.
func newBatchID() uint64 { return rand.Uint64() | 1 }
