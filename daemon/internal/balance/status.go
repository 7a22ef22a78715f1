package balance

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/troika-mq/troika/daemon/internal/balance/share"
)

// An AppStatus is how an application is spread over the cluster.
type AppStatus struct {
	App         string
	share.Count        // on the active members
	Balanced    string // YES, NO, NOTAPPLIC or UNKNOWN
	Members     []MemberStatus
}

// A MemberStatus is an application's part on one member, as last heard.
type MemberStatus struct {
	QMgr, QMID string
	share.Count
	Active bool
	State  share.State
	Heard  time.Time // zero if it never was
}

// Applications returns each application that has an instance on an active member, by name.
func (b *Balancer) Applications() (apps []AppStatus) {
	peers, ids := b.peers()
	names := map[string]bool{}
	for _, p := range peers {
		for name, app := range p.Apps {
			names[name] = names[name] || p.Active && app.All > 0
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if !names[name] {
			continue
		}
		app, states := AppStatus{App: name}, share.States(name, peers)
		if b.Uniform == nil {
			states[0] = share.NotApplicable
		}
		for i, p := range peers {
			m := MemberStatus{QMgr: p.Name, QMID: ids[p.Name], Active: p.Active, State: states[i], Heard: p.Heard}
			if p.Active {
				m.Count = p.Apps[name].Count
			}
			app.All, app.Movable, app.Members = app.All+m.All, app.Movable+m.Movable, append(app.Members, m)
		}
		app.Balanced = balancedValue(states)
		apps = append(apps, app)
	}
	return apps
}

func balancedValue(states []share.State) string {
	heard := slices.DeleteFunc(slices.Clone(states), func(s share.State) bool { return s == share.Unknown })
	switch {
	case slices.Contains(heard, share.NotApplicable):
		return "NOTAPPLIC"
	case len(heard) == 1 && len(states) > 1: // this member is cut off, or has just started
		return "UNKNOWN"
	case slices.Contains(heard, share.Low) || slices.Contains(heard, share.High):
		return "NO"
	}
	return "YES"
}

// peers returns all members by name, this one with its counts of this moment, and their ids.
func (b *Balancer) peers() (peers []share.Peer, ids map[string]string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	self := share.Peer{Name: b.qm.Name(), Active: true, Heard: time.Now(),
		Report: share.Report{Draining: b.own.Draining, Apps: map[string]share.App{}}}
	counts, _ := b.Registry.countInstances()
	for name, count := range counts {
		self.Apps[name] = share.App{Count: count}
	}
	peers, ids = append(b.member.Peers(), self), map[string]string{self.Name: b.qm.ID()}
	for name, m := range b.members {
		ids[name] = m.QMID
		if !slices.ContainsFunc(peers, func(p share.Peer) bool { return p.Name == name }) {
			peers = append(peers, share.Peer{Name: name})
		}
	}
	slices.SortFunc(peers, func(a, b share.Peer) int { return cmp.Compare(a.Name, b.Name) })
	return peers, ids
}
