package store

import (
	"cmp"
	"slices"

	"github.com/troika-mq/troika/internal/mq"
)

// A Member is a message's place in a message group. The zero Member is in none.
type Member struct {
	Group    mq.ID
	Sequence int32 // from 1
	Last     bool
}

type groupKey struct {
	slot uint32
	id   mq.ID
}

// A seat is an available message of a group. A group's seats are in order of delivery.
type seat struct {
	ref      Ref
	sequence int32
	last     bool
}

func (s *Store) setMember(ref Ref, n *node, m Member) {
	n.flags |= inGroup
	if m.Sequence > 1 {
		n.flags |= isFollower
	}
	s.members[ref] = m
}

// Member returns a message's place in its group.
func (s *Store) Member(ref Ref) Member {
	if s.nodes.at(ref).flags&inGroup == 0 {
		return Member{}
	}
	return s.members[ref]
}

// seatOf returns the index at which a message sits, or would.
func (s *Store) seatOf(seats []seat, ref Ref) int {
	lane, mark := s.nodes.at(ref).lane, s.Bookmark(ref)
	i, _ := slices.BinarySearchFunc(seats, mark, func(other seat, mark Bookmark) int {
		return cmp.Or(cmp.Compare(lane, s.nodes.at(other.ref).lane), s.Bookmark(other.ref).Compare(mark))
	})
	return i
}

func (s *Store) joinGroup(ref Ref, n *node) {
	m := s.members[ref]
	key := groupKey{n.slot, m.Group}
	seats := s.groups[key]
	s.groups[key] = slices.Insert(seats, s.seatOf(seats, ref), seat{ref, m.Sequence, m.Last})
}

func (s *Store) leaveGroup(ref Ref, n *node) {
	key := groupKey{n.slot, s.members[ref].Group}
	switch seats := s.groups[key]; {
	case len(seats) == 1:
		delete(s.groups, key)
	case seats[0].ref == ref:
		s.groups[key] = seats[1:]
	default:
		i := s.seatOf(seats, ref)
		s.groups[key] = slices.Delete(seats, i, i+1)
	}
}

// whole reports whether a group's last message is available, and every one before it.
func whole(seats []seat) bool {
	i := slices.IndexFunc(seats, func(t seat) bool { return t.last })
	if i < 0 || int(seats[i].sequence) > len(seats) {
		return false
	}
	present := make([]bool, seats[i].sequence)
	for _, t := range seats {
		if int(t.sequence) <= len(present) {
			present[t.sequence-1] = true
		}
	}
	return !slices.Contains(present, false)
}
