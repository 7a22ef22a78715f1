package svrconn

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/tests/rig/relay"
)

var full = flag.Bool("full", false, "cut connections at every byte, and take 500 sessions through 50 failovers")

func (r *rig) cutter() *relay.Cutter {
	return relay.NewCutter(r, func() string { return r.address[r.active] }, r.failOver)
}

// again repeats work for as long as it is backed out.
func (a *app) again(work func() error) {
	a.Helper()
	for {
		err := work()
		if client.ReasonOf(err) != client.ErrBackedOut {
			a.ok(err)
			return
		}
		a.ok(a.Backout(a.ctx))
	}
}

// lostAnswer starts a call whose answers are dropped, and returns once Q has that depth.
func (a *app) lostAnswer(y *relay.Relay, depth int, call func() error) <-chan error {
	y.Deafen()
	done := background(call)
	a.eventually("the call has taken effect", func() bool { return a.status().Depth == depth })
	return done
}

func TestAnotherQueueManagerCannotTellTheOutcome(t *testing.T) {
	t.Parallel()
	r, other := newRig(t), newRig(t)
	other.id = "QM1_OTHER"
	other.failOver()
	y := r.relay()
	r.crash()
	// The other one knows the session from before, and so must not be taken at its word.
	a := other.connect(client.Options{ConnName: connName(other.address[1], other.address[0], y.Address)})
	other.server().Close()
	other.crash()
	r.start()
	a.awaitEvent(client.Reconnected)
	other.active = 0
	other.start()
	a.rig = r
	done := a.lostAnswer(y, 1, func() error { _, err := a.q.Put(r.ctx, text("m"), client.PutOptions{}); return err })
	r.crash()
	y.Cut()
	r.fails(<-done, client.ErrCallInterrupted)
	a.holds()
}

func TestCloseWaitsForOutcomesThroughAReconnection(t *testing.T) {
	r := newRig(t)
	y := r.relay()
	a := r.connect(client.Options{ConnName: connName(y.Address, r.address[1])})
	r.crash()
	r.start()
	a.awaitEvent(client.Reconnected)
	y.Deafen()
	r.crash()
	var confirms []*client.Confirm
	for i := range 3 {
		confirms = append(confirms, must(a.q.PutAsync(r.ctx, text(fmt.Sprint(i)), client.PutOptions{})))
	}
	queueClosed := background(func() error { return a.q.Close(r.ctx) })
	r.active = 1
	r.start()
	closed := background(a.Close)
	y.Cut()
	r.ok(errors.Join(<-queueClosed, <-closed))
	for _, confirm := range confirms {
		must(confirm.Wait(r.ctx))
	}
	r.eventually("the session is forgotten", func() bool { return r.qm.Sessions() == 0 })
	r.connect(client.Options{}).holds("0", "1", "2")
}

// The get's reply is lost, so a commit sent behind it would remove a message that nobody has seen.
func TestACommitNeverCoversAnUnansweredGet(t *testing.T) {
	r := newRig(t)
	y := r.relay()
	a := r.connect(client.Options{ConnName: connName(y.Address)})
	a.put(client.PutOptions{}, "m")
	y.Deafen()
	got := background(func() error { _, err := a.q.Get(r.ctx, client.GetOptions{Syncpoint: true}); return err })
	r.eventually("the message is taken", func() bool { return r.qm.ConnStatuses()[0].Uncommitted == 1 })
	brief, cancel := context.WithTimeout(r.ctx, 100*time.Millisecond)
	defer cancel()
	if err := a.Commit(brief); client.ReasonOf(err) != 0 || !errors.Is(err, context.DeadlineExceeded) {
		t.Fatal(err)
	}
	y.Cut()
	r.ok(<-got)
	r.ok(a.Commit(r.ctx))
	a.holds()
}

func (a *app) expect(m *client.Message, body string, id client.ID) {
	a.Helper()
	if string(m.Body) != body || m.ID != id {
		a.Fatalf("got %q with id %v, want %q with id %v", m.Body, m.ID, body, id)
	}
}

// An Ack of a message in memory writes no record, so the next instance cannot tell whether it arrived.
func TestAnUnansweredAckIsInDoubtIfMessagesWereKept(t *testing.T) {
	for class, want := range map[string]client.Reason{"NORMAL": 0, "HIGH": client.ErrCallInterrupted} {
		t.Run(class, func(t *testing.T) {
			r := newRig(t)
			y := r.relay()
			a := r.connect(client.Options{ConnName: connName(y.Address, r.address[1]), SilenceLimit: patience})
			for range 2 {
				must(a.q.Put(r.ctx, &client.Message{Persistence: client.NotPersistent}, client.PutOptions{}))
			}
			d := must(must(a.q.Consume(r.ctx, client.ConsumeOptions{})).Next(r.ctx))
			r.alter(catalog.QLocal.Key("Q"), "NPMCLASS", class)
			y.Deafen()
			r.ok(d.Ack())
			r.eventually("the Ack arrives", func() bool { return r.status().Gets == 1 })
			must(r.qm.SaveMessages(r.ctx))
			r.failOver()
			y.Cut()
			if err := d.Wait(r.ctx); client.ReasonOf(err) != want {
				t.Fatalf("the outcome is %v, want reason %d", err, want)
			}
		})
	}
}
