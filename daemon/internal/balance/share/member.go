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
	// startupWait is how long a member that has started listens before it asks. Its own clients may be on
	// their way back, and it has yet to hear from everyone.
	startupWait = time.Second
	// arrivalWait is how long an instance that has left its donor is expected.
	arrivalWait = 5 * time.Second
	// queueWait is how long a request waits for a busy donor while another is free.
	queueWait = 3 * time.Second
	// A donor is not asked again for neededBackoff after Needed, and for unableBackoff after Unable.
	neededBackoff = 250 * time.Millisecond
	unableBackoff = 3 * time.Second
)

// A Member is one queue manager's side of the balancing.
type Member struct {
	name        string
	started     time.Time
	requests    uint64
	peers       map[string]*Peer
	order       []*Peer // by name
	apps        map[string]*appState
	draining    bool
	last        Report
	reported    time.Time
	reportDue   bool // a peer has appeared, and needs a report
	allocations []allocation
}

// A Peer is what has been heard of another member.
type Peer struct {
	Name string
	Report
	Heard  time.Time
	Active bool
}

// An appState is a member's state for one application.
type appState struct {
	App
	asked          time.Time
	countWhenAsked int       // the count when it asked
	expected       time.Time // until when the instance that has left is waited for
	backoffs       map[string]backoff
}

type backoff struct {
	until time.Time
	why   Outcome
}

// New returns a member that has heard nothing.
func New(name string, now time.Time) *Member {
	// The clock keeps this tenure's requests apart from the last one's.
	return &Member{name: name, started: now, requests: uint64(now.UnixMicro()), peers: map[string]*Peer{},
		apps: map[string]*appState{}}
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
	m.reportDue = m.reportDue || !p.Active
	p.Report, p.Heard, p.Active = r, now, true
}

// Repeat has the next Step return a report, changed or not.
func (m *Member) Repeat() { m.reportDue = true }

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

// A MoveOrder is the order to send one instance of an application to a member.
type MoveOrder struct {
	App string
	Request
}

// Work is what a Step asks of its caller.
type Work struct {
	Report *Report // for every peer, unless it is nil
	// Begin are moves to begin. Each ends with a call of MoveEnded.
	Begin []MoveOrder
	// Withdraw are moves under way that are no longer wanted. MoveEnded is still due.
	Withdraw []MoveOrder
}

// Step decides from the member's own counts and what it has heard.
func (m *Member) Step(now time.Time, counts map[string]Count, draining bool) (w Work) {
	m.draining = draining
	for name := range counts {
		m.appState(name)
	}
	for _, p := range m.order {
		p.Active = p.Active && now.Sub(p.Heard) < Silence
		if p.Active {
			for name, app := range p.Apps {
				if app.Movable > 0 || app.Ask.Member == m.name {
					m.appState(name)
				}
			}
		}
	}
	report := Report{Draining: draining, Apps: make(map[string]App, len(m.apps))}
	for _, name := range slices.Sorted(maps.Keys(m.apps)) {
		d := m.apps[name]
		d.Count = counts[name].clamped()
		m.serveRequests(name, d, &w)
		m.makeRequest(now, name, d)
		if !d.App.equal(App{}) {
			report.Apps[name] = d.App
		} else if len(d.backoffs) == 0 {
			delete(m.apps, name)
		}
	}
	if m.reportDue || now.Sub(m.reported) >= Beat || draining != m.last.Draining ||
		!maps.EqualFunc(report.Apps, m.last.Apps, App.equal) {
		m.last, m.reported, m.reportDue, w.Report = report, now, false, &report
	}
	return w
}

func (a App) equal(b App) bool {
	return a.Count == b.Count && a.Unreachable == b.Unreachable && a.Ask == b.Ask && a.Serving == b.Serving &&
		maps.Equal(a.Answers, b.Answers)
}

func (m *Member) appState(app string) *appState {
	if m.apps[app] == nil {
		m.apps[app] = new(appState)
	}
	return m.apps[app]
}

// plan returns the allocations of the active members with their targets, this one's first. They are valid until the
// next call.
func (m *Member) plan(name string, own Count) []allocation {
	m.allocations = append(m.allocations[:0], allocationOf(m.name, App{Count: own}, m.draining))
	for _, p := range m.order {
		if p.Active {
			app := p.Apps[name]
			app.Count = app.clamped()
			m.allocations = append(m.allocations, allocationOf(p.Name, app, p.Draining))
		}
	}
	plan(m.allocations)
	return m.allocations
}

// asking returns the id of a peer's open request to this member, or 0.
func (m *Member) asking(peer, app string) uint64 {
	if p := m.peers[peer]; p != nil && p.Active && !p.Draining && p.Apps[app].Ask.Member == m.name {
		return p.Apps[app].Ask.ID
	}
	return 0
}
