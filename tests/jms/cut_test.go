//go:build jms

package jms

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/rig/relay"
)

// A bank has a JMS session behind a cutter, and a Go client that feeds the queue IN and audits it and OUT.
type bank struct {
	*driver
	cutter  *relay.Cutter
	in, out *client.Queue
}

// A piece of work handles one payment, and reports whether it was told that all of it has taken effect.
type work struct {
	name, mode, input string
	takes, sends      bool
	// failsOver says that the work is also cut by kills of the active instance, which take longer.
	failsOver bool
	// mayBeUndone says that the calls cannot always hide a cut.
	mayBeUndone bool
	run         func(b *bank, payment string) bool
}

var works = []work{
	{name: "send", mode: "auto", sends: true, failsOver: true, run: sendBy("send")},
	{name: "asynchronous send", mode: "auto", sends: true, run: sendBy("sendAsync")},
	{name: "anonymous send", mode: "auto", sends: true, run: sendBy("sendAnonymously")},
	{name: "auto", mode: "auto", input: "IN", takes: true, failsOver: true, run: (*bank).receive},
	{name: "auto with read-ahead", mode: "auto", input: readAhead, takes: true, run: (*bank).receive},
	{name: "dups", mode: "dups", input: "IN", takes: true, run: (*bank).receive},
	{name: "client", mode: "client", input: "IN", takes: true, failsOver: true, mayBeUndone: true,
		run: func(b *bank, payment string) bool { return b.receive(payment) && b.succeeds("commit") }},
	{name: "transacted", mode: "transacted", input: "IN", takes: true, sends: true, failsOver: true, mayBeUndone: true,
		run: transferBy("commit")},
	{name: "xa", mode: "xa", input: "IN", takes: true, sends: true, failsOver: true, mayBeUndone: true,
		run: transferBy("commit")},
	{name: "xa in one phase", mode: "xa", input: "IN", takes: true, sends: true, mayBeUndone: true,
		run: transferBy("commit", "onePhase")},
}

const readAhead = "queue:///IN?readAheadAllowed=1"

func sendBy(call string) func(*bank, string) bool {
	return func(b *bank, payment string) bool { return b.succeeds(call, "OUT", payment) }
}

func transferBy(commit ...string) func(*bank, string) bool {
	return func(b *bank, payment string) bool {
		return b.succeeds("begin") && b.receive(payment) && b.succeeds("send", "OUT", payment) && b.succeeds(commit...)
	}
}

// succeeds makes a call that either succeeds or says that the work is undone.
func (b *bank) succeeds(call ...string) bool {
	b.t.Helper()
	_, succeeded := b.attempt(call...)
	return succeeded
}

func (b *bank) attempt(call ...string) (string, bool) {
	b.t.Helper()
	result, code := b.try(call...)
	if code != "" && !undone[code] {
		b.t.Fatalf("the outcome of %q is unknown: %s %s", call, code, result)
	}
	return result, code == ""
}

func (b *bank) receive(payment string) bool {
	b.t.Helper()
	got, succeeded := b.attempt("receive")
	if succeeded && strings.TrimSuffix(got, "*") != payment {
		b.t.Fatalf("received %q, want %q", got, payment)
	}
	return succeeded
}

func (b *bank) feed(payment string) {
	_, err := b.in.Put(b.t.Context(),
		&client.Message{Format: "MQSTR", Body: []byte(payment), Persistence: client.Persistent}, client.PutOptions{})
	check(b.t, err)
}

func (b *bank) drain(q *client.Queue) (bodies []string) {
	for {
		m, err := q.Get(b.t.Context(), client.GetOptions{})
		if errors.Is(err, client.ErrNoMessage) {
			return bodies
		}
		check(b.t, err)
		bodies = append(bodies, string(m.Body))
	}
}

func openBank(t *testing.T, mode, input string, failOver bool) *bank {
	g := rig.Start(t, rig.Options{Single: !failOver})
	g.MQSC("DEFINE QLOCAL(IN)\nDEFINE QLOCAL(OUT)\nDEFINE QLOCAL(EMPTY)\n")
	// These run on the cutter's goroutines. A failure there leaves the driver without an answer.
	cutter := relay.NewCutter(t, func() string {
		if active, err := g.Group.Active(t.Context()); err == nil {
			return fmt.Sprint("127.0.0.1:", active.Port)
		}
		return ""
	}, func() {
		if active, err := g.Group.WaitQuorum(t.Context(), len(g.Instances)); err == nil {
			active.Kill()
			_ = active.Start()
		}
	})
	cutter.CountSteps()
	auditor := connect(t, g)
	b := &bank{driver: drivePatiently(t, "connectionNameList", connName(cutter.Address)), cutter: cutter,
		in: open(t, auditor, "IN"), out: open(t, auditor, "OUT")}
	if b.open(mode); input != "" {
		b.do("consumer", input)
	}
	return b
}

// everyStep runs a round with no cut, so that queues are open, and then one with a cut at each step that a round has.
// Without failovers, each round also has a second cut, somewhere in the reconnection.
func (b *bank) everyStep(failOver bool, round func(payment string) (audit func())) {
	round("first")()
	for step := 1; ; step++ {
		if failOver {
			b.cutter.Plan(true, step)
		} else {
			b.cutter.Plan(false, step, 1+step*7%26)
		}
		audit := round(fmt.Sprint("payment", step))
		cuts := b.cutter.Plan(false)
		b.do("browse", "EMPTY") // once this is answered, the queue manager has ended the old connection
		audit()
		if cuts == 0 {
			if b.t.Logf("cut at each of %d steps", step-1); step < 4 {
				b.t.Error("so the cutter is not in the way")
			}
			return
		}
	}
}

func (w work) cutAtEveryStep(t *testing.T, failOver bool) {
	b := openBank(t, w.mode, w.input, failOver)
	undoneRounds := 0
	b.everyStep(failOver, func(payment string) func() {
		if w.takes {
			b.feed(payment)
		}
		done := w.run(b, payment)
		return func() {
			var wantIn, wantOut []string
			if !done {
				wantIn, undoneRounds = []string{payment}, undoneRounds+1
			} else if w.sends {
				wantOut = []string{payment}
			}
			b.do("undo")
			if in, out := b.drain(b.in), b.drain(b.out); !slices.Equal(in, wantIn) || !slices.Equal(out, wantOut) {
				t.Fatalf("%s was said to be done (%t), and IN has %q and OUT %q", payment, done, in, out)
			}
		}
	})
	if w.mayBeUndone != (undoneRounds > 0) {
		t.Errorf("%d rounds were undone", undoneRounds)
	}
	if w.mode == "xa" {
		b.expect("0", "recover")
	}
	if w.input == readAhead { // what it has read ahead is hidden from the auditor
		b.do("close")
		if left := b.drain(b.in); len(left) > 0 {
			t.Errorf("%q were received, and are still there", left)
		}
	}
}

func TestACutAtAnyStepLeavesTheTrueOutcome(t *testing.T) {
	for _, w := range works {
		t.Run(w.name, func(t *testing.T) { w.cutAtEveryStep(t, false) })
	}
}

func TestAFailoverAtAnyStepLeavesTheTrueOutcome(t *testing.T) {
	for _, w := range works {
		if w.failsOver {
			t.Run(w.name, func(t *testing.T) { w.cutAtEveryStep(t, true) })
		}
	}
}

// A listener's message is acknowledged after it has been handled, so it may come again. But then it is marked.
func TestAListenerMissesNothingAndEveryRepeatIsMarked(t *testing.T) {
	for _, c := range []struct{ mode, input string }{{"auto", "IN"}, {"auto", readAhead}, {"dups", readAhead}} {
		t.Run(c.mode+" "+c.input, func(t *testing.T) {
			b := openBank(t, c.mode, c.input, false)
			b.do("listen")
			b.do("session", "auto") // a session that has a listener is not for the driver's thread
			seen := map[string]bool{}
			hear := func(payment string) {
				for b.feed(payment); !seen[payment]; {
					body, marked := strings.CutSuffix(b.do("heard"), "*")
					if seen[body] && !marked || !seen[body] && body != payment {
						t.Fatalf("heard %q unmarked, while waiting for %q", body, payment)
					}
					seen[body] = true
				}
			}
			b.everyStep(false, func(payment string) func() {
				hear(payment)
				hear("after " + payment) // so that the acknowledgement is among the steps
				return func() {}
			})
		})
	}
}
