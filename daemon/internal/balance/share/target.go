package share

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// An allocation is one member's part in the plan for one application.
type allocation struct {
	name        string
	count       int
	least, most int // what it can end up with
	target      int
}

func allocationOf(name string, app App, draining bool) allocation {
	s := allocation{name: name, count: app.All, least: app.All - app.Movable, most: math.MaxInt}
	if draining {
		s.most = s.least
	} else if app.Unreachable {
		s.most = s.count
	}
	return s
}

func (s *allocation) at(level int) int { return min(max(level, s.least), s.most) }

// plan sets the targets as evenly as their bounds allow. Of the even spreads, it takes the one with the fewest moves.
func plan(allocations []allocation) {
	total := 0
	for i := range allocations {
		total += allocations[i].count
	}
	filled := func(level int) (sum int) {
		for i := range allocations {
			sum += allocations[i].at(level)
		}
		return sum
	}
	// level is the highest that the instances can fill.
	level := sort.Search(total, func(level int) bool { return filled(level+1) > total })
	var withRoom []*allocation
	for i := range allocations {
		s := &allocations[i]
		s.target = s.at(level)
		total -= s.target
		if s.at(level+1) > s.target {
			withRoom = append(withRoom, s)
		}
	}
	if total == 0 {
		return
	}
	// What is left over stays with those that have it.
	slices.SortFunc(withRoom,
		func(a, b *allocation) int { return cmp.Or(cmp.Compare(b.count, a.count), cmp.Compare(a.name, b.name)) })
	for _, s := range withRoom[:min(total, len(withRoom))] {
		s.target++
	}
}

// A State says how a member's count compares with an even share. It is BALSTATE.
type State string

// The states.
const (
	Low           State = "LOW"
	OK            State = "OK"
	High          State = "HIGH"
	NotApplicable State = "NOTAPPLIC" // no instance of the application can move
	Unknown       State = "UNKNOWN"   // the member is not active
)

// Peers returns what has been heard of the others, by name.
func (m *Member) Peers() []Peer {
	peers := make([]Peer, len(m.order))
	for i, p := range m.order {
		peers[i] = *p
	}
	return peers
}

// States returns the state of each member for an application. An even share leaves out those that drain.
func States(app string, members []Peer) []State {
	var total Count
	accepting := 0
	for _, p := range members {
		if count := p.Apps[app].clamped(); p.Active {
			total.All, total.Movable = total.All+count.All, total.Movable+count.Movable
			if !p.Draining {
				accepting++
			}
		}
	}
	states := make([]State, len(members))
	for i, p := range members {
		least, most := 0, 0
		if !p.Draining && accepting > 0 {
			least, most = total.All/accepting, (total.All+accepting-1)/accepting
		}
		switch count := p.Apps[app].All; {
		case !p.Active:
			states[i] = Unknown
		case total.Movable == 0:
			states[i] = NotApplicable
		case count < least:
			states[i] = Low
		case count > most:
			states[i] = High
		default:
			states[i] = OK
		}
	}
	return states
}
