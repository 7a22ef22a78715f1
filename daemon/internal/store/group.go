package store

import (
	"cmp"
	"slices"

	"github.com/troika-mq/troika/internal/mq"
)

// A GroupPosition is a message's place in a message group. The zero GroupPosition is in none.
type GroupPosition struct {
	Group    mq.ID
	Sequence int32 // from 1
	Last     bool  // of a segmented message, only its last segment is

	// A segmented message that is in no group counts as a group of one. Segments need SecondLevel.
	Segment, LastSegment bool
	Offset, Length       int32
}

// A groupIndex finds the messages of a message group.
type groupIndex struct {
	store     *Store
	positions map[Ref]GroupPosition
	available map[groupKey]group
	segments  map[segmentKey]segmented
}

type groupKey struct {
	slot uint32
	id   mq.ID
}

// A group is the available messages that share a GroupId.
type group struct {
	entries []groupEntry // in order of delivery
	length  int32        // the lowest sequence number of an entry that is marked as the last, or zero
	whole   bool         // every sequence number up to that has an entry
}

type groupEntry struct {
	ref      Ref
	sequence int32
	last     bool
}

func (g *groupIndex) setPosition(ref Ref, n *node, m GroupPosition) {
	n.flags |= inGroup
	if m.Sequence > 1 {
		n.flags |= isFollower
	}
	g.positions[ref] = m
}

// entryIndex returns the index that a message has among a group's entries, or would have.
func (g *groupIndex) entryIndex(entries []groupEntry, ref Ref) int {
	lane, bookmark := g.store.nodes.at(ref).lane, g.store.Bookmark(ref)
	i, _ := slices.BinarySearchFunc(entries, bookmark, func(other groupEntry, b Bookmark) int {
		return cmp.Or(cmp.Compare(lane, g.store.nodes.at(other.ref).lane), g.store.Bookmark(other.ref).Compare(b))
	})
	return i
}

func (g *groupIndex) join(ref Ref, n *node) {
	m := g.positions[ref]
	if m.Segment {
		g.joinSegments(ref)
	} else {
		g.store.lowerBound(completeOnly, ref)
	}
	key := groupKey{n.slot, m.Group}
	joined, entry := g.available[key], groupEntry{ref, m.Sequence, m.Last}
	joined.entries = slices.Insert(joined.entries, g.entryIndex(joined.entries, ref), entry)
	joined.noteLength(entry)
	switch {
	case joined.whole:
		g.store.lowerBound(wholeOnly, ref)
	case g.isWhole(&joined):
		joined.whole = true
		for _, e := range joined.entries {
			g.store.lowerBound(wholeOnly, e.ref)
		}
	}
	g.available[key] = joined
}

func (g *groupIndex) leave(ref Ref, n *node) {
	m := g.positions[ref]
	if m.Segment {
		g.leaveSegments(ref)
	}
	key := groupKey{n.slot, m.Group}
	left := g.available[key]
	switch {
	case len(left.entries) == 1:
		delete(g.available, key)
		return
	case left.entries[0].ref == ref:
		left.entries = left.entries[1:]
	default:
		i := g.entryIndex(left.entries, ref)
		left.entries = slices.Delete(left.entries, i, i+1)
	}
	if m.Last {
		left.length = 0
		for _, e := range left.entries {
			left.noteLength(e)
		}
	}
	left.whole = left.whole && g.isWhole(&left)
	g.available[key] = left
}

func (g *group) noteLength(e groupEntry) {
	if e.last && (g.length == 0 || e.sequence < g.length) {
		g.length = e.sequence
	}
}

// isWhole reports whether all of a group's last message is available, and all of every one before it.
func (g *groupIndex) isWhole(members *group) bool {
	if members.length == 0 || int(members.length) > len(members.entries) {
		return false
	}
	present := make([]bool, members.length)
	for _, e := range members.entries {
		if e.sequence <= members.length && (len(g.segments) == 0 || g.passes(completeOnly, e.ref)) {
			present[e.sequence-1] = true
		}
	}
	return !slices.Contains(present, false)
}

// A groupFilter is a condition on a message's group. Each lane keeps a bound for each filter: no available message
// before it passes. So a reader who waits for one that does is not led over the others again and again.
type groupFilter int

const (
	startsOnly   groupFilter = iota // a message that is in no group, or is the first of its group
	wholeOnly                       // a message that is in no group, or whose group is all available
	completeOnly                    // a message that is no segment, or whose segments are all available
	groupFilters
)

func (g *groupIndex) passes(filter groupFilter, ref Ref) bool {
	switch n := g.store.nodes.at(ref); {
	case n.flags&inGroup == 0:
		return true
	case filter == startsOnly:
		return n.flags&isFollower == 0
	case filter == completeOnly:
		return !g.positions[ref].Segment || g.segments[g.segmentKeyOf(ref)].complete
	default:
		return g.available[groupKey{n.slot, g.positions[ref].Group}].whole
	}
}

// lowerBound is told of an available message that has begun to pass a filter.
func (s *Store) lowerBound(filter groupFilter, ref Ref) {
	n := s.nodes.at(ref)
	if bound := &s.slots[n.slot].lanes[n.lane].bounds[filter]; *bound == 0 || n.next != 0 && s.before(ref, *bound) {
		*bound = ref
	}
}

// firstPassing returns the lane's first available message that passes a filter, or zero.
func (s *Store) firstPassing(filter groupFilter, l *lane) Ref {
	bound := &l.bounds[filter]
	for *bound != 0 && (!s.Available(*bound) || !s.groups.passes(filter, *bound)) {
		*bound = s.nodes.at(*bound).next
	}
	return *bound
}
