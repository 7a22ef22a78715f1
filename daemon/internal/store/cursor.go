package store

import (
	"slices"

	"github.com/troika-mq/troika/internal/mq"
)

// A Cursor is a browser's place in a queue. It keeps its place when its message is removed.
type Cursor struct {
	queue *Queue
	lane  int
	at    Ref  // zero is the start of the lane
	on    bool // at is the browsed message itself, not the one before the place where it stood
}

// NewCursor returns a cursor at the start of q.
func NewCursor(q *Queue) *Cursor { return &Cursor{queue: q, lane: mq.MaxPriority} }

// Rewind returns a cursor to the start of its queue. It is also how a cursor is given up.
func (s *Store) Rewind(c *Cursor) {
	if others := slices.DeleteFunc(s.cursors[c.at], func(o *Cursor) bool { return o == c }); len(others) > 0 {
		s.cursors[c.at] = others
	} else {
		delete(s.cursors, c.at)
	}
	c.lane, c.at, c.on = mq.MaxPriority, 0, false
}

// Next returns the first available match beyond the cursor, or zero.
func (s *Store) Next(c *Cursor, match Match) Ref { return s.search(c.queue, match, c.lane, c.at) }

// Move puts the cursor on a message.
func (s *Store) Move(c *Cursor, ref Ref) {
	s.Rewind(c)
	c.lane, c.on = int(s.nodes.at(ref).lane), true
	s.anchor(c, ref)
}

// Under returns the message under the cursor, or zero if there is none or it is not available.
func (s *Store) Under(c *Cursor) Ref {
	if c.on && s.nodes.at(c.at).available() {
		return c.at
	}
	return 0
}

func (s *Store) anchor(c *Cursor, ref Ref) {
	if c.at = ref; ref != 0 {
		s.nodes.at(ref).flags |= hadCursor
		s.cursors[ref] = append(s.cursors[ref], c)
	}
}

// stepBack moves the cursors off a message that is being removed.
func (s *Store) stepBack(ref Ref, n *node) {
	for _, c := range s.cursors[ref] {
		c.on = false
		s.anchor(c, n.prev)
	}
	delete(s.cursors, ref)
}
