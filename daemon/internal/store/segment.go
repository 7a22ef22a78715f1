package store

import (
	"cmp"
	"slices"
)

// A segmented is the available segments of one logical message.
type segmented struct {
	refs     []Ref // by offset
	lasts    int   // how many of them are marked as the last
	complete bool  // they follow each other from offset 0 to such a one
}

type segmentKey struct {
	groupKey
	sequence int32
}

func (g *groupIndex) segmentKeyOf(ref Ref) segmentKey {
	m := g.positions[ref]
	return segmentKey{groupKey{g.store.nodes.at(ref).slot, m.Group}, m.Sequence}
}

// firstAt returns the index of the first segment that has this offset or a greater one.
func (g *groupIndex) firstAt(refs []Ref, offset int32) int {
	i, _ := slices.BinarySearchFunc(refs, offset, func(ref Ref, offset int32) int {
		return cmp.Compare(g.positions[ref].Offset, offset)
	})
	return i
}

// chain returns the segments that follow one up to the last, and whether they are all there.
func (g *groupIndex) chain(refs []Ref, first Ref) (followers []Ref, complete bool) {
	for at := g.positions[first]; !at.LastSegment; {
		next := at.Offset + at.Length
		i := g.firstAt(refs, next)
		if at.Length == 0 || i == len(refs) || g.positions[refs[i]].Offset != next {
			return nil, false
		}
		followers, at = append(followers, refs[i]), g.positions[refs[i]]
	}
	return followers, true
}

func (g *groupIndex) isComplete(m *segmented) bool {
	if m.lasts == 0 || g.positions[m.refs[0]].Offset != 0 {
		return false
	}
	_, complete := g.chain(m.refs, m.refs[0])
	return complete
}

func (g *groupIndex) joinSegments(ref Ref) {
	key, position := g.segmentKeyOf(ref), g.positions[ref]
	m := g.segments[key]
	m.refs = slices.Insert(m.refs, g.firstAt(m.refs, position.Offset+1), ref)
	if position.LastSegment {
		m.lasts++
	}
	if m.complete {
		g.store.lowerBound(completeOnly, ref)
	} else if m.complete = g.isComplete(&m); m.complete {
		for _, other := range m.refs {
			g.store.lowerBound(completeOnly, other)
		}
	}
	g.segments[key] = m
}

func (g *groupIndex) leaveSegments(ref Ref) {
	key, position := g.segmentKeyOf(ref), g.positions[ref]
	m := g.segments[key]
	switch from := g.firstAt(m.refs, position.Offset); {
	case len(m.refs) == 1:
		delete(g.segments, key)
		return
	case m.refs[0] == ref:
		m.refs = m.refs[1:]
	default:
		i := from + slices.Index(m.refs[from:], ref)
		m.refs = slices.Delete(m.refs, i, i+1)
	}
	if position.LastSegment {
		m.lasts--
	}
	m.complete = m.complete && g.isComplete(&m)
	g.segments[key] = m
}

// Followers returns the other segments of the logical message that an available message begins, in order. It is
// not complete if the message begins none, or if a segment is not available.
func (s *Store) Followers(ref Ref) (followers []Ref, complete bool) {
	if s.nodes.at(ref).flags&inGroup == 0 {
		return nil, true
	}
	switch g, position := &s.groups, s.groups.positions[ref]; {
	case !position.Segment:
		return nil, true
	case position.Offset != 0:
		return nil, false
	default:
		return g.chain(g.segments[g.segmentKeyOf(ref)].refs, ref)
	}
}
