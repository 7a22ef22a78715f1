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
	Last     bool
}

// A groupIndex finds the messages of a message group.
type groupIndex struct {
	store     *Store
	positions map[Ref]GroupPosition
	available map[groupKey][]groupEntry
}

type groupKey struct {
	slot uint32
	id   mq.ID
}

// A groupEntry is an available message of a group. A group's entries are in order of delivery.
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
	key := groupKey{n.slot, m.Group}
	entries := g.available[key]
	g.available[key] = slices.Insert(entries, g.entryIndex(entries, ref), groupEntry{ref, m.Sequence, m.Last})
}

func (g *groupIndex) leave(ref Ref, n *node) {
	key := groupKey{n.slot, g.positions[ref].Group}
	switch entries := g.available[key]; {
	case len(entries) == 1:
		delete(g.available, key)
	case entries[0].ref == ref:
		g.available[key] = entries[1:]
	default:
		i := g.entryIndex(entries, ref)
		g.available[key] = slices.Delete(entries, i, i+1)
	}
}

// whole reports whether a group's last message is available, and every one before it.
func whole(entries []groupEntry) bool {
	i := slices.IndexFunc(entries, func(t groupEntry) bool { return t.last })
	if i < 0 || int(entries[i].sequence) > len(entries) {
		return false
	}
	present := make([]bool, entries[i].sequence)
	for _, t := range entries {
		if int(t.sequence) <= len(present) {
			present[t.sequence-1] = true
		}
	}
	return !slices.Contains(present, false)
}
