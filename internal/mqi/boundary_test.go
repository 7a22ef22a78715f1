package mqi

import (
	"testing"
	"time"

	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/mq"
)

func TestTheDefaultTimeoutEndsAStrictPhase(t *testing.T) {
	if phase := phaseAt(defaultBalanceTimeout); phase%2 != 1 || phaseAt(defaultBalanceTimeout-3*time.Second) != phase {
		t.Errorf("phase %d leaves no time for replies before the move is forced", phase)
	}
	if phaseAt(holdEvery/2) != 0 || phaseAt(holdEvery) != 1 {
		t.Error("a long wait must hold work back only now and then")
	}
}

func TestAHeldCallPassesWhenItsPhaseEnds(t *testing.T) {
	idle, busy := &Conn{dialer: &dialer{}, link: &link{}},
		&Conn{dialer: &dialer{}, link: &link{}, unit: unit{state: unitOpen}}
	b := &boundary{busy: map[*Conn]struct{}{idle: {}, busy: {}}, phase: 1}
	idle.boundary, busy.boundary = b, b
	heldInPhase := 0
	for range 2 {
		if idle.mayBegin(unitWork, &heldInPhase) || !busy.mayBegin(unitWork, new(0)) {
			t.Fatal("only the session that has a unit open may go on")
		}
	}
	if b.phase++; !idle.mayBegin(unitWork, &heldInPhase) {
		t.Fatal("the other session may be waiting for this call")
	}
	busy.unit = unit{}
	if busy.mayBegin(unitWork, new(0)) || b.moveDecided {
		t.Fatal("the move must wait for the call that has just passed")
	}
	if idle.mayBegin(unitWork, &heldInPhase) || !b.moveDecided {
		t.Fatal("both are at a boundary")
	}
}

func TestRepliesFollowTheUnitOfWork(t *testing.T) {
	r, queue := newReplies(true), &Queue{name: "REPLIES"}
	request := func(w *work, id byte) {
		k := &call{put: &sentPut{}, work: w, id: mq.ID{id}}
		k.put.Descriptor.ReplyToQ = queue.name
		r.sent(k)
		r.follow(k)
	}
	get := func(w *work, md mq.Descriptor) {
		r.follow(&call{source: queue, work: w, recovered: &recovered{descriptor: md}})
	}
	end := func(w *work, e effect) {
		w.end = &call{work: w, effect: e}
		r.follow(w.end)
	}
	expect := func(after string, want bool) {
		t.Helper()
		if r.awaited() != want {
			t.Fatalf("after %s, that a reply is awaited is %v", after, !want)
		}
	}
	w := new(work)
	request(w, 1)
	end(w, noEffect)
	expect("a request is backed out", false)
	request(nil, 2)
	get(nil, mq.Descriptor{CorrelID: mq.ID{2}, Feedback: mq.FeedbackCOA})
	expect("a confirmation of arrival", true)
	w = new(work)
	get(w, mq.Descriptor{CorrelID: mq.ID{2}})
	end(w, noEffect)
	expect("its reply is backed out", true)
	w = new(work)
	get(w, mq.Descriptor{})
	end(w, commit)
	expect("a reply without a correlation id is committed", false)
}

func TestBalancingFromCodeBeatsTheDefaults(t *testing.T) {
	for timeout, want := range map[time.Duration]int64{0: 10_000, MoveImmediately: 0, NeverInterrupt: -1,
		time.Minute: 60_000} {
		d := &dialer{Options: Options{Balancing: Balancing{Timeout: timeout}}, ini: new(config.Client),
			directory: new(directory)}
		if err := d.applyBalancingDefaults(); err != nil || d.balancing().TimeoutMillis != want {
			t.Errorf("Timeout %v is sent as %d ms: %v", timeout, d.balancing().TimeoutMillis, err)
		}
	}
	if d := (&dialer{Options: Options{Balancing: Balancing{Type: 9}}, ini: new(config.Client)}); ReasonOf(
		d.applyBalancingDefaults()) != mq.OptionsError {
		t.Error("a Type that is out of range was accepted")
	}
}
