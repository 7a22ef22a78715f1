package client_test

import (
	"context"
	"errors"
	"flag"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig/relay"
	"github.com/troika-mq/troika/tests/rig/wait"
)

var full = flag.Bool("full", false, "cut connections at every byte")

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

func (a *app) expect(m *client.Message, body string, id client.ID) {
	a.Helper()
	if string(m.Body) != body || m.ID != id {
		a.Fatalf("got %q with id %v, want %q with id %v", m.Body, m.ID, body, id)
	}
}

// everyCall makes each kind of call, and fails if a message is lost, repeated, out of order or in doubt.
func (a *app) everyCall(persistence client.Persistence) {
	a.Helper()
	ids := map[string]client.ID{}
	message := func(body string) *client.Message {
		return &client.Message{Body: []byte(body), Persistence: persistence}
	}
	var err error
	ids["put"], err = a.q.Put(a.ctx, message("put"), client.PutOptions{})
	a.ok(err)
	ids["put1"], err = a.Put1(a.ctx, "Q", "", message("put1"), client.PutOptions{})
	a.ok(err)
	confirms := map[string]*client.Confirm{}
	for _, body := range []string{"a", "b", "c"} {
		m := message(body)
		confirms[body] = must(a.q.PutAsync(a.ctx, m, client.PutOptions{}))
		m.Body[0] = '!' // the body is the caller's again
	}
	for body, confirm := range confirms {
		ids[body], err = confirm.Wait(a.ctx)
		a.ok(err)
	}
	m, err := a.q.Get(a.ctx, client.GetOptions{})
	a.ok(err)
	a.expect(m, "put", ids["put"])
	a.again(func() error {
		m, err := a.q.Get(a.ctx, client.GetOptions{Syncpoint: true})
		if err != nil {
			return err
		}
		a.expect(m, "put1", ids["put1"])
		confirm, err := a.q.PutAsync(a.ctx, message("moved"), inUnit)
		if err != nil {
			return err
		}
		committed := a.Commit(a.ctx)
		if ids["moved"], err = confirm.Wait(a.ctx); committed == nil {
			a.ok(err)
		}
		return committed
	})
	consumer := must(a.q.Consume(a.ctx, client.ConsumeOptions{Prefetch: 1}))
	for _, body := range []string{"a", "b", "c", "moved"} {
		a.again(func() error {
			d, err := consumer.Next(a.ctx)
			a.ok(err)
			a.expect(&d.Message, body, ids[body])
			if err := d.Ack(); err != nil {
				return err
			}
			return d.Wait(a.ctx)
		})
	}
	if err := consumer.Close(a.ctx); !errors.Is(err, client.ErrBackedOut) {
		a.ok(err)
	}
	a.holds()
}

func TestEveryCallKnowsItsOutcomeWhereverItIsCut(t *testing.T) {
	for name, c := range map[string]struct {
		persistence client.Persistence
		failOver    bool
		stride      int
	}{
		"persistent":              {client.Persistent, false, 41},
		"not persistent":          {client.NotPersistent, false, 41},
		"failover":                {client.Persistent, true, 331},
		"failover, with DEFPSIST": {client.PersistenceAsQueue, true, 293},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newServer(t)
			if *full {
				c.stride = max(c.stride/41, 1)
			}
			x, random := r.cutter(), rand.New(rand.NewPCG(1, 2))
			a := r.connect(client.Options{ConnName: connName(x.Address)})
			rounds := 0
			for at := 1; ; at += c.stride {
				var cancel context.CancelFunc
				r.ctx, cancel = context.WithTimeout(t.Context(), 4*patience)
				// A second cut often falls in the reconnection.
				x.Plan(c.failOver, at, []int{math.MaxInt, 1 + random.IntN(4000)}[random.IntN(2)])
				a.everyCall(c.persistence)
				for len(a.events) > 0 {
					<-a.events
				}
				cuts := x.Plan(false)
				if cancel(); cuts == 0 {
					break
				}
				rounds++
			}
			if t.Logf("cut at %d places", rounds); rounds < 10 {
				t.Fatal("that is too few to prove anything")
			}
		})
	}
}

// lostAnswer starts a call whose answers are dropped, and returns once Q has that depth.
func (a *app) lostAnswer(y *relay.Relay, depth int, call func() error) <-chan error {
	y.Deafen()
	done := background(call)
	wait.Within(a, patience, "the call has taken effect", func() bool { return a.depth() == depth })
	return done
}

func TestALongGotMessageSurvivesARestartUntilItIsReceived(t *testing.T) {
	r := newServer(t)
	y := r.relay()
	a := r.connect(client.Options{ConnName: connName(y.Address, r.address[1])})
	body := strings.Repeat("0123456789", 200_000)
	must(a.q.Put(r.ctx, &client.Message{Body: []byte(body), Properties: map[string]any{"colour": "red"}},
		client.PutOptions{}))
	var m *client.Message
	done := a.lostAnswer(y, 0, func() (err error) { m, err = a.q.Get(r.ctx, client.GetOptions{}); return err })
	other := r.connect(client.Options{})
	for range 8 { // checkpoints pass, and the extents that held the message are recycled
		other.put(client.PutOptions{}, body)
		other.holds(body)
	}
	r.failOver()
	y.Cut()
	if r.ok(<-done); string(m.Body) != body || m.Properties["colour"] != "red" {
		t.Fatalf("got %d bytes and properties %v", len(m.Body), m.Properties)
	}
	a.holds()
}

func TestNonPersistentWorkIsInDoubtAfterAFailover(t *testing.T) {
	for name, call := range map[string]func(*app) error{
		"put": func(a *app) error { _, err := a.q.Put(a.ctx, text("m"), client.PutOptions{}); return err },
		"commit": func(a *app) error {
			must(a.q.PutAsync(a.ctx, text("m"), inUnit))
			return a.Commit(a.ctx)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newServer(t)
			y := r.relay()
			r.alter("DEFPSIST", "NO")
			a, other := r.connect(client.Options{ConnName: connName(y.Address, r.address[1])}), r.connect(client.Options{})
			done := a.lostAnswer(y, 1, func() error { return call(a) })
			must(other.q.Get(r.ctx, client.GetOptions{Wait: patience}))
			r.failOver()
			y.Cut()
			if err := <-done; client.ReasonOf(err) != client.ErrCallInterrupted || errors.Is(err, client.ErrBackedOut) {
				t.Fatal(err)
			}
			a.holds()
		})
	}
}

func TestAChangeOfDEFPSISTSinceTheOpenRepeatsNothing(t *testing.T) {
	for name, call := range map[string]func(*app) error{
		"put": func(a *app) error { _, err := a.q.Put(a.ctx, text("m"), client.PutOptions{}); return err },
		"commit": func(a *app) error {
			must(a.q.PutAsync(a.ctx, text("m"), inUnit))
			return a.Commit(a.ctx)
		},
	} {
		for _, last := range []string{"NO", "YES"} {
			t.Run(name+"/"+last, func(t *testing.T) {
				r := newServer(t)
				y := r.relay()
				a, other := r.connect(client.Options{ConnName: connName(y.Address, r.address[1])}), r.connect(client.Options{})
				r.alter("DEFPSIST", "NO")
				done := a.lostAnswer(y, 1, func() error { return call(a) })
				must(other.q.Get(r.ctx, client.GetOptions{Wait: patience}))
				r.alter("DEFPSIST", last)
				r.failOver()
				y.Cut()
				r.ok(<-done)
				a.holds()
			})
		}
	}
}

func TestAChangeOfDEFPSISTRepeatsNoPut1(t *testing.T) {
	put1 := func(a *app, opts client.PutOptions) error {
		_, err := a.Put1(a.ctx, "Q", "", text("m"), opts)
		return err
	}
	for _, test := range []struct {
		name    string
		learned bool // an earlier Put1 has told the client the default, so this one writes no record
		inUnit  bool
		want    client.Reason
	}{
		{"first", false, false, 0},
		{"first, in a unit", false, true, 0},
		{"later", true, false, client.ErrCallInterrupted},
		{"later, in a unit", true, true, client.ErrCallInterrupted},
	} {
		for _, last := range []string{"NO", "YES"} {
			t.Run(test.name+"/"+last, func(t *testing.T) {
				r := newServer(t)
				y := r.relay()
				r.alter("DEFPSIST", "NO")
				a, other := r.connect(client.Options{ConnName: connName(y.Address, r.address[1])}), r.connect(client.Options{})
				if test.learned {
					r.ok(put1(a, client.PutOptions{}))
					must(other.q.Get(r.ctx, client.GetOptions{}))
				}
				call := func() error { return put1(a, client.PutOptions{}) }
				if test.inUnit {
					r.ok(put1(a, inUnit))
					call = func() error { return a.Commit(a.ctx) }
				}
				done := a.lostAnswer(y, 1, call)
				must(other.q.Get(r.ctx, client.GetOptions{Wait: patience}))
				r.alter("DEFPSIST", last)
				r.failOver()
				y.Cut()
				if err := <-done; client.ReasonOf(err) != test.want || errors.Is(err, client.ErrBackedOut) {
					t.Fatalf("got %v, want reason %d", err, test.want)
				}
				a.holds()
			})
		}
	}
}

// The refusal is lost with the link. Sent again, the put would land behind one that was made later.
func TestARefusedPutIsNotSentAgainBehindALaterOne(t *testing.T) {
	r := newServer(t)
	y := r.relay()
	a, other := r.connect(client.Options{ConnName: connName(y.Address)}), r.connect(client.Options{})
	r.alter("MAXMSGL", "5")
	y.Deafen()
	refused := must(a.q.PutAsync(r.ctx, text("too long"), client.PutOptions{}))
	later := must(a.q.PutAsync(r.ctx, text("later"), client.PutOptions{}))
	must(other.q.Get(r.ctx, client.GetOptions{Browse: client.BrowseFirst, Wait: patience}))
	r.alter("MAXMSGL", "100")
	y.Cut()
	must(later.Wait(r.ctx))
	_, err := refused.Wait(r.ctx)
	a.holds("later")
	r.fails(err, client.ErrBackedOut)
}
