//go:build mqiclients

package mqi

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

var failovers = flag.Int("failovers", 4, "how often to kill the active instance")

func drain(t *testing.T, q *client.Queue) (bodies []string) {
	for {
		message, err := q.Get(t.Context(), client.GetOptions{})
		if errors.Is(err, client.ErrNoMessage) {
			return bodies
		}
		check(t, err)
		bodies = append(bodies, string(message.Body))
	}
}

func TestCAndPymqiLoseAndRepeatNothingInFailovers(t *testing.T) {
	g := rig.Start(t, rig.Options{})
	for _, name := range []string{"C.IN", "C.OUT", "PYTHON.IN", "PYTHON.OUT"} {
		g.MQSC("DEFINE QLOCAL(" + name + ") MAXDEPTH(999999999)")
	}
	movers := map[string]*process{
		"C":      reaching(g).start(t, program(t, "mover")),
		"PYTHON": reaching(g).start(t, python, "python/mover.py"),
	}
	progress := func() {
		for name, mover := range movers {
			before := len(mover.printed(t))
			rig.Eventually(t, name+" goes on", func() bool { return len(mover.printed(t)) > before+5 })
		}
	}
	for range *failovers {
		active := g.WaitQuorum(3)
		progress()
		active.Kill()
		progress()
		active.Start()
	}
	conn := connect(t, g)
	for name, mover := range movers {
		moved := mover.finish(t)
		arrived, left := drain(t, open(t, conn, name+".OUT")), drain(t, open(t, conn, name+".IN"))
		if !slices.Equal(arrived, moved) || len(left) > 0 {
			t.Errorf("%s moved %d messages, but %d have arrived and %d are left", name, len(moved), len(arrived), len(left))
		}
		t.Logf("%s moved %d messages through %d failovers", name, len(moved), *failovers)
	}
}

func TestTwelveConsumersInCBalance(t *testing.T) {
	u := rig.CreateUniform(t, rig.UniformOptions{Options: rig.Options{Single: true}, Members: 3, MQSC: "DEFINE QLOCAL(Q)"})
	u.Members[0].Start()
	s, consumer := shell{"MQCCDTURL=" + u.Table, "QMGR=*UNICLUS", "QUEUE=Q"}, program(t, "consumer")
	var consumers []*process
	for range 12 {
		consumers = append(consumers, s.start(t, consumer))
	}
	printed := func(line string) (count int) {
		for _, c := range consumers {
			if slices.Contains(c.printed(t), line) {
				count++
			}
		}
		return count
	}
	rig.Eventually(t, "all have started", func() bool { return printed("started") == 12 })
	u.Members[1].Start()
	u.Members[2].Start()
	u.Spread("consumer", 4, 4, 4)
	rig.Eventually(t, "those that have moved have heard of it", func() bool { return printed("reconnected") >= 8 })

	for n, member := range u.Members {
		body := fmt.Sprint("message ", n)
		_, err := open(t, connect(t, member), "Q").Put(t.Context(), &client.Message{Body: []byte(body)}, client.PutOptions{})
		check(t, err)
		rig.Eventually(t, "member "+strconv.Itoa(n)+" has a consumer", func() bool { return printed(body) == 1 })
	}
	for _, c := range consumers {
		c.finish(t)
	}
}
