// Package traffic keeps applications at work on a queue manager under test, and checks their ledger
// at the end. They put, move in units of work and stream, over connections that reconnect by
// themselves. Any error that the client's contract does not allow in a failover fails the test.
// Call a Traffic's methods from the test's own goroutine.
package traffic

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/ledger"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/rig/wait"
)

// ErrNoSpace is what a put is told while the disk is full.
const ErrNoSpace = client.Reason(mq.QSpaceNotAvailable)

// A Pace says how hard the producers work.
type Pace struct {
	// Events is how many events, of about 2 KB each, are put in every Interval.
	Events   int
	Interval time.Duration
	// Backlog, unless zero, is the depth of its queue at which a producer waits for the consumer.
	Backlog int
	// Patience replaces rig.Patience, where a fault lasts longer.
	Patience time.Duration
}

// Heavy keeps a processor busy, and Light leaves it mostly idle.
var (
	Heavy = Pace{Events: 32, Interval: 10 * time.Millisecond}
	Light = Pace{Events: 8, Interval: 40 * time.Millisecond, Backlog: 300}
)

// Traffic is the applications at work on one group.
type Traffic struct {
	// DiskFull is set while puts may be refused with ErrNoSpace.
	DiskFull atomic.Bool

	t        *testing.T
	name     string
	options  client.Options
	seed     uint64
	patience time.Duration
	ledger   ledger.Ledger
	workers  []*worker
	running  sync.WaitGroup
	stopped  atomic.Bool
	// gate is shared during each step.
	gate sync.RWMutex
	// outage rises at the start and at the end of each time in which nothing may be confirmed.
	outage atomic.Int64
	keeper *Keeper
}

type worker struct {
	name string
	step func(context.Context) (confirmed bool, err error)
	// confirmed counts its steps that had something confirmed.
	confirmed atomic.Int64
}

// Start defines the queues and starts the applications. The seed fixes their choices.
func Start(t *testing.T, g *rig.Group, seed uint64, pace Pace) *Traffic {
	t.Helper()
	return StartAt(t, g.Name, Options(g), g.MQSC, seed, pace)
}

// StartAt is Start for a queue manager that is not the rig's. mqsc runs a script that must succeed.
func StartAt(t *testing.T, name string, options client.Options, mqsc func(string) string, seed uint64,
	pace Pace) *Traffic {
	t.Helper()
	script := ""
	for _, queue := range queueNames {
		script += "DEFINE QLOCAL(" + queue + ") MAXDEPTH(10000000)\n"
	}
	mqsc(script)
	tr := &Traffic{t: t, name: name, options: options, seed: seed, patience: cmp.Or(pace.Patience, rig.Patience)}
	t.Cleanup(tr.running.Wait)
	for _, job := range []struct {
		name string
		step step
	}{
		{"the producer of events", put(events, pace.Events, pace)},
		{"the consumer of events", stream(events)},
		{"the producer of orders", put(orders, 3, pace)},
		{"the mover of orders", move(0.3, 4, orders, bills, parcels)},
		{"the consumer of bills", move(0.1, 10, bills)},
		{"the consumer of parcels", stream(parcels)},
	} {
		a := tr.newApplication(client.OpenOptions{Input: true, Output: true, Inquire: true})
		tr.Go(job.name, a.conn, func(ctx context.Context) (bool, error) { return job.step(ctx, a) })
	}
	return tr
}

// Options are those with which the applications connect.
func Options(g *rig.Group) client.Options {
	return client.Options{ConnName: g.ConnName(), Channel: rig.Channel, WaitForActive: true}
}

// Connect returns a connection that lasts until the test ends, at most. onEvent may be nil.
func (tr *Traffic) Connect(onEvent func(client.Event)) *client.Conn {
	tr.t.Helper()
	ctx, cancel := context.WithTimeout(tr.t.Context(), tr.patience)
	defer cancel()
	options := tr.options
	options.OnEvent = onEvent
	conn, err := client.Connect(ctx, tr.name, options)
	if err != nil {
		tr.t.Fatal(err)
	}
	tr.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func (tr *Traffic) newApplication(open client.OpenOptions) *application {
	t := tr.t
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), tr.patience)
	defer cancel()
	a := &application{
		traffic: tr, conn: tr.Connect(nil), queues: map[string]*client.Queue{}, ledger: &tr.ledger,
		random: rand.New(rand.NewPCG(tr.seed, 1<<32+uint64(len(tr.workers)))),
	}
	for _, name := range queueNames {
		var err error
		wait.Within(t, tr.patience, "the end of all other use of "+name, func() bool {
			a.queues[name], err = a.conn.Open(ctx, name, open)
			return !errors.Is(err, client.ErrInUse)
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return a
}

// Background adds an application whose work AwaitWork does not wait for. It rests between its steps,
// during which Paused need not wait for it. A step's error fails the test.
func (tr *Traffic) Background(name string, step func(context.Context) error, rest func()) {
	w := &worker{name: name, step: func(ctx context.Context) (bool, error) { return false, step(ctx) }}
	tr.running.Go(func() { tr.repeat(w, rest) })
}

// Go adds an application, which repeats step until the traffic stops and then closes conn. A step
// reports whether something was confirmed, and its error fails the test.
func (tr *Traffic) Go(name string, conn *client.Conn, step func(context.Context) (confirmed bool, err error)) {
	w := &worker{name: name, step: step}
	tr.workers = append(tr.workers, w)
	tr.running.Go(func() {
		defer conn.Close()
		tr.repeat(w, func() {})
	})
}

func (tr *Traffic) repeat(w *worker, rest func()) {
	for ; !tr.stopped.Load(); rest() {
		if err := tr.work(w); tr.t.Context().Err() != nil {
			return
		} else if err != nil {
			tr.t.Errorf("%s, at %s: %v", w.name, time.Now().UTC().Format("15:04:05.000"), err)
			return
		}
	}
}

func (tr *Traffic) work(w *worker) error {
	tr.gate.RLock()
	defer tr.gate.RUnlock()
	outage := tr.outage.Load()
	ctx, cancel := context.WithTimeout(tr.t.Context(), tr.patience)
	defer cancel()
	confirmed, err := w.step(ctx)
	if err = errors.Join(err, ctx.Err()); err != nil || !confirmed {
		return err
	}
	if outage%2 == 1 && tr.outage.Load() == outage {
		return errors.New("it had work confirmed while the group had no majority")
	}
	w.confirmed.Add(1)
	return nil
}

// Outage runs during, and fails the test if work that is begun meanwhile is confirmed meanwhile.
func (tr *Traffic) Outage(during func()) {
	tr.outage.Add(1)
	defer tr.outage.Add(1)
	during()
}

// Paused runs during while no application has a call under way.
func (tr *Traffic) Paused(during func()) {
	tr.gate.Lock()
	defer tr.gate.Unlock()
	during()
}

// AwaitWork waits until every application has had new work confirmed, and the producer of events
// this many batches more.
func (tr *Traffic) AwaitWork(batches int) {
	tr.t.Helper()
	// The first step to end may have begun earlier.
	const fresh = 2
	var goals []int64
	for _, w := range tr.workers {
		goals = append(goals, w.confirmed.Load()+fresh)
	}
	goals[0] += int64(batches)
	for i, w := range tr.workers {
		wait.Within(tr.t, tr.patience, "more work by "+w.name,
			func() bool { return tr.t.Failed() || w.confirmed.Load() >= goals[i] })
	}
	if tr.t.Failed() {
		tr.t.FailNow()
	}
}

// Drain stops the applications, empties the queues, and returns the ledger's report.
func (tr *Traffic) Drain() ledger.Report {
	t := tr.t
	t.Helper()
	tr.stopped.Store(true)
	tr.running.Wait()
	if tr.keeper != nil {
		_ = tr.keeper.conn.Close() // It has no work under way.
	}
	a := tr.newApplication(client.OpenOptions{Exclusive: true, Inquire: true})
	defer a.conn.Close()
	for _, queue := range queueNames {
		wait.Within(t, tr.patience, "an empty "+queue, func() bool {
			_, moveErr := move(0, 1000, queue)(t.Context(), a)
			info, err := a.queues[queue].Inquire(t.Context())
			if err := errors.Join(moveErr, err); err != nil {
				t.Fatal(err)
			}
			return info.Depth == 0
		})
	}
	r := tr.ledger.Check()
	t.Logf("puts: %d confirmed, %d refused or backed out, %d unknown; %d received",
		r.Confirmed, r.Undone, r.Unknown, r.Received)
	return r
}

// Check is Drain, and fails the test unless the ledger holds and has no unknown outcome.
func (tr *Traffic) Check() ledger.Report {
	tr.t.Helper()
	r := tr.Drain()
	if err := r.Err(); err != nil {
		tr.t.Error(err)
	}
	if r.Unknown > 0 {
		tr.t.Errorf("%d puts have an unknown outcome", r.Unknown)
	}
	return r
}
