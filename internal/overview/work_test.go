package overview

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestFitKeepsWhatIsInTrouble(t *testing.T) {
	var w Work
	for n := range 10_000 {
		w.Queues.Add(
			Queue{Name: fmt.Sprint("Q", n), Description: strings.Repeat("<", 64), Traffic: Traffic{Depth: 100}, MaxDepth: 5000})
		w.Channels.Add(Channel{Name: fmt.Sprint("C", n), State: "RUNNING"})
	}
	w.Queues.Add(Queue{Name: "SMALL.AND.FULL", Traffic: Traffic{Depth: 9}, MaxDepth: 10})
	w.Channels.Add(Channel{Name: "TO.NOWHERE", State: "RETRYING"})
	for n := range w.Queues.Items {
		w.Queues.Items[n].Assess()
	}
	w.Rank()
	w.Fit(60_000)
	encoded, _ := json.Marshal(w)
	if len(encoded) > 60_000 || len(encoded) < 30_000 || strings.Contains(string(encoded), "null") {
		t.Errorf("the JSON has %d bytes, or a null", len(encoded))
	}
	if w.Queues.Items[0].Name != "SMALL.AND.FULL" || w.Channels.Items[0].Name != "TO.NOWHERE" ||
		len(w.Queues.Items)+w.Queues.More != 10_001 {
		t.Errorf("first are %v and %v, of %d and %d more",
			w.Queues.Items[0], w.Channels.Items[0], len(w.Queues.Items), w.Queues.More)
	}
}

func TestRates(t *testing.T) {
	start := time.Unix(1000, 0)
	earlier := &Work{Time: start, Since: start}
	earlier.Queues.Add(Queue{Name: "Q", Traffic: Traffic{Puts: 10, Gets: 4}})
	now, q := &Work{Time: start.Add(2 * time.Second), Since: start}, Queue{Name: "Q", Traffic: Traffic{Puts: 30, Gets: 5}}
	if puts, gets, known := now.Rates(earlier, q); puts != 10 || gets != 0.5 || !known {
		t.Errorf("the rates are %v and %v (%v)", puts, gets, known)
	}
	if _, _, known := now.Rates(earlier, Queue{Name: "Q"}); known {
		t.Error("a queue that was defined again has rates")
	}
	now.Since = now.Time
	if _, _, known := now.Rates(earlier, q); known {
		t.Error("there are rates across a failover")
	}
}
