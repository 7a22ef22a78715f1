package qmgr

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/daemon/internal/uow"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/mq"
)

// resume connects as a session, and opens Q.
func (r *rig) resume(session byte, last, received uint64) (*Handle, Outcomes) {
	r.Helper()
	c, err := r.m.Connect(Identity{Session: [16]byte{session}})
	r.ok(err)
	known, err := c.Resume(last, received)
	r.ok(err)
	c.SetSequence(last + 1)
	return r.openOn(c, "Q"), known
}

func (r *rig) knows(known Outcomes, forgotten uint64, want ...uint64) {
	r.Helper()
	var got []uint64
	for _, o := range known.List {
		got = append(got, o.Sequence)
	}
	if !slices.Equal(got, want) || known.Forgotten != forgotten {
		r.Fatalf("outcomes of %v after %d, want %v after %d", got, known.Forgotten, want, forgotten)
	}
}

func TestResumingFencesTheOldConnection(t *testing.T) {
	r := newRig(t)
	old, _ := r.resume(1, 0, 0)
	r.log.holdBack()
	r.ok(old.PutAsync(r.Context(), 1, descriptor(mq.Persistent), 0, []byte("on its way")))
	c, err := r.m.Connect(Identity{Session: [16]byte{1}})
	r.ok(err)
	var known Outcomes
	resumed := background(func() (err error) { known, err = c.Resume(2, 0); return err })
	r.eventually(func() bool { return len(resumed) > 0 || isClosed(old.c.closed) })
	r.log.resume()
	r.ok(<-resumed)
	r.knows(known, 0, 1)
	r.fails(r.tryPut(old, 0, "too late"), mq.HConnError)
	r.holds("on its way")
}

func TestAGotMessageIsKeptUntilItIsReceived(t *testing.T) {
	r := newRig(t)
	h, _ := r.resume(1, 0, 0)
	long := strings.Repeat("x", 3*testMaxRecord)
	r.put(h, 0, long)
	r.get(h, 0, long)
	r.failOver()
	h, known := r.resume(1, 2, 1)
	r.knows(known, 1, 2)
	if msg, ok, err := h.c.Got(&known.List[0]); err != nil || !ok || string(msg.Body) != long || known.Doubtful != 2 {
		t.Fatalf("got %d bytes, and doubt up to %d", len(msg.Body), known.Doubtful)
	}
	r.holds()
	h.c.Received(2)
	r.clock.advance(sessionSweepInterval)
	r.eventually(func() bool {
		r.m.lock()
		defer r.m.unlock()
		return len(r.m.store.Session([16]byte{1}).Outcomes) == 0
	})
	r.keepsOnlyDefinitions()
}

// Told that the message is not to be had, the client would acknowledge it unseen.
func TestADeposedInstanceDoesNotGiveUpAGotMessage(t *testing.T) {
	r := newRig(t)
	h, _ := r.resume(1, 0, 0)
	r.put(h, 0, "m")
	r.get(h, 0, "m")
	h, known := r.resume(1, 2, 1)
	r.log.with(func() { r.log.onRead = func(ha.LSN) error { r.log.end(); return ha.ErrNotActive } })
	_, _, err := h.c.Got(&known.List[0])
	r.fails(err, mq.ReasonOf(uow.ErrNotActive))
}

func TestAnAbsentSessionIsForgottenAfterItsRetention(t *testing.T) {
	r := newRig(t)
	present, _ := r.resume(2, 0, 0)
	r.put(present, 0, "m")
	h, _ := r.resume(1, 0, 0)
	r.get(h, 0, "m")
	h.c.Close()
	r.clock.advance(sessionRetention - time.Minute)
	r.m.sweep()
	h, known := r.resume(1, 1, 0)
	r.knows(known, 0, 1)
	h.c.Close()
	r.clock.advance(sessionRetention)
	r.eventually(func() bool { return r.m.Sessions() == 1 })
	r.keepsOnlyDefinitions()
	_, known = r.resume(1, 1, 0)
	r.knows(known, 1)
	_, known = r.resume(2, 1, 0)
	r.knows(known, 0, 1)
}

func TestAClientThatAcknowledgesNothingIsBounded(t *testing.T) {
	r := newRig(t)
	h, _ := r.resume(1, 0, 0)
	r.put(h, 0, "old")
	h.c.SetSequence(maxCallsRemembered + 1)
	r.put(h, 0, "new")
	_, known := r.resume(1, maxCallsRemembered+1, 0)
	r.knows(known, 1, maxCallsRemembered+1)
	r.get(r.open(), 0, "old")
	r.get(r.open(), 0, "new")

	const size = 4 << 20
	h, _ = r.resume(2, 0, 0)
	putter, body := r.open(), make([]byte, size)
	for range 20 {
		r.ok(putter.Put(r.Context(), descriptor(mq.NotPersistent), 0, body))
		r.ok(errorOf(r.tryGet(h, 0)))
	}
	if _, known = r.resume(2, 20, 0); len(known.List) != maxGotBytes/size+2 ||
		known.Forgotten != uint64(20-len(known.List)) {
		t.Fatalf("%d outcomes after %d", len(known.List), known.Forgotten)
	}
}

func TestTrackingAddsNoRecordToAPutOrAGet(t *testing.T) {
	r := newRig(t)
	r.m.sweep() // or the tenure's first sweep could trim the session midway
	h, _ := r.resume(1, 0, 0)
	appended := func() int {
		r.m.lock()
		defer r.m.unlock()
		return int(r.m.journal.Appended())
	}
	before := appended()
	for call := range uint64(10) {
		r.put(h, 0, "m")
		h.c.Received(2*call + 1)
		r.get(h, 0, "m")
	}
	if count := appended() - before; count != 20 {
		t.Fatalf("20 calls wrote %d records", count)
	}
}

func TestTheLongestAbsentSessionsMakeRoom(t *testing.T) {
	r := newRig(t)
	h, _ := r.resume(1, 0, 0)
	h.c.Close()
	r.clock.advance(time.Minute)
	r.m.lock()
	for n := range maxAbsent {
		r.m.journal.Append(store.AppendSession(nil, store.OpenSession, store.SessionID{2, byte(n), byte(n >> 8)}, 0))
	}
	err := r.m.journal.AwaitUnlocking()
	r.m.unlock()
	r.ok(err)
	r.clock.advance(time.Minute)
	if r.m.sessions.sweep(); r.m.Sessions() != maxAbsent+1 {
		t.Fatal("a session had no time to return")
	}
	r.clock.advance(returnTime)
	r.eventually(func() bool { return r.m.Sessions() == maxAbsent })
	_, known := r.resume(1, 5, 0)
	r.knows(known, 5)
}

func TestAcknowledgementsWithReportsHaveOneOutcome(t *testing.T) {
	r := newRig(t)
	r.define("REPORTS")
	md := descriptor(mq.Persistent)
	md.Report, md.ReplyToQ = mq.ReportCOD, "REPORTS"
	putter := r.open()
	r.ok(putter.Put(r.Context(), md, 0, []byte("reported")))
	r.put(putter, 0, "plain")
	h, _ := r.resume(1, 0, 0)
	consumer, err := h.Consume(ConsumeRequest{Window: 2})
	r.ok(err)
	r.ok(errorOf(consumer.Next(r.Context(), nil)))
	r.ok(consumer.AckConfirmed(r.Context(), 1, 1, 2))
	r.confirms(h.c, 1)
	_, known := r.resume(1, 1, 0)
	r.knows(known, 0, 1)
	r.holds()
	r.queueHolds("REPORTS", "")
}
