package ccdt

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/ccdt"
	"github.com/troika-mq/troika/tests/rig"
)

type counts [3]int

// near allows five standard deviations, or with -full five points.
func (c counts) near(t *testing.T, want [3]float64, points float64) {
	t.Helper()
	total := float64(c[0] + c[1] + c[2])
	t.Logf("%v of %.0f", c, total)
	if !*full {
		points = 5 * 50 / math.Sqrt(total)
	}
	for i, n := range c {
		if math.Abs(100*float64(n)/total-want[i]) > points {
			t.Errorf("the counts are %v, want shares of %v", c, want)
		}
	}
}

func TestShares(t *testing.T) {
	connects, processes := 400, 40
	if *full {
		connects, processes = 1000, 200
	}
	var groups [3]*rig.Group
	for i := range groups {
		groups[i] = member(t, fmt.Sprint("QM", i+1))
		groups[i].MQSC(fmt.Sprintf("DEFINE CHANNEL(TO.QM%d) CHLTYPE(SVRCONN)", i+1))
	}
	// The entries are in reverse, so that only their names can put the first one first.
	tableOf := func(t *testing.T, weights [3]int, noAffinity bool) string {
		var entries []ccdt.Channel
		for i, g := range slices.Backward(groups[:]) {
			e := entry(t, g, weights[i])
			e.Name, e.NoAffinity = "TO."+g.Name, noAffinity
			entries = append(entries, e)
		}
		return table(t, entries...)
	}
	count := func(t *testing.T, path string) (c counts) {
		for range connects {
			conn := connect(t, "*G", client.Options{CCDTURL: path})
			c[conn.QueueManager()[2]-'1']++
			check(t, conn.Close())
		}
		return c
	}
	for _, c := range []struct {
		weights [3]int
		down    int // from 1
		want    [3]float64
	}{
		{[3]int{50, 20, 30}, 0, [3]float64{50, 20, 30}},
		{[3]int{50, 20, 30}, 3, [3]float64{71.4, 28.6, 0}},
		{[3]int{50, 0, 30}, 0, [3]float64{0, 100, 0}},
		{[3]int{0, 0, 30}, 0, [3]float64{100, 0, 0}},
		{[3]int{0, 20, 30}, 1, [3]float64{0, 40, 60}},
	} {
		if c.down > 0 {
			groups[c.down-1].Instances[0].Kill()
		}
		t.Run(fmt.Sprint(c.weights, " down ", c.down),
			func(t *testing.T) { count(t, tableOf(t, c.weights, true)).near(t, c.want, 5) })
		if c.down > 0 {
			groups[c.down-1].Start()
		}
	}

	preferred := tableOf(t, [3]int{50, 20, 30}, false)
	t.Run("one process keeps to one", func(t *testing.T) {
		c := count(t, preferred)
		var want [3]float64
		want[slices.Index(c[:], slices.Max(c[:]))] = 100
		c.near(t, want, 0)
	})
	t.Run("processes spread", func(t *testing.T) {
		for range processes {
			cmd := groups[0].Instances[0].Command(patient(t), "amqsputc", "Q", "*G")
			cmd.Env, cmd.Stdin = append(cmd.Env, "MQSERVER=", "MQCCDTURL="+preferred), strings.NewReader("x\n")
			if output, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, output)
			}
		}
		// One standard deviation of 200 draws is 3.5 points.
		counts{depth(t, groups[0], "Q"), depth(t, groups[1], "Q"), depth(t, groups[2], "Q")}.near(t,
			[3]float64{50, 20, 30}, 11)
	})
}
