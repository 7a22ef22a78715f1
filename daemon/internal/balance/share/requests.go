package share

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// serveRequests accepts the request of the member that has the fewest instances, and refuses those for which there is
// no instance to spare.
func (m *Member) serveRequests(name string, d *appState, w *Work) {
	for peer, answer := range d.Answers {
		if m.asking(peer, name) != answer.ID {
			d.answer(peer, Answer{})
		}
	}
	if d.Serving.ID != 0 {
		if m.asking(d.Serving.Member, name) != d.Serving.ID {
			w.Withdraw = append(w.Withdraw, MoveOrder{name, d.Serving})
		}
		return
	}
	var askers []*Peer
	for _, p := range m.order {
		if id := m.asking(p.Name, name); id != 0 && d.Answers[p.Name].ID != id {
			askers = append(askers, p)
		}
	}
	if len(askers) == 0 {
		return
	}
	slices.SortStableFunc(askers, func(a, b *Peer) int { return cmp.Compare(a.Apps[name].All, b.Apps[name].All) })
	spare := d.All > m.plan(name, d.Count)[0].target
	for _, p := range askers {
		switch theirs := p.Apps[name]; {
		case !spare || !m.draining && d.All-theirs.clamped().All < 2:
			d.answer(p.Name, Answer{theirs.Ask.ID, Needed})
		case d.Serving.ID == 0:
			d.Serving = Request{p.Name, theirs.Ask.ID}
			w.Begin = append(w.Begin, MoveOrder{name, d.Serving})
		}
	}
}

// MoveEnded takes the outcome of a MoveOrder. The counts of the next Step reflect it.
func (m *Member) MoveEnded(g MoveOrder, outcome Outcome) {
	d := m.appState(g.App)
	d.Serving = (Request{})
	if outcome != Stayed {
		d.answer(g.Member, Answer{g.ID, outcome})
	}
}

// answer sets or clears an answer in a copy, since earlier reports share the map.
func (d *appState) answer(peer string, a Answer) {
	answers := make(map[string]Answer, len(d.Answers)+1)
	maps.Copy(answers, d.Answers)
	answers[peer] = a
	if a.ID == 0 {
		delete(answers, peer)
	}
	d.Answers = answers
}

// makeRequest checks the open request, and makes the next if this member is below its target.
func (m *Member) makeRequest(now time.Time, name string, d *appState) {
	maps.DeleteFunc(d.backoffs, func(_ string, r backoff) bool { return !now.Before(r.until) })
	if d.Ask.ID != 0 && m.pending(now, name, d) {
		return
	}
	d.Ask, d.expected, d.Unreachable = Request{}, time.Time{}, false
	if m.draining || now.Sub(m.started) < startupWait {
		return
	}
	donor, unreachable := m.donor(name, d)
	d.Unreachable = unreachable
	if donor != "" {
		m.requests++
		d.Ask, d.asked, d.countWhenAsked = Request{donor, m.requests}, now, d.All
	}
}

// pending reports whether the open request is still worth waiting for.
func (m *Member) pending(now time.Time, name string, d *appState) bool {
	if !d.expected.IsZero() {
		return d.All <= d.countWhenAsked && now.Before(d.expected)
	}
	p := m.peers[d.Ask.Member]
	if p == nil || !p.Active || m.draining {
		return false
	}
	theirs := p.Apps[name]
	switch answer := theirs.Answers[m.name]; {
	case answer.ID == d.Ask.ID && answer.Outcome == Moved:
		d.expected = now.Add(arrivalWait)
		return d.All <= d.countWhenAsked
	case answer.ID == d.Ask.ID && answer.Outcome == Unable:
		d.backoff(p.Name, backoff{now.Add(unableBackoff), Unable})
		return false
	case answer.ID == d.Ask.ID:
		d.backoff(p.Name, backoff{now.Add(neededBackoff), Needed})
		return false
	case theirs.Serving == Request{m.name, d.Ask.ID}:
		// Others have come or gone meanwhile. One more here may be the instance itself.
		return p.Draining || theirs.All-min(d.All, max(d.countWhenAsked, d.All-1)) >= 2
	case theirs.Serving.ID != 0 && now.Sub(d.asked) >= queueWait:
		other, _ := m.donor(name, d)
		return other == "" || m.peers[other].Apps[name].Serving.ID != 0
	}
	return true
}

func (d *appState) backoff(donor string, r backoff) {
	if d.backoffs == nil {
		d.backoffs = map[string]backoff{}
	}
	d.backoffs[donor] = r
}

// donor returns the member to ask for an instance, if this one is below its target. If there is none, unreachable
// reports that every member with a spare instance has failed to send one.
func (m *Member) donor(name string, d *appState) (donor string, unreachable bool) {
	allocations := m.plan(name, d.Count)
	if d.All >= allocations[0].target {
		return "", false
	}
	var free, busy []string
	rank, spare, unable := 0, 0, 0
	for _, s := range allocations[1:] {
		if s.count < s.target && s.name < m.name {
			rank++
		}
		p := m.peers[s.name]
		if s.count <= s.target || !p.Draining && s.count-d.All < 2 {
			continue
		}
		spare++
		switch r, backoffs := d.backoffs[s.name]; {
		case backoffs && r.why == Unable:
			unable++
		case backoffs:
		case p.Apps[name].Serving.ID == 0:
			free = append(free, s.name)
		default:
			busy = append(busy, s.name)
		}
	}
	if len(free) == 0 {
		free = busy
	}
	if len(free) == 0 {
		return "", spare > 0 && unable == spare
	}
	return free[rank%len(free)], false // so that those who are short ask different donors
}
