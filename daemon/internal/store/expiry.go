package store

// A timer is what an expiring message adds to its node. The store only keeps timers in order: the
// active instance reads the clock, and removes an expired message with a record like any other.
type timer struct {
	expires int64
	index   int // in contents.timers, while the message is available
}

func (s *Store) setExpiry(ref Ref, n *node, head *Head) {
	n.flags |= hasExpiry
	if head.ExpiryReport {
		n.flags |= hasExpiryReport
	}
	s.nodes.timer(ref).expires = head.Expires
}

// Expired returns an available message whose time has come by now, with its queue, or zero.
func (s *Store) Expired(now int64) (Ref, *Queue) {
	if len(s.timers) == 0 || s.expiresAt(0) > now {
		return 0, nil
	}
	return s.timers[0], s.slots[s.nodes.at(s.timers[0]).slot]
}

// Expiring reports whether any committed message expires, counting those that a session may ask for again.
func (s *Store) Expiring() bool {
	for ref := range s.held {
		if s.nodes.at(ref).flags&hasExpiry != 0 {
			return true
		}
	}
	for _, session := range s.sessions {
		for _, o := range session.Outcomes {
			if o.Got != nil && o.Got.Expires != 0 {
				return true
			}
		}
	}
	return len(s.timers) > 0
}

func (s *Store) expiresAt(i int) int64 { return s.nodes.timer(s.timers[i]).expires }

func (s *Store) startTimer(ref Ref) {
	s.timers = append(s.timers, ref)
	s.placeTimer(ref, len(s.timers)-1)
}

func (s *Store) stopTimer(ref Ref) {
	last := len(s.timers) - 1
	moved := s.timers[last]
	if s.timers = s.timers[:last]; moved != ref {
		s.placeTimer(moved, s.nodes.timer(ref).index)
	}
	if last == 0 && cap(s.timers) > pageNodes {
		s.timers = nil
	}
}

// placeTimer fills the heap's hole at i, moving it up or down to where ref belongs.
func (s *Store) placeTimer(ref Ref, i int) {
	expires := s.nodes.timer(ref).expires
	set := func(i int, ref Ref) { s.timers[i], s.nodes.timer(ref).index = ref, i }
	for ; i > 0 && s.expiresAt((i-1)/2) > expires; i = (i - 1) / 2 {
		set(i, s.timers[(i-1)/2])
	}
	for child := 2*i + 1; child < len(s.timers); i, child = child, 2*child+1 {
		if child+1 < len(s.timers) && s.expiresAt(child+1) < s.expiresAt(child) {
			child++
		}
		if s.expiresAt(child) >= expires {
			break
		}
		set(i, s.timers[child])
	}
	set(i, ref)
}
