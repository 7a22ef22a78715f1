package ledger

import (
	"fmt"
	"strings"
)

// A Report is the result of a check. A unit that took effect only in part shows as Lost or Repeated.
type Report struct {
	// Confirmed, Undone and Unknown count puts by what their producers were told.
	Confirmed, Undone, Unknown int
	// Received counts the different messages that consumers saw.
	Received int
	// Lost messages were confirmed or seen, and vanished though no get can have removed them.
	Lost []Message
	// Repeated messages came again after a committed get.
	Repeated []Message
	// Resurrected messages came though their put was refused, backed out or never made.
	Resurrected []Message
	// Reordered messages first came after a later message of the same producer and queue.
	Reordered []Message
}

// Err names the faults, and is nil if there are none.
func (r Report) Err() error {
	const shown = 5
	var faults []string
	for _, kind := range []struct {
		name     string
		messages []Message
	}{{"lost", r.Lost}, {"repeated", r.Repeated}, {"resurrected", r.Resurrected}, {"reordered", r.Reordered}} {
		if n := len(kind.messages); n > 0 {
			faults = append(faults, fmt.Sprintf("%d %s, first %q", n, kind.name, kind.messages[:min(n, shown)]))
		}
	}
	if faults == nil {
		return nil
	}
	return fmt.Errorf("the ledger does not balance (queue, producer, number): %s", strings.Join(faults, "; "))
}

// history is what is known of one message.
type history struct {
	// told is what its producer was told, and put is that outcome once the evidence has settled it.
	told, put Outcome
	// seen says that it was received, removed that a get of it committed, and lastGet is the outcome
	// of its latest get.
	seen, removed bool
	lastGet       Outcome
}

// Check compares the receipts with the puts.
func (l *Ledger) Check() Report {
	l.mu.Lock()
	defer l.mu.Unlock()
	var r Report
	outcomes := trueOutcomes(l.units)
	histories := map[Message]*history{}
	for i, u := range l.units {
		for _, m := range u.put {
			histories[m] = &history{told: u.outcome, put: outcomes[i], lastGet: Undone}
			r.count(u.outcome)
		}
	}
	latest := map[stream]int{}
	for i, u := range l.units {
		for _, m := range u.got {
			if histories[m] == nil {
				histories[m] = &history{told: Undone, put: Undone}
			}
			r.receive(m, histories[m], outcomes[i], latest)
		}
	}
	for _, u := range l.units {
		for _, m := range u.put {
			if h := histories[m]; h.put == Confirmed && !h.removed && h.lastGet == Undone {
				r.Lost = append(r.Lost, m)
			}
		}
	}
	return r
}

// trueOutcomes returns each unit's true outcome where it shows: a unit with puts took effect if one of
// them was received, and otherwise did not, because the queues were drained.
func trueOutcomes(units []unit) []Outcome {
	seen := map[Message]bool{}
	for _, u := range units {
		for _, m := range u.got {
			seen[m] = true
		}
	}
	outcomes := make([]Outcome, len(units))
	for i, u := range units {
		outcomes[i] = u.outcome
		if u.outcome != Unknown || len(u.put) == 0 {
			continue
		}
		outcomes[i] = Undone
		for _, m := range u.put {
			if seen[m] {
				outcomes[i] = Confirmed
			}
		}
	}
	return outcomes
}

func (r *Report) count(told Outcome) {
	switch told {
	case Confirmed:
		r.Confirmed++
	case Undone:
		r.Undone++
	case Unknown:
		r.Unknown++
	}
}

// A stream is the messages among which order holds.
type stream struct {
	queue    string
	producer int
}

func (r *Report) receive(m Message, h *history, outcome Outcome, latest map[stream]int) {
	if h.removed {
		r.Repeated = append(r.Repeated, m)
	}
	if !h.seen {
		r.Received++
		s := stream{m.Queue, m.Producer}
		last, started := latest[s]
		switch {
		case h.put == Undone:
			r.Resurrected = append(r.Resurrected, m)
		case !started || m.Number > last:
			latest[s] = m.Number
		case h.told == Confirmed: // A put that was never answered may land after later ones.
			r.Reordered = append(r.Reordered, m)
		}
	}
	h.seen, h.lastGet = true, outcome
	h.removed = h.removed || outcome == Confirmed
}
