package store

import (
	"hash/maphash"

	"github.com/troika-mq/troika/internal/mq"
)

// Only available messages are indexed by id. Those of one queue and lane that share an id form a
// ring in order of arrival, and only the ring's first is in the hash table, so neither locked
// messages nor a popular id slow a look-up.

// A Match selects messages by id. It holds 63-bit hashes under a secret key, so no application can
// make two ids collide, and chance does so in under one of 10^12 look-ups among two million
// messages. The zero Match selects all.
type Match [idKinds]uint64

// Match returns the Match for these ids. A zero id matches any.
func (s *Store) Match(msgID, correlID mq.ID) Match {
	return Match{byMsgID: s.hashID(msgID), byCorrelID: s.hashID(correlID)}
}

// Parts returns the Match for each of its ids alone.
func (m Match) Parts() (msgID, correlID Match) {
	return Match{byMsgID: m[byMsgID]}, Match{byCorrelID: m[byCorrelID]}
}

const nonZero = 1 << 63

func (s *Store) hashID(id mq.ID) uint64 {
	if id.IsZero() {
		return 0
	}
	return maphash.Bytes(s.seed, id[:]) | nonZero
}

func idKey(hash uint64, q *Queue, lane uint8) uint64 {
	if hash == 0 {
		return 0
	}
	return (hash ^ (q.id<<4|uint64(lane))*goldenRatio) | nonZero
}

func (m Match) keys(q *Queue, lane uint8) Match {
	return Match{idKey(m[byMsgID], q, lane), idKey(m[byCorrelID], q, lane)}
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
			ref = s.searchRings(match.keys(q, uint8(lane)), after)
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

// searchRings walks the rings of the wanted keys in step, so it costs no more than the shorter.
func (s *Store) searchRings(keys Match, after Ref) Ref {
	var first, at [idKinds]Ref
	for kind, key := range keys {
		if key == 0 {
			continue
		}
		if first[kind] = s.tables[kind].find(key); first[kind] == 0 {
			return 0
		}
		at[kind] = first[kind]
		if after != 0 && s.nodes.at(after).available() && s.nodes.at(after).key[kind] == key {
			at[kind] = after
		}
	}
	for {
		for kind, ref := range at {
			if ref == 0 {
				continue
			}
			n := s.nodes.at(ref)
			if n.hasKeys(keys) && (after == 0 || s.before(after, ref)) {
				return ref
			}
			if at[kind] = n.siblings[kind].next; at[kind] == first[kind] {
				return 0
			}
		}
	}
}

func (n *node) hasKeys(keys Match) bool {
	for kind, key := range keys {
		if key != 0 && n.key[kind] != key {
			return false
		}
	}
	return true
}

func (s *Store) joinSiblings(kind keyKind, ref Ref, n *node) {
	if n.key[kind] == 0 {
		return
	}
	t := &s.tables[kind]
	first := t.find(n.key[kind])
	if first == 0 {
		n.siblings[kind] = links{ref, ref}
		t.insert(ref)
		return
	}
	prev := s.nodes.at(first).siblings[kind].prev
	switch {
	case n.next == 0:
	case s.before(ref, first):
		t.replace(ref)
	default:
		prev = s.elderSibling(kind, ref, first)
	}
	next := s.nodes.at(prev).siblings[kind].next
	n.siblings[kind] = links{prev, next}
	s.nodes.at(prev).siblings[kind].next = ref
	s.nodes.at(next).siblings[kind].prev = ref
}

// elderSibling returns the last of the ring that arrived before ref. A backed-out message belongs
// near the ring's start and a committed one near its end, so it searches from both.
func (s *Store) elderSibling(kind keyKind, ref, first Ref) Ref {
	n := s.nodes.at(ref)
	if prev := s.nodes.at(n.prev); prev.available() && prev.key[kind] == n.key[kind] {
		return n.prev
	}
	for front, back := first, first; ; {
		if back = s.nodes.at(back).siblings[kind].prev; s.before(back, ref) {
			return back
		}
		if front = s.nodes.at(front).siblings[kind].next; s.before(ref, front) {
			return s.nodes.at(front).siblings[kind].prev
		}
	}
}

func (s *Store) leaveSiblings(kind keyKind, ref Ref, n *node) {
	if n.key[kind] == 0 {
		return
	}
	t, ring := &s.tables[kind], n.siblings[kind]
	if ring.next == ref {
		t.remove(n.key[kind])
		return
	}
	s.nodes.at(ring.prev).siblings[kind].next = ring.next
	s.nodes.at(ring.next).siblings[kind].prev = ring.prev
	if t.find(n.key[kind]) == ref {
		t.replace(ring.next)
	}
}
