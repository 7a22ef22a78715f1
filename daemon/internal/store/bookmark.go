package store

import "cmp"

// A Bookmark names a message for the length of a tenure. Unlike a Ref it can outlive the message.
type Bookmark struct {
	lsn     uint64
	arrival uint64 // of a non-persistent message
	ref     Ref
}

// Bookmark returns a message's bookmark.
func (s *Store) Bookmark(ref Ref) Bookmark {
	n := s.nodes.at(ref)
	b := Bookmark{lsn: n.lsn, ref: ref}
	if n.flags&isVolatile != 0 {
		b.arrival = s.volatiles[ref].arrival
	}
	return b
}

// Locate returns the message, or zero if it has been removed.
func (s *Store) Locate(b Bookmark) Ref {
	switch {
	case b.arrival == 0:
		return s.tables[byLSN].findLSN(b.lsn)
	case s.volatiles[b.ref].arrival == b.arrival:
		return b.ref
	default:
		return 0
	}
}

// Available reports whether a message is neither staged nor held.
func (s *Store) Available(ref Ref) bool { return s.nodes.at(ref).available() }

// Compare orders bookmarks by arrival.
func (b Bookmark) Compare(other Bookmark) int {
	return cmp.Or(cmp.Compare(b.lsn, other.lsn), cmp.Compare(b.arrival, other.arrival))
}
