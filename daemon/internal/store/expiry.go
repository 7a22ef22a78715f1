package store

// A timer is what an expiring or delayed message adds to its node. The store only keeps timers in order: the
// active instance reads the clock, and removes an expired message with a record like any other.
type timer struct {
	at    int64
	index int // while it is in a timerHeap
}

// A timerHeap orders messages by their timers, soonest first.
type timerHeap struct {
	nodes  *slab
	refs   []Ref
	before func(a, b Ref) bool // orders those with the same time, unless it is nil
}

func (h *timerHeap) set(ref Ref, n *node, head *Head) {
	n.flags |= hasExpiry
	if head.ExpiryReport {
		n.flags |= hasExpiryReport
	}
	h.nodes.timer(ref).at = head.Expires
}

// Expired returns an available message whose time has come by now, with its queue, or zero.
func (s *Store) Expired(now int64) (Ref, *Queue) {
	if len(s.timers.refs) == 0 || s.nodes.timer(s.timers.refs[0]).at > now {
		return 0, nil
	}
	return s.timers.refs[0], s.slots[s.nodes.at(s.timers.refs[0]).slot]
}

// Expiring reports whether any committed or prepared message expires or is delayed, counting those that a
// session may ask for again.
func (s *Store) Expiring() bool {
	for lsn := range s.staged {
		if ref, _ := s.message(lsn, isStaged); ref != 0 && s.nodes.at(ref).flags&(hasExpiry|isDelayed) != 0 {
			return true
		}
	}
	for ref := range s.held {
		if s.nodes.at(ref).flags&(hasExpiry|isDelayed) != 0 {
			return true
		}
	}
	for _, session := range s.sessions.open {
		for _, o := range session.Outcomes {
			if o.Got != nil && o.Got.Expires != 0 {
				return true
			}
		}
	}
	return len(s.timers.refs)+len(s.delays.refs) > 0
}

func (h *timerHeap) less(a, b Ref) bool {
	x, y := h.nodes.timer(a).at, h.nodes.timer(b).at
	return x < y || x == y && h.before != nil && h.before(a, b)
}

func (h *timerHeap) start(ref Ref) {
	h.refs = append(h.refs, ref)
	h.place(ref, len(h.refs)-1)
}

func (h *timerHeap) stop(ref Ref) {
	last := len(h.refs) - 1
	moved := h.refs[last]
	h.refs = h.refs[:last]
	if moved != ref {
		h.place(moved, h.nodes.timer(ref).index)
	}
	if last == 0 && cap(h.refs) > pageNodes {
		h.refs = nil
	}
}

// place fills the heap's hole at i, moving it up or down to where ref belongs.
func (h *timerHeap) place(ref Ref, i int) {
	set := func(i int, ref Ref) { h.refs[i], h.nodes.timer(ref).index = ref, i }
	for ; i > 0 && h.less(ref, h.refs[(i-1)/2]); i = (i - 1) / 2 {
		set(i, h.refs[(i-1)/2])
	}
	for child := 2*i + 1; child < len(h.refs); i, child = child, 2*child+1 {
		if child+1 < len(h.refs) && h.less(h.refs[child+1], h.refs[child]) {
			child++
		}
		if !h.less(h.refs[child], ref) {
			break
		}
		set(i, h.refs[child])
	}
	set(i, ref)
}
