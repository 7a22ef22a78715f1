package qmgr

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/troika-mq/troika/internal/mq"
)

func TestEachMessageEndsOneAwaitAndAnUntakenOneEndsTheNext(t *testing.T) {
	testAwaits(t, mq.ID{})
	testAwaits(t, mq.ID{1})
}

func testAwaits(t *testing.T, id mq.ID) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		ended := make(chan error, 10)
		for range cap(ended) {
			h := r.open()
			go func() {
				ended <- h.Await(t.Context(), GetRequest{Options: mq.GetWait, Wait: -1, Match: mq.MatchCorrelID, CorrelID: id})
			}()
		}
		expect := func(want int) {
			t.Helper()
			if synctest.Wait(); len(ended) != want {
				t.Fatalf("%d waits have ended, want %d", len(ended), want)
			}
		}
		expect(0)
		h := r.open()
		r.putWithIDs(h, mq.ID{}, id)
		expect(1)
		for _, want := range []int{2, 3} {
			time.Sleep(claimTime)
			expect(want)
		}
		r.get(h, 0, "message")
		time.Sleep(time.Minute)
		expect(3)
	})
}

func TestACommitEndsOneAwaitForEachOfItsMessagesWithOneID(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, ended, md := newRig(t), make(chan error, 10), descriptor(mq.NotPersistent)
		md.CorrelID = mq.ID{1}
		for range cap(ended) {
			h := r.open()
			go func() {
				ended <- h.Await(t.Context(),
					GetRequest{Options: mq.GetWait, Wait: -1, Match: mq.MatchCorrelID, CorrelID: mq.ID{1}})
			}()
		}
		synctest.Wait()
		h := r.open()
		for range 3 {
			r.ok(h.Put(t.Context(), md, mq.PutSyncpoint, nil))
		}
		r.ok(h.c.Commit(t.Context()))
		if synctest.Wait(); len(ended) != 3 {
			t.Fatalf("%d waits have ended", len(ended))
		}
	})
}

func (r *rig) putWithIDs(h *Handle, msgID, correlID mq.ID) {
	r.Helper()
	md := descriptor(mq.Persistent)
	md.MsgID, md.CorrelID = msgID, correlID
	r.ok(h.Put(r.Context(), md, 0, []byte("message")))
}

func TestThoseWhoWaitForAnIDComeFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, served := newRig(t), make(chan string, 4)
		for _, w := range []struct {
			name            string
			msgID, correlID mq.ID
		}{{name: "any"}, {"both", mq.ID{1}, mq.ID{2}}, {"message id", mq.ID{1}, mq.ID{}}, {"correlation id",
			mq.ID{}, mq.ID{2}}} {
			h := r.open()
			go func() {
				_, err := h.Get(t.Context(), GetRequest{
					Options: mq.GetWait, Wait: -1, MaxLength: 100, Match: mq.MatchMsgID | mq.MatchCorrelID, MsgID: w.msgID,
					CorrelID: w.correlID,
				})
				if err == nil {
					served <- w.name
				}
			}()
			synctest.Wait()
		}
		h := r.open()
		for _, step := range []struct {
			msgID, correlID mq.ID
			want            string
		}{{mq.ID{1}, mq.ID{3}, "message id"}, {mq.ID{3}, mq.ID{2}, "correlation id"}, {mq.ID{1}, mq.ID{2}, "both"}, {mq.ID{1},
			mq.ID{2}, "any"}} {
			r.putWithIDs(h, step.msgID, step.correlID)
			if got := <-served; got != step.want {
				t.Fatalf("%s was served in place of %s", got, step.want)
			}
		}
		if synctest.Wait(); len(r.m.queues.local("Q").waiters.byKey) != 0 {
			t.Error("an empty line is kept")
		}
	})
}
