package qmgr

import (
	"fmt"
	"slices"
	"testing"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/mq"
)

// counts checks the backout counts that a reader of Q is shown.
func (r *rig) counts(want ...int32) {
	r.Helper()
	var got []int32
	for _, msg := range r.browse("Q") {
		got = append(got, msg.Descriptor.BackoutCount)
	}
	if !slices.Equal(got, want) {
		r.Fatalf("the backout counts are %v, want %v", got, want)
	}
}

func (r *rig) prefetch(h *Handle, window int) (*Consumer, []Delivery) {
	r.Helper()
	k, err := h.Consume(ConsumeRequest{Window: window})
	r.ok(err)
	batch, err := k.Next(r.Context(), nil)
	r.ok(err)
	return k, batch
}

func TestAFailoverMarksWhatWasDeliveredAndNotTheBacklog(t *testing.T) {
	for name, read := range map[string]func(*rig, *Handle){
		"gets in a unit": func(r *rig, h *Handle) {
			r.get(h, mq.GetSyncpoint, "a")
			r.get(h, mq.GetSyncpointIfPersistent, "b")
		},
		"a consumer": func(r *rig, h *Handle) { r.prefetch(h, 2) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "BOTHRESH=1", "BOQNAME=BACKOUT")
			r.define("BACKOUT")
			h := r.open()
			r.put(h, 0, "a", "b", "c", "d")
			read(r, h)
			for range 3 {
				r.log.holdBack()
				r.log.replica.restore()
				r.failOver()
				r.counts(1, 1, 0, 0)
			}
			if _, batch := r.prefetch(r.open(), 4); len(batch) != 4 {
				t.Fatalf("%d messages were delivered: a mark has counted toward BOTHRESH", len(batch))
			}
		})
	}
}

func TestAFailoverMarksAMessageThatWasGotByItsIDFromAnyDepth(t *testing.T) {
	for _, ahead := range []int{0, 5, 2000} {
		r := newRig(t)
		h := r.open()
		r.put(h, mq.PutSyncpoint, make([]string, ahead)...)
		r.ok(h.c.Commit(t.Context()))
		md := descriptor(mq.Persistent)
		r.ok(h.Put(t.Context(), md, 0, nil))
		byID := GetRequest{Options: mq.GetSyncpoint, Match: mq.MatchMsgID, MsgID: md.MsgID}
		r.ok(errorOf(h.Get(t.Context(), byID)))
		r.failOver()
		msg, err := r.open().Get(t.Context(), byID)
		if r.ok(err); msg.Descriptor.BackoutCount != 1 {
			t.Errorf("behind %d messages, it came again unmarked", ahead)
		}
	}
}

func TestNothingIsDeliveredUntilTheLogKnowsThatItMayBe(t *testing.T) {
	for _, read := range []func(*rig, *Handle) error{
		func(r *rig, h *Handle) error { return errorOf(r.tryGet(h, mq.GetSyncpoint)) },
		func(r *rig, h *Handle) error { return errorOf(r.consume(h).Next(t.Context(), nil)) },
	} {
		r := newRig(t)
		h := r.open()
		r.put(h, 0, "a")
		r.log.holdBack()
		result := background(func() error { return read(r, h) })
		r.eventually(func() bool { return r.log.uncommitted() > 0 })
		r.holds()
		r.failOver()
		r.fails(<-result, mq.ConnectionBroken)
		r.counts(0)
	}
}

func TestSteadyGetsWriteOnlyTheirCommits(t *testing.T) {
	const messages = 200
	for _, reopening := range []bool{false, true} {
		r := newRig(t)
		h := r.open()
		for i := range messages {
			r.put(h, 0, fmt.Sprint(i))
		}
		before := r.log.committed
		for i := range messages {
			r.get(h, mq.GetSyncpoint, fmt.Sprint(i))
			r.ok(h.c.Commit(t.Context()))
			if reopening {
				h.c.Close()
				h = r.open()
			}
		}
		r.log.holdBack()
		if records := r.log.committed - before; records > messages+3 {
			t.Errorf("%d gets wrote %d records", messages, records)
		}
	}
}

func TestAQueueThatNobodyReadsIsNotMarked(t *testing.T) {
	r := newRig(t)
	h := r.open()
	r.put(h, 0, "a", "b", "c")
	for _, body := range []string{"a", "b"} {
		r.get(h, mq.GetSyncpoint, body)
		r.ok(h.c.Disconnect(t.Context()))
		h = r.open()
	}
	h.c.Close()
	r.clock.advance(unreadWindowLife)
	r.m.sweep()
	r.log.holdBack()
	r.failOver()
	r.counts(0)
}

func TestAWindowIsKeptWhileAMessageIsOutAndForgottenAfterward(t *testing.T) {
	r := newRig(t)
	h := r.open()
	r.put(h, 0, "a")
	r.get(h, mq.GetSyncpoint, "a")
	r.ok(h.Close(0))
	r.clock.advance(readWindowLife)
	r.m.sweep()
	r.log.holdBack()
	r.failOver()
	r.counts(1)

	h = r.open()
	r.get(h, 0, "a")
	h.c.Close()
	r.log.holdBack()
	if left := r.m.store.InheritDeliveryWindows(); len(left) > 0 {
		t.Fatalf("the log still has %+v", left)
	}
}

func TestWhatWaitedBehindAPoisonMessageIsMarkedAndStays(t *testing.T) {
	for name, fail := range map[string]func(*Consumer, uint64) error{
		"it crashes":                  func(*Consumer, uint64) error { return nil },
		"it crashes in a transaction": func(k *Consumer, tag uint64) error { return k.AckInUnit(tag) },
		"it gives up and leaves":      func(k *Consumer, tag uint64) error { return k.Nack(tag) },
		"it rolls back and leaves": func(k *Consumer, tag uint64) error {
			defer k.h.c.Abandon()
			return k.AckInUnit(tag)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "BOTHRESH=3", "BOQNAME=BACKOUT")
			r.define("BACKOUT")
			r.put(r.open(), 0, "poison", "good", "fine")
			for range 3 {
				k, batch := r.prefetch(r.open(), 3)
				r.ok(fail(k, batch[0].Tag))
				k.h.c.Close()
			}
			k, _ := r.prefetch(r.open(), 3)
			k.h.c.Close()
			r.m.sweep()
			r.queueHolds("BACKOUT", "poison")
			r.counts(1, 1)
			r.holds("good", "fine")
		})
	}
}

func TestAConsumerThatTakesOneMessageAndLeavesCondemnsNoOther(t *testing.T) {
	r := newRig(t, "BOTHRESH=1", "BOQNAME=BACKOUT")
	r.define("BACKOUT")
	r.put(r.open(), 0, "a", "poison", "b")
	k, batch := r.prefetch(r.open(), 3)
	r.ok(k.Ack(batch[0].Tag))
	k.Detach()
	r.m.sweep()
	r.holds("poison", "b")

	k, _ = r.prefetch(r.open(), 3)
	k.Detach()
	r.m.sweep()
	r.holds("b")
}

func TestAMarkFollowsAMessageThatIsForwarded(t *testing.T) {
	steerAll := func(string) bool { return true }
	r, f := newClusterRig(t, "")
	r.define("CQ", "CLUSTER=C", "DEFBIND=NOTFIXED")
	r.m.Steer(steerAll)
	r.put(r.output("CQ", 0), 0, "seen", "unseen")
	r.get(r.openOn(r.connect(), "CQ"), mq.GetSyncpoint, "seen")
	r.failOver()
	r.m.SetCluster(f)
	r.m.Steer(steerAll)
	f.members = []string{"X"}
	r.ok(errorOf(r.m.Forward(t.Context(), "CQ", 9, func(string, int) bool { return true })))

	out, err := r.connect().Send("X", ClusterTransmitQueue)
	r.ok(err)
	other := newRig(t)
	in := other.connect().Receive(store.ChannelKey{Role: store.Receiving, Name: "X", Partner: "QM1"}, true)
	for range 2 {
		transfer, err := out.Next(t.Context(), 0, SendRules{MaxLength: mq.MaxMessageLength})
		r.ok(err)
		transfer.Destination = Destination{"Q", "QM1"}
		r.ok(in.Deliver(t.Context(), &transfer))
	}
	r.ok(in.Commit(t.Context(), store.Batch{ID: 1, Sequence: 2, Count: 2}))
	other.counts(1, 0)
	if flags := other.browse("Q")[0].Descriptor.MsgFlags; flags != 0 {
		t.Errorf("the application sees the flags %#x", flags)
	}
}

func TestAGetOfAMarkedMessageKeepsTheMarkAndCountsNoBackout(t *testing.T) {
	// cutShort gets a marked message, and fails over when so many of the get's two records are committed.
	cutShort := func(committed int) *rig {
		r := newRig(t, "BOTHRESH=1", "BOQNAME=BACKOUT")
		r.define("BACKOUT")
		r.put(r.open(), 0, "a")
		r.get(r.open(), mq.GetSyncpoint, "a")
		r.failOver()
		h, _ := r.resume(1, 0, 0)
		r.log.holdBack()
		result := background(func() error { return errorOf(r.tryGet(h, 0)) })
		r.eventually(func() bool { return r.log.uncommitted() == 2 })
		r.log.commit(committed)
		r.log.replica.restore()
		r.failOver()
		<-result //nolint:errcheck // it depends on how much was committed
		return r
	}
	r := cutShort(1)
	r.counts(1)
	k := r.consume(r.open())
	if batch, err := k.NextUpTo(t.Context(), nil, 1, false); len(batch) != 1 {
		t.Fatalf("the mark has counted toward BOTHRESH: %v", err)
	}

	r = cutShort(2)
	h, known := r.resume(1, 1, 0)
	got, ok, err := h.c.Got(&known.List[0])
	if r.ok(err); !ok || got.Descriptor.BackoutCount != 1 {
		t.Fatalf("its getter is given it again with the count %d", got.Descriptor.BackoutCount)
	}
}
