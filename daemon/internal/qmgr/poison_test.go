package qmgr

import (
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

func (r *rig) consume(h *Handle) *Consumer {
	r.Helper()
	k, err := h.Consume(ConsumeRequest{Window: 1})
	r.ok(err)
	return k
}

func (r *rig) delivered(k *Consumer, want string) uint64 {
	r.Helper()
	got, err := k.Next(r.Context(), nil)
	if r.ok(err); string(got[0].Body) != want {
		r.Fatalf("got %.20q, want %.20q", got[0].Body, want)
	}
	return got[0].Tag
}

func (r *rig) deadLetter(reason mq.Reason, destination string) (mq.Descriptor, string) {
	r.Helper()
	msg, err := r.tryGet(r.openOn(r.connect(), "DEAD"), 0)
	r.ok(err)
	h, data, err := header.TakeDeadLetter(&msg.Descriptor, msg.Body)
	if r.ok(err); h.Reason != reason || h.DestQ != destination || h.DestQMgr != "QM1" {
		r.Fatalf("dead letter %+v", h)
	}
	return msg.Descriptor, string(data)
}

func withDeadLetterQueue(r *rig) *rig {
	r.define("DEAD")
	r.alterQMgr("DEADQ=DEAD")
	return r
}

// failAtEveryRecord runs work, of whose records each prefix in turn survives a failover.
func failAtEveryRecord(t *testing.T, setUp func(*rig) (work func()), check func(*rig)) {
	for survivors, ended := 0, false; !ended; survivors++ {
		r := newRig(t)
		work := setUp(r)
		r.log.holdBack()
		done := background(func() error { work(); return nil })
		for range survivors {
			r.eventually(func() bool { return r.log.uncommitted() > 0 })
			r.log.with(func() { ended = r.log.tail[0].Data[0] == 7 }) // a commit record
			r.log.commit(1)
		}
		r.log.end()
		r.ok(<-done)
		r.log.replica.restore()
		r.failOver()
		check(r)
	}
}

func TestAPoisonMessageIsOnExactlyOneQueueWhereverTheMoveIsCut(t *testing.T) {
	long := strings.Repeat("x", 3*testMaxRecord)
	failAtEveryRecord(t, func(r *rig) func() {
		r.define("Q", "BOTHRESH=1", "BOQNAME=BACKOUT")
		r.define("BACKOUT")
		h := r.open()
		r.put(h, 0, long)
		k := r.consume(h)
		tag := r.delivered(k, long)
		return func() { _ = k.Nack(tag) }
	}, func(r *rig) {
		if all := append(r.browse("Q"), r.browse("BACKOUT")...); len(all) != 1 || string(all[0].Body) != long {
			r.Fatalf("%d copies", len(all))
		}
	})
}

func TestAGetIsGivenAPoisonMessageAndAConsumerIsNot(t *testing.T) {
	r := withDeadLetterQueue(newRig(t, "BOTHRESH=1"))
	h := r.open()
	r.put(h, 0, "poison", "good")
	for count := range int32(3) {
		if got := r.get(h, mq.GetSyncpoint, "poison").Descriptor.BackoutCount; got != count {
			t.Fatalf("backout count %d, want %d", got, count)
		}
		r.ok(h.c.Backout(t.Context()))
	}
	k := r.consume(h)
	r.delivered(k, "good")
	k.ReleaseAfter(0)
	r.delivered(k, "good")
	r.m.sweep()
	if md, data := r.deadLetter(mq.BackoutThresholdReached, "Q"); data != "poison" || md.BackoutCount != 0 {
		t.Fatalf("%q %+v", data, md)
	}
}

func TestAJMSGetGoesByBackoutsAndNotByMarks(t *testing.T) {
	r := newRig(t, "BOTHRESH=1", "BOQNAME=BACKOUT")
	open := func() *Handle {
		c, err := r.m.Connect(Identity{JMS: true})
		r.ok(err)
		return r.openOn(c, "Q")
	}
	h := open()
	r.put(h, 0, "poison", "good")
	r.get(h, mq.GetSyncpoint, "poison")
	r.failOver()
	h = open()
	if count := r.get(h, mq.GetSyncpoint, "poison").Descriptor.BackoutCount; count != 1 {
		t.Fatalf("the marked message has the count %d", count)
	}
	r.ok(h.c.Backout(t.Context()))
	r.get(h, mq.GetBrowseFirst, "poison")
	r.get(h, 0, "good")

	r.m.sweep() // The message has nowhere to go.
	r.fails(h.Await(t.Context(), GetRequest{}), mq.NoMsgAvailable)
	r.holds("poison")
	r.define("BACKOUT")
	r.m.sweep()
	r.holds()
	r.queueHolds("BACKOUT", "poison")
}

func TestAPoisonMessageWithNowhereToGoIsSetAsideUntilThereIs(t *testing.T) {
	r := newRig(t, "BOTHRESH=1", "BOQNAME=LOOP")
	r.define("LOOP", "BOTHRESH=1", "BOQNAME=Q")
	h := r.open()
	r.put(h, 0, "poison", "good")
	k := r.consume(h)
	r.ok(k.Nack(r.delivered(k, "poison")))
	r.m.sweep()
	r.ok(k.Ack(r.delivered(k, "good")))
	r.m.sweep()
	r.holds("poison")

	r.define("DEAD", "MAXDEPTH=1", "BOTHRESH=1")
	dead := r.openOn(r.connect(), "DEAD")
	r.put(dead, 0, "in the way")
	r.alterQMgr("DEADQ=DEAD")
	r.m.sweep()
	r.holds("poison")
	k = r.consume(dead)
	r.ok(k.Nack(r.delivered(k, "in the way")))
	r.ok(k.AckConfirmed(t.Context(), 0, r.delivered(k, "in the way")))
	r.clock.advance(retryInterval)
	r.m.sweep()
	r.holds()
	r.deadLetter(mq.BackoutThresholdReached, "Q")
}

func TestAPoisonMessageCanAskToBeDiscardedAndReported(t *testing.T) {
	r := withDeadLetterQueue(newRig(t, "BOTHRESH=1"))
	r.define("REPORTS")
	h := r.open()
	r.ok(h.Put(t.Context(), asking(mq.ReportDiscardMessage|mq.ReportExceptionWithFullData), 0, []byte("poison")))
	k := r.consume(h)
	r.delivered(k, "poison")
	h.c.Close()
	r.m.sweep()
	r.holds()
	r.queueHolds("DEAD")
	if md := r.get(r.openOn(r.connect(), "REPORTS"), 0,
		"poison").Descriptor; md.Feedback != int32(mq.BackoutThresholdReached) {
		t.Fatalf("%+v", md)
	}
}

func TestABrokenConnectionCondemnsOnlyItsOldestDelivery(t *testing.T) {
	r := newRig(t, "BOTHRESH=2", "BOQNAME=BACKOUT")
	r.define("BACKOUT")
	r.put(r.open(), 0, "poison", "good", "fine")
	for range 2 {
		h := r.openOn(r.connect(), "Q")
		k, err := h.Consume(ConsumeRequest{Window: 3})
		r.ok(err)
		r.delivered(k, "poison")
		h.c.Close()
	}
	r.m.sweep()
	r.queueHolds("BACKOUT", "poison")
	if count := r.get(r.open(), 0, "good").Descriptor.BackoutCount; count != 1 {
		t.Errorf("backout count %d, want 1", count)
	}
	r.holds("fine")
}
