package qmgr

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/mq"
)

func TestGetIsRefusedWithIBMsReason(t *testing.T) {
	r := newRig(t)
	h := r.open()
	r.put(h, 0, "a")
	for _, opts := range []mq.GetOptions{mq.GetLock, getProperties, getSync, getBrowse,
		mq.GetBrowseNext | mq.GetSyncpoint} {
		r.fails(errorOf(r.tryGet(h, opts)), mq.OptionsError)
	}
	r.fails(errorOf(h.Get(t.Context(), GetRequest{Match: mq.MatchToken << 1})), mq.MatchOptionsError)
	r.fails(errorOf(h.Get(t.Context(), GetRequest{MaxLength: -1})), mq.BufferLengthError)
	output, err := h.c.Open(queueNamed("Q"), mq.OpenOutput)
	r.ok(err)
	r.fails(errorOf(r.tryGet(output, 0)), mq.NotOpenForInput)
	r.fails(errorOf(r.tryGet(output, mq.GetBrowseFirst)), mq.NotOpenForBrowse)
	r.holds("a")
}

func TestTruncation(t *testing.T) {
	for _, body := range []string{"abcdef", strings.Repeat("abcdef", testMaxRecord)} {
		r := newRig(t)
		h := r.open()
		r.put(h, 0, body)
		short := func(opts mq.GetOptions, want mq.Reason) {
			msg, err := h.Get(t.Context(), GetRequest{Options: opts, MaxLength: 3})
			if r.fails(err, want); string(msg.Body) != "abc" || msg.Length != len(body) || msg.Descriptor.BackoutCount != 0 {
				t.Fatalf("got %+v", msg)
			}
		}
		short(0, mq.TruncatedMsgFailed)
		short(mq.GetBrowseNext, mq.TruncatedMsgFailed)
		r.get(h, mq.GetBrowseNext, body)
		short(mq.GetAcceptTruncated, mq.TruncatedMsgAccepted)
		r.keepsOnlyDefinitions()
	}
}

func TestAGetConvertsOrWarns(t *testing.T) {
	r := newRig(t)
	h := r.open()
	for _, c := range []struct {
		format, body string
		ccsid        int32
		buffer       int
		options      mq.GetOptions
		want         string
		wantCCSID    int32
		reason       mq.Reason
	}{
		{mq.FormatString, "a", 0, 1, 0, "a", 1208, mq.None},
		{mq.FormatString, "a", 500, 1, 0, "\x81", 500, mq.None},
		{mq.FormatString, "é", 819, 1, 0, "\xe9", 819, mq.None},
		{mq.FormatString, "a", 1200, 1, 0, "a", 1208, mq.ConvertedMsgTooBig},
		{mq.FormatString, "ab", 1200, 2, mq.GetAcceptTruncated, "a\x00", 1200, mq.TruncatedMsgAccepted},
		{mq.FormatString, "€", 819, 9, 0, "€", 1208, mq.NotConverted},
		{mq.FormatString, "a", 9999, 1, 0, "a", 1208, mq.TargetCCSIDError},
		{mq.FormatNone, "a", 500, 1, 0, "a", 1208, mq.FormatError},
		{mq.FormatNone, "a", 1208, 1, 0, "a", 1208, mq.None},
	} {
		md := descriptor(mq.Persistent)
		md.Format = c.format
		r.ok(h.Put(t.Context(), md, 0, []byte(c.body)))
		msg, err := h.Get(t.Context(), GetRequest{Options: mq.GetConvert | c.options, MaxLength: c.buffer, CCSID: c.ccsid})
		if r.fails(err, c.reason); string(msg.Body) != c.want || msg.Descriptor.CCSID != c.wantCCSID {
			t.Fatalf("%+v: got %+v", c, msg)
		}
		r.holds()
	}
}

func TestWaitersAreServedInTheirOrder(t *testing.T) {
	r := newRig(t)
	picky := r.open()
	reply := background(func() error {
		return errorOf(
			picky.Get(t.Context(), GetRequest{Options: mq.GetWait, Wait: -1, Match: mq.MatchCorrelID, CorrelID: mq.ID{1}}))
	})
	r.awaitWaiters(1)
	var results []<-chan error
	for i := range 5 {
		h := r.open()
		results = append(results, background(func() error {
			if msg, err := r.tryGet(h, mq.GetWait); string(msg.Body) != fmt.Sprint(i) {
				return fmt.Errorf("waiter %d got %q: %w", i, msg.Body, err)
			}
			return nil
		}))
		r.awaitWaiters(i + 2)
	}
	h := r.open()
	r.put(h, 0, "0")
	r.put(h, mq.PutSyncpoint, "1", "2", "3", "4")
	r.ok(h.c.Commit(t.Context()))
	for _, result := range results {
		r.ok(<-result)
	}
	md := descriptor(mq.NotPersistent)
	md.CorrelID = mq.ID{1}
	r.ok(h.Put(t.Context(), md, 0, nil))
	r.ok(<-reply)
}

func TestWhatEndsAWait(t *testing.T) {
	for want, end := range map[mq.Reason]func(*rig, *Handle){
		mq.GetInhibited:     func(r *rig, _ *Handle) { r.define("Q", "GET=DISABLED") },
		mq.HObjError:        func(r *rig, h *Handle) { r.ok(h.Close(0)) },
		mq.HConnError:       func(_ *rig, h *Handle) { h.c.Close() },
		mq.QMgrQuiescing:    func(r *rig, _ *Handle) { r.m.Quiesce() },
		mq.QMgrStopping:     func(r *rig, _ *Handle) { r.m.Stop() },
		mq.ConnectionBroken: func(r *rig, _ *Handle) { r.log.end() },
	} {
		r := newRig(t)
		h := r.open()
		k, err := h.Consume(ConsumeRequest{Window: 1, FailIfQuiescing: true})
		r.ok(err)
		get := background(func() error { return errorOf(r.tryGet(h, mq.GetWait|mq.GetFailIfQuiescing)) })
		next := background(func() error { return errorOf(k.Next(t.Context(), nil)) })
		r.awaitWaiters(2)
		end(r, h)
		r.fails(<-get, want)
		r.fails(<-next, want)
	}
	r := newRig(t)
	r.fails(errorOf(r.open().Get(t.Context(), GetRequest{Options: mq.GetWait, Wait: time.Millisecond})), mq.NoMsgAvailable)
	r.awaitWaiters(0)
}

func TestAGetRepliesOnlyOnceItsRemovalIsApplied(t *testing.T) {
	r := newRig(t)
	h := r.open()
	r.put(h, 0, "a")
	r.log.holdBack()
	result := background(func() error { return errorOf(r.tryGet(h, 0)) })
	r.eventually(func() bool { return r.log.uncommitted() == 1 })
	r.holds()
	r.failOver()
	r.fails(<-result, mq.CallInterrupted)
	r.holds("a")
}

func TestAGetThatFailsWhileReadingLeavesTheMessage(t *testing.T) {
	r := newRig(t)
	h := r.open()
	r.put(h, 0, "a")
	duringRead := func(f func() error) { r.log.with(func() { r.log.onRead = func(ha.LSN) error { return f() } }) }

	duringRead(func() error { return errors.New("bad checksum") })
	r.fails(errorOf(r.tryGet(h, 0)), mq.ObjectDamaged)

	ctx, cancel := context.WithCancel(t.Context())
	duringRead(func() error { cancel(); return nil })
	if _, err := h.Get(ctx, GetRequest{MaxLength: 1}); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}

	duringRead(func() error { h.c.Close(); return nil })
	r.fails(errorOf(r.tryGet(h, mq.GetSyncpoint)), mq.HConnError)

	if count := r.browse("Q")[0].Descriptor.BackoutCount; count != 0 {
		t.Fatalf("backout count %d", count)
	}

	duringRead(func() error { r.failOver(); return nil })
	r.fails(errorOf(r.tryGet(r.open(), 0)), mq.ConnectionBroken)
	r.holds("a")
}

func TestAGetFromAnEndedTenureLeavesTheNextOnesLocksAlone(t *testing.T) {
	r := newRig(t)
	h := r.open()
	r.put(h, 0, "a")
	r.log.with(func() {
		r.log.onRead = func(ha.LSN) error {
			r.nextTenure(r.log.active, r.log.replica)
			return errorOf(r.tryGet(r.open(), mq.GetSyncpoint))
		}
	})
	r.fails(errorOf(r.tryGet(h, 0)), mq.ConnectionBroken)
	r.holds()
}

func TestABrowserPassesOverAMessageThatIsGotWhileItReads(t *testing.T) {
	r := newRig(t)
	h := r.open()
	r.put(h, 0, "a", "b")
	r.log.with(func() { r.log.onRead = func(ha.LSN) error { return errorOf(r.tryGet(h, 0)) } })
	r.get(r.open(), mq.GetBrowseFirst, "b")
}
