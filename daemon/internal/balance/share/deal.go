package share

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// give serves the neediest request, and turns down those for which there is nothing to spare.
func (m *Member) give(name string, d *dealings, w *Work) {
	for peer, answer := range d.Answers {
		if m.asking(peer, name) != answer.ID {
			d.answer(peer, Answer{})
		}
	}
	if d.Serving.ID != 0 {
		if m.asking(d.Serving.Member, name) != d.Serving.ID {
			w.Withdraw = append(w.Withdraw, Gift{name, d.Serving})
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
		case !spare || !m.draining && d.All-theirs.sound().All < 2:
			d.answer(p.Name, Answer{theirs.Ask.ID, Needed})
		case d.Serving.ID == 0:
			d.Serving = Request{p.Name, theirs.Ask.ID}
			w.Give = append(w.Give, Gift{name, d.Serving})
		}
	}
}

// Gave takes the outcome of a Gift. The counts of the next Step reflect it.
func (m *Member) Gave(g Gift, outcome Outcome) {
	d := m.dealings(g.App)
	if d.Serving = (Request{}); outcome != Stayed {
		d.answer(g.Member, Answer{g.ID, outcome})
	}
}

// answer sets or clears an answer in a copy, since earlier reports share the map.
func (d *dealings) answer(peer string, a Answer) {
	answers := make(map[string]Answer, len(d.Answers)+1)
	maps.Copy(answers, d.Answers)
	if answers[peer] = a; a.ID == 0 {
		delete(answers, peer)
	}
	d.Answers = answers
}

// take follows the open request, and makes the next if the member is short.
func (m *Member) take(now time.Time, name string, d *dealings) {
	maps.DeleteFunc(d.resting, func(_ string, r rest) bool { return !now.Before(r.until) })
	if d.Ask.ID != 0 && m.pending(now, name, d) {
		return
	}
	d.Ask, d.expected, d.Unreachable = Request{}, time.Time{}, false
	if m.draining || now.Sub(m.started) < settle {
		return
	}
	giver, unreachable := m.giver(name, d)
	if d.Unreachable = unreachable; giver != "" {
		m.requests++
		d.Ask, d.asked, d.had = Request{giver, m.requests}, now, d.All
	}
}

// pending reports whether the open request is still worth waiting for.
func (m *Member) pending(now time.Time, name string, d *dealings) bool {
	if !d.expected.IsZero() {
		return d.All <= d.had && now.Before(d.expected)
	}
	p := m.peers[d.Ask.Member]
	if p == nil || !p.Active || m.draining {
		return false
	}
	theirs := p.Apps[name]
	switch answer := theirs.Answers[m.name]; {
	case answer.ID == d.Ask.ID && answer.Outcome == Moved:
		d.expected = now.Add(arrivalWait)
		return d.All <= d.had
	case answer.ID == d.Ask.ID && answer.Outcome == Unable:
		d.rest(p.Name, rest{now.Add(unableRest), Unable})
		return false
	case answer.ID == d.Ask.ID:
		d.rest(p.Name, rest{now.Add(neededRest), Needed})
		return false
	case theirs.Serving == Request{m.name, d.Ask.ID}:
		// Others have come or gone meanwhile. One more here may be the instance itself.
		return p.Draining || theirs.All-min(d.All, max(d.had, d.All-1)) >= 2
	case theirs.Serving.ID != 0 && now.Sub(d.asked) >= queueWait:
		other, _ := m.giver(name, d)
		return other == "" || m.peers[other].Apps[name].Serving.ID != 0
	}
	return true
}

func (d *dealings) rest(giver string, r rest) {
	if d.resting == nil {
		d.resting = map[string]rest{}
	}
	d.resting[giver] = r
}

// giver returns whom to ask, if the member is short. With none, unreachable says that all that have
// instances to spare have been unable to send one.
func (m *Member) giver(name string, d *dealings) (giver string, unreachable bool) {
	seats := m.plan(name, d.Count)
	if d.All >= seats[0].target {
		return "", false
	}
	var free, busy []string
	rank, spare, unable := 0, 0, 0
	for _, s := range seats[1:] {
		if s.count < s.target && s.name < m.name {
			rank++
		}
		p := m.peers[s.name]
		if s.count <= s.target || !p.Draining && s.count-d.All < 2 {
			continue
		}
		spare++
		switch r, resting := d.resting[s.name]; {
		case resting && r.why == Unable:
			unable++
		case resting:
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
	return free[rank%len(free)], false // so that those who are short ask different givers
}
