package qmgr

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/daemon/internal/budget"
	"github.com/troika-mq/troika/internal/mq"
)

func newRigWithLimits(t *testing.T, change func(*budget.Limits)) *rig {
	limits := budget.Divide(0)
	change(&limits)
	r := newBareRig(t, Options{Memory: limits})
	r.define("Q")
	return r
}

func TestTheOutcomesOfAbsentSessionsAreForgottenFirst(t *testing.T) {
	r := newRigWithLimits(t, func(l *budget.Limits) { l.Outcomes = 6 * outcomeCost })
	sweep := func() {
		r.clock.advance(sessionSweepInterval)
		r.m.sweep()
	}
	for session := range byte(3) {
		h, _ := r.resume(1+session, 0, 0)
		r.put(h, 0, "a", "b", "c")
		if session < 2 {
			h.c.Close()
		}
		r.clock.advance(time.Second)
	}
	sweep()
	_, known := r.resume(1, 3, 0)
	r.knows(known, 3)
	h, known := r.resume(2, 3, 0)
	r.knows(known, 0, 1, 2, 3)

	r.put(h, 0, "d", "e", "f")
	sweep()
	r.failOver()
	_, known = r.resume(2, 6, 0)
	r.knows(known, 3, 4, 5, 6)
	_, known = r.resume(3, 3, 0)
	r.knows(known, 0, 1, 2, 3)
}

func TestResendWindowsShrinkAsTheirMemoryFills(t *testing.T) {
	r := newRig(t)
	c, total := r.connect(), 0
	var links []*Deduplicator
	for i := range 3000 {
		links = append(links, c.Deduplicate(fmt.Sprint(i)))
		total += links[i].Window() - leastResendWindow
	}
	if first, last := links[400].Window(), links[2999].Window(); first != ResendWindow || last != leastResendWindow ||
		int64(total*outcomeCost) > r.m.opts.Memory.Resends {
		t.Fatalf("the windows go from %d to %d, and add up to %d", first, last, total)
	}
	for _, d := range links {
		d.Close(true)
	}
	if window := c.Deduplicate("later").Window(); window != ResendWindow {
		t.Fatalf("a later link has a window of %d", window)
	}
}

func TestAnAbsentSendersHistoryIsKeptAndNarrowsNewWindows(t *testing.T) {
	r := newRigWithLimits(t, func(l *budget.Limits) { l.Outcomes, l.Resends = outcomeCost, (256*64+1)*outcomeCost })
	send := func() *Deduplicator {
		h := r.open()
		d := h.c.Deduplicate("link")
		for _, body := range []string{"a", "b", "c"} {
			r.ok(d.PutAsync(t.Context(), h, 0, descriptor(mq.Persistent), 0, []byte(body),
				func() [32]byte { return [32]byte{1: body[0]} }))
			r.ok(r.confirms(h.c, 1)[0].Err)
		}
		return d
	}
	for _, vanish := range []func(*Deduplicator){
		func(d *Deduplicator) { d.Close(false) }, func(*Deduplicator) { r.failOver() },
	} {
		d := send()
		vanish(d)
		r.clock.advance(sessionSweepInterval)
		r.m.sweep()
		other := r.connect().Deduplicate("other")
		if d.Window() != 64 || other.Window() != 32 {
			t.Errorf("the window was %d, and beside its history another is %d", d.Window(), other.Window())
		}
		other.Close(true)
	}
	send()
	r.holds("a", "b", "c")
}

func TestUnitsGoToTheLogWhenTheirMemoryIsFull(t *testing.T) {
	r := newRigWithLimits(t, func(l *budget.Limits) { l.Units = 64_000 })
	var units []*Handle
	for i := range 100 {
		units = append(units, r.open())
		r.put(units[i], mq.PutSyncpoint, strings.Repeat("x", 1000))
	}
	r.m.lock()
	staged, _ := r.m.quota.Used()
	r.m.unlock()
	if staged < 36_000 || staged > 90_000 {
		t.Fatalf("%d bytes are staged", staged)
	}
	for _, h := range units[:50] {
		r.ok(h.c.Commit(t.Context()))
	}
	r.failOver()
	if depth := len(r.browse("Q")); depth != 50 {
		t.Fatalf("the depth is %d", depth)
	}
}

func TestAConnectionGivesBackAllThatItWasChargedFor(t *testing.T) {
	r, b := newRig(t), budget.New(budget.Limits{State: 1 << 20})
	c, err := r.m.Connect(Identity{Memory: budget.Client{State: b.Open(t.Context(), budget.Peer{}).State}})
	r.ok(err)
	r.ok(errorOf(r.openOn(c, "Q").Consume(ConsumeRequest{Window: 1})))
	r.subscribe(c, Subscription{Topic: "news"})
	r.ok(errorOf(c.Open(
		Target{Type: mq.ObjectQueue, Name: "SYSTEM.DEFAULT.MODEL.QUEUE", DynamicName: "AMQ.*"}, mq.OpenOutput)))
	r.fails(errorOf(c.Open(queueNamed("MISSING"), mq.OpenOutput)), mq.UnknownObjectName)
	r.fails(errorOf(r.openOn(c, "Q").Get(t.Context(), GetRequest{Options: mq.GetWait, Wait: 1})), mq.NoMsgAvailable)
	selective := Target{Type: mq.ObjectQueue, Name: "Q", Selector: "a = '" + strings.Repeat("x", 1000) + "'"}
	for err == nil {
		_, err = c.Open(selective, mq.OpenBrowse)
	}
	r.fails(err, mq.StorageNotAvailable)
	c.Close()
	if _, _, state := b.Used(); state != 0 {
		t.Fatalf("%d bytes are still charged", state)
	}
}
