package failover

import (
	"context"
	"flag"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/traffic"
)

// A fault takes an instance out of its group, and puts it back.
type fault struct {
	name         string
	strike, mend func(*rig.Instance)
}

var (
	kill    = fault{"kill", func(i *rig.Instance) { i.Kill() }, (*rig.Instance).Start}
	freeze  = fault{"freeze", (*rig.Instance).Freeze, (*rig.Instance).Thaw}
	restart = fault{"restart", (*rig.Instance).Stop, (*rig.Instance).Start}
)

func TestLedgerHoldsThroughTwentyFaults(t *testing.T) {
	t.Parallel()
	g := rig.Start(t, smallLog)
	tr := traffic.Start(t, g, *seed, traffic.Heavy)
	random := newRandom(0)
	faults := []fault{kill, kill, freeze, restart}
	for round, choice := range random.Perm(20) {
		// Each fault hits the active three times in five, and each replica once.
		f, place := faults[choice%len(faults)], max(0, choice/len(faults)-2)
		victim := g.Settled()[place]
		tr.AwaitWork(random.IntN(10))
		t.Logf("%s round %d: %s %s (active: %v)",
			time.Now().Format(time.StampMilli), round+1, f.name, victim.Name, place == 0)
		f.strike(victim)
		tr.AwaitWork(random.IntN(60))
		f.mend(victim)
	}
	g.Settled()
	tr.AwaitWork(0)

	// What the instances hold in memory is right. Their disks must be too.
	for _, instance := range g.Instances {
		instance.Kill()
	}
	for _, instance := range g.Instances {
		instance.Start()
	}
	g.Settled()
	tr.AwaitWork(0)
	if r := tr.Check(); r.Undone == 0 {
		t.Error("the run is too tame to prove anything: no put was backed out")
	}
}

var failovers = flag.Int("failovers", 3, "how often TestNoOutcomeIsUnknown strikes the active instance")

// Beside the traffic, one application puts and gets outside units of work, where a lost answer would
// be a lost message.
func TestNoOutcomeIsUnknown(t *testing.T) {
	t.Parallel()
	g := rig.Start(t, smallLog)
	tr := traffic.Start(t, g, *seed, traffic.Heavy)
	g.MQSC("DEFINE QLOCAL(ECHO) DEFPSIST(YES)\n")
	conn, number := tr.Connect(nil), 0
	q, err := conn.Open(t.Context(), "ECHO", client.OpenOptions{Input: true, Output: true})
	if err != nil {
		t.Fatal(err)
	}
	tr.Go("the echo", conn, func(ctx context.Context) (bool, error) {
		number++
		body := strconv.Itoa(number)
		id, err := q.Put(ctx, &client.Message{Body: []byte(body)}, client.PutOptions{})
		if err != nil {
			return false, err
		}
		m, err := q.Get(ctx, client.GetOptions{})
		if err == nil && (string(m.Body) != body || m.ID != id) {
			err = fmt.Errorf("it put %s with id %v, and got %s with id %v", body, id, m.Body, m.ID)
		}
		return true, err
	})
	random := newRandom(1)
	for round := range *failovers {
		f, active := []fault{kill, freeze, kill, kill, restart}[round%5], g.Settled()[0]
		tr.AwaitWork(random.IntN(10))
		f.strike(active)
		tr.AwaitWork(0)
		f.mend(active)
	}
	g.Settled()
	tr.Check()
}

func TestNothingIsConfirmedWithTwoInstancesDown(t *testing.T) {
	t.Parallel()
	g := rig.Start(t, smallLog)
	tr := traffic.Start(t, g, *seed, traffic.Heavy)
	for _, test := range []struct {
		fault
		// The places, as Settled gives them, of the one that stays, the one that returns, and the last.
		survivor, second, third int
	}{{kill, 0, 1, 2}, {freeze, 0, 1, 2}, {kill, 1, 2, 0}} {
		instances := g.Settled()
		survivor, second, third := instances[test.survivor], instances[test.second], instances[test.third]
		t.Logf("%s %s and %s, with %s active", test.name, second.Name, third.Name, instances[0].Name)
		tr.AwaitWork(0)
		test.strike(second)
		test.strike(third)

		tr.Outage(func() {
			rig.Eventually(t, "the survivor's abdication",
				func() bool { return survivor.Status(t.Context()).State != control.Running })
			// A second is more than an election takes.
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			if conn, err := client.Connect(ctx, g.Name, traffic.Options(g)); err == nil {
				t.Errorf("%s took a client with two instances down", conn.Address())
				_ = conn.Close()
			}
			cancel()
		})

		test.mend(second)
		tr.AwaitWork(0)
		test.mend(third)
	}
	g.Settled()
	tr.Check()
}
