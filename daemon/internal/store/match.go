package store

import "github.com/troika-mq/troika/internal/mq"

// Only available messages are indexed by id. Those of one queue and lane that share an id form a
// ring in order of arrival, and only the ring's first is in the hash table, so neither locked
// messages nor a popular id slow a look-up.

// A Match selects messages by id. The zero Match selects all.
type Match [idKinds]mq.ID

// Match returns the Match for these ids. A zero id matches any.
func (*Store) Match(msgID, correlID mq.ID) Match { return Match{byMsgID: msgID, byCorrelID: correlID} }

// Parts returns the Match for each of its ids alone.
func (m Match) Parts() (msgID, correlID Match) {
	return Match{byMsgID: m[byMsgID]}, Match{byCorrelID: m[byCorrelID]}
}

// ids returns a message's own ids.
func (s *Store) ids(ref Ref) Match {
	return Match{s.nodes.id(byMsgID, ref), s.nodes.id(byCorrelID, ref)}
}

func (s *Store) matches(ref Ref, match Match) bool {
	for kind := range idKinds {
		if !match[kind].IsZero() && s.nodes.id(kind, ref) != match[kind] {
			return false
		}
	}
	return true
}

// First returns the available message that a get would take, or zero.
func (s *Store) First(q *Queue, match Match) Ref {
	return s.search(q, match, mq.MaxPriority, 0)
}

// search returns the first available match that follows a place: in lane from, the node after,
// or the lane's start if that is zero.
func (s *Store) search(q *Queue, match Match, from int, after Ref) Ref {
	for lane := from; lane >= 0; lane, after = lane-1, 0 {
		if q.lanes[lane].available == 0 {
			continue
		}
		var ref Ref
		if match == (Match{}) {
			ref = s.searchLane(&q.lanes[lane], after)
		} else {
			ref = s.searchRings(q, uint8(lane), match, after)
		}
		if ref != 0 {
			return ref
		}
	}
	return 0
}

func (s *Store) searchLane(l *lane, after Ref) Ref {
	l.first = s.skipUnavailable(l.first)
	if after == 0 || s.before(after, l.first) {
		return l.first
	}
	return s.skipUnavailable(s.nodes.at(after).next)
}

func (s *Store) skipUnavailable(ref Ref) Ref {
	for ref != 0 && !s.nodes.at(ref).available() {
		ref = s.nodes.at(ref).next
	}
	return ref
}

// searchRings walks the rings of the wanted ids in step, so it costs no more than the shorter.
func (s *Store) searchRings(q *Queue, lane uint8, match Match, after Ref) Ref {
	var first, at [idKinds]Ref
	for kind := range idKinds {
		if match[kind].IsZero() {
			continue
		}
		first[kind] = s.tables[kind].findID(idKey{match[kind], q.slot, lane})
		if first[kind] == 0 {
			return 0
		}
		at[kind] = first[kind]
		if after != 0 && s.nodes.at(after).available() && s.nodes.id(kind, after) == match[kind] {
			at[kind] = after
		}
	}
	for {
		for kind := range idKinds {
			ref := at[kind]
			if ref == 0 {
				continue
			}
			if s.matches(ref, match) && (after == 0 || s.before(after, ref)) {
				return ref
			}
			at[kind] = s.siblings(kind, ref).next
			if at[kind] == first[kind] {
				return 0
			}
		}
	}
}

func (s *Store) siblings(kind keyKind, ref Ref) *links { return &s.nodes.entry(kind, ref).siblings }

func (s *Store) joinSiblings(kind keyKind, ref Ref, n *node) {
	if !n.has(kind) {
		return
	}
	t := &s.tables[kind]
	first := t.findID(t.keyOf(ref))
	if first == 0 {
		*s.siblings(kind, ref) = links{ref, ref}
		t.insert(ref)
		return
	}
	prev := s.siblings(kind, first).prev
	switch {
	case n.next == 0:
	case s.before(ref, first):
		t.replace(first, ref)
	default:
		prev = s.elderSibling(kind, ref, first)
	}
	next := s.siblings(kind, prev).next
	*s.siblings(kind, ref) = links{prev, next}
	s.siblings(kind, prev).next = ref
	s.siblings(kind, next).prev = ref
}

// elderSibling returns the last of the ring that arrived before ref. A backed-out message belongs
// near the ring's start and a committed one near its end, so it searches from both.
func (s *Store) elderSibling(kind keyKind, ref, first Ref) Ref {
	if prev := s.nodes.at(ref).prev; s.Available(prev) && s.nodes.id(kind, prev) == s.nodes.id(kind, ref) {
		return prev
	}
	for front, back := first, first; ; {
		back, front = s.siblings(kind, back).prev, s.siblings(kind, front).next
		if s.before(back, ref) {
			return back
		}
		if s.before(ref, front) {
			return s.siblings(kind, front).prev
		}
	}
}

func (s *Store) leaveSiblings(kind keyKind, ref Ref, n *node) {
	if !n.has(kind) {
		return
	}
	t, ring := &s.tables[kind], *s.siblings(kind, ref)
	if ring.next == ref {
		t.remove(ref)
		return
	}
	s.siblings(kind, ring.prev).next = ring.next
	s.siblings(kind, ring.next).prev = ring.prev
	t.replace(ref, ring.next)
}
