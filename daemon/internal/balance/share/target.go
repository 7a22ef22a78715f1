package share

import (
	"cmp"
	"math"
	"slices"
)

// A seat is one member's part in the plan for one application.
type seat struct {
	name        string
	count       int
	least, most int // what it can end up with
	target      int
}

func seatOf(name string, app App, draining bool) seat {
	s := seat{name: name, count: app.All, least: app.All - app.Movable, most: math.MaxInt}
	if draining {
		s.most = s.least
	} else if app.Unreachable {
		s.most = s.count
	}
	return s
}

func (s *seat) at(level int) int { return min(max(level, s.least), s.most) }

// plan sets the targets: as even as each seat's bounds allow, and of such spreads the nearest.
func plan(seats []seat) {
	total := 0
	for i := range seats {
		total += seats[i].count
	}
	filled := func(level int) (sum int) {
		for i := range seats {
			sum += seats[i].at(level)
		}
		return sum
	}
	level := 0 // the highest that the instances can fill
	for above := total + 1; level+1 < above; {
		if middle := (level + above) / 2; filled(middle) <= total {
			level = middle
		} else {
			above = middle
		}
	}
	var roomy []*seat
	for i := range seats {
		s := &seats[i]
		s.target = s.at(level)
		if total -= s.target; s.at(level+1) > s.target {
			roomy = append(roomy, s)
		}
	}
	if total == 0 {
		return
	}
	// What is left over stays with those that have it.
	slices.SortFunc(roomy, func(a, b *seat) int { return cmp.Or(cmp.Compare(b.count, a.count), cmp.Compare(a.name, b.name)) })
	for _, s := range roomy[:min(total, len(roomy))] {
		s.target++
	}
}
