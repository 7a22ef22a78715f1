package share

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

const (
	// Beat is the longest time between a member's reports, and Silence that after which it is inactive.
	Beat    = 2 * time.Second
	Silence = 10 * time.Second
	// settle is how long a member that has started listens before it asks. Its own clients may be on
	// their way back, and it has yet to hear from everyone.
	settle = time.Second
	// arrivalWait is how long an instance that has left its giver is expected.
	arrivalWait = 5 * time.Second
	// queueWait is how long a request waits for a busy giver while another is free.
	queueWait = 3 * time.Second
	// A giver is not asked again for neededRest after Needed, and for unableRest after Unable.
	neededRest = 250 * time.Millisecond
	unableRest = 3 * time.Second
)

// A Member is one queue manager's side of the balancing.
type Member struct {
	name     string
	started  time.Time
	requests uint64
	peers    map[string]*Peer
	order    []*Peer // by name
	apps     map[string]*dealings
	draining bool
	last     Report
	reported time.Time
	owed     bool // a peer has appeared, and needs a report
	seats    []seat
}

// A Peer is what has been heard of another member.
type Peer struct {
	Name string
	Report
	Heard  time.Time
	Active bool
}

// dealings are a member's state for one application.
type dealings struct {
	App
	asked    time.Time
	had      int       // the count when it asked
	expected time.Time // until when the instance that has left is waited for
	resting  map[string]rest
}

type rest struct {
	until time.Time
	why   Outcome
}

// New returns a member that has heard nothing.
func New(name string, now time.Time) *Member {
	// The clock keeps this tenure's requests apart from the last one's.
	return &Member{name: name, started: now, requests: uint64(now.UnixMicro()), peers: map[string]*Peer{}, apps: map[string]*dealings{}}
}

// Hear takes a peer's report, which the caller does not change afterwards.
func (m *Member) Hear(now time.Time, from string, r Report) {
	if from == m.name {
		return
	}
	p := m.peers[from]
	if p == nil {
		p = &Peer{Name: from}
		m.peers[from], m.order = p, append(m.order, p)
		slices.SortFunc(m.order, func(a, b *Peer) int { return cmp.Compare(a.Name, b.Name) })
	}
	m.owed = m.owed || !p.Active
	p.Report, p.Heard, p.Active = r, now, true
}

// Repeat has the next Step return a report, changed or not.
func (m *Member) Repeat() { m.owed = true }

// Lose makes a peer inactive until it is heard again.
func (m *Member) Lose(name string) {
	if p := m.peers[name]; p != nil {
		p.Active = false
	}
}

// Forget drops the peers that have left the cluster.
func (m *Member) Forget(left func(name string) bool) {
	maps.DeleteFunc(m.peers, func(name string, _ *Peer) bool { return left(name) })
	m.order = slices.DeleteFunc(m.order, func(p *Peer) bool { return m.peers[p.Name] == nil })
}

// A Gift is the order to send one instance of an application to a member.
type Gift struct {
	App string
	Request
}

// Work is what a Step asks of its caller.
type Work struct {
	Report *Report // for every peer, unless it is nil
	// Give are moves to begin. Each ends with a call of Gave.
	Give []Gift
	// Withdraw are moves under way that are no longer wanted. Gave is still due.
	Withdraw []Gift
}

// Step decides from the member's own counts and what it has heard.
func (m *Member) Step(now time.Time, counts map[string]Count, draining bool) (w Work) {
	m.draining = draining
	for name := range counts {
		m.dealings(name)
	}
	for _, p := range m.order {
		if p.Active = p.Active && now.Sub(p.Heard) < Silence; p.Active {
			for name, app := range p.Apps {
				if app.Movable > 0 || app.Ask.Member == m.name {
					m.dealings(name)
				}
			}
		}
	}
	report := Report{Draining: draining, Apps: make(map[string]App, len(m.apps))}
	for _, name := range slices.Sorted(maps.Keys(m.apps)) {
		d := m.apps[name]
		d.Count = counts[name].sound()
		m.give(name, d, &w)
		m.take(now, name, d)
		if !d.App.equal(App{}) {
			report.Apps[name] = d.App
		} else if len(d.resting) == 0 {
			delete(m.apps, name)
		}
	}
	if m.owed || now.Sub(m.reported) >= Beat || draining != m.last.Draining || !maps.EqualFunc(report.Apps, m.last.Apps, App.equal) {
		m.last, m.reported, m.owed, w.Report = report, now, false, &report
	}
	return w
}

func (a App) equal(b App) bool {
	return a.Count == b.Count && a.Unreachable == b.Unreachable && a.Ask == b.Ask && a.Serving == b.Serving && maps.Equal(a.Answers, b.Answers)
}

func (m *Member) dealings(app string) *dealings {
	if m.apps[app] == nil {
		m.apps[app] = new(dealings)
	}
	return m.apps[app]
}

// plan returns the seats of the active members with their targets, this one's first. They last until
// the next call.
func (m *Member) plan(name string, own Count) []seat {
	m.seats = append(m.seats[:0], seatOf(m.name, App{Count: own}, m.draining))
	for _, p := range m.order {
		if p.Active {
			app := p.Apps[name]
			app.Count = app.sound()
			m.seats = append(m.seats, seatOf(p.Name, app, p.Draining))
		}
	}
	plan(m.seats)
	return m.seats
}

// asking returns the id of a peer's open request to this member, or 0.
func (m *Member) asking(peer, app string) uint64 {
	if p := m.peers[peer]; p != nil && p.Active && !p.Draining && p.Apps[app].Ask.Member == m.name {
		return p.Apps[app].Ask.ID
	}
	return 0
}
