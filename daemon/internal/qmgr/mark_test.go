package qmgr

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/troika-mq/troika/internal/mq"
)

const nextUnmarked = mq.GetBrowseFirst | mq.GetUnmarked

func (r *rig) cooperate() *Handle {
	h, err := r.connect().Open(queueNamed("Q"), mq.OpenBrowse|mq.OpenCooperative)
	r.ok(err)
	return h
}

func (r *rig) getByToken(h *Handle, opts mq.GetOptions, token mq.Token) (Message, error) {
	return h.Get(r.Context(), GetRequest{Options: opts, Match: mq.MatchToken, Token: token, MaxLength: 100})
}

func TestAHandlesMarksHideMessagesFromItAlone(t *testing.T) {
	r := newRig(t)
	h, other := r.open(), r.open()
	r.put(h, 0, "a", "b")
	r.get(h, nextUnmarked|mq.GetMarkHandle, "a")
	b := r.get(h, nextUnmarked|mq.GetMarkHandle, "b")
	r.fails(errorOf(r.tryGet(h, nextUnmarked)), mq.NoMsgAvailable)
	r.get(other, nextUnmarked, "a")
	r.ok(errorOf(r.getByToken(h, mq.GetBrowseFirst|mq.GetUnmarkHandle, b.Token)))
	r.get(h, nextUnmarked, "b")
	r.get(other, mq.GetSyncpoint, "a")
	r.ok(other.c.Backout(t.Context()))
	r.get(h, nextUnmarked, "a")
	r.fails(errorOf(r.tryGet(h, nextUnmarked|mq.GetMarkCooperative)), mq.OptionsError)
	r.fails(errorOf(r.tryGet(h, mq.GetMarkHandle)), mq.OptionsError)
}

func TestACooperativeMarkLapsesAndWakesAWaiter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.alterQMgr("MARKINT=3000")
		r.put(r.open(), 0, "a", "b")
		one, two, start := r.cooperate(), r.cooperate(), time.Now()
		const claim = nextUnmarked | mq.GetMarkCooperative | mq.GetWait
		r.get(one, claim, "a")
		r.get(two, claim, "b")
		r.get(r.open(), nextUnmarked, "a")
		if r.get(two, claim, "a"); time.Since(start) != 3*time.Second {
			t.Errorf("the mark lapsed after %v", time.Since(start))
		}
		r.ok(one.Close(0))
		r.ok(two.Close(0))
		r.get(r.cooperate(), nextUnmarked, "a")
	})
}

func TestATokenNamesOneMessageOfOneQueue(t *testing.T) {
	r := newRig(t)
	r.define("OTHER")
	h := r.open()
	r.put(h, 0, "a", "b")
	r.ok(h.Put(t.Context(), descriptor(mq.NotPersistent), 0, []byte("c")))
	tokens := r.browse("Q")
	r.fails(errorOf(r.getByToken(r.openOn(h.c, "OTHER"), 0, tokens[1].Token)), mq.NoMsgAvailable)
	r.ok(errorOf(r.getByToken(h, 0, tokens[2].Token)))
	r.holds("a", "b")
	r.failOver()
	h = r.open()
	r.ok(h.Put(t.Context(), descriptor(mq.NotPersistent), 0, []byte("d")))
	r.fails(errorOf(r.getByToken(h, 0, tokens[2].Token)), mq.NoMsgAvailable)
	r.ok(errorOf(r.getByToken(h, mq.GetSyncpoint, tokens[1].Token)))
	r.fails(errorOf(r.getByToken(r.open(), 0, tokens[1].Token)), mq.NoMsgAvailable)
	r.holds("a", "d")
}
