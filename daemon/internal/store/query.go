package store

import "github.com/troika-mq/troika/internal/mq"

// A Query says which messages a reader wants. The zero Query wants all.
type Query struct {
	Match    Match
	Group    mq.ID // zero is any group or none
	Sequence int32 // zero is any; a message outside a group has 1
	Whole    bool  // no message of a group that is not all available
	Sieve    *Sieve
	Skip     func(Ref) bool
}

// Find returns the first available message that the query wants, beyond the cursor if there is
// one, or zero. If it returns unread, the answer depends on messages that the sieve has not judged.
func (s *Store) Find(q *Queue, query *Query, beyond *Cursor) (ref Ref, unread bool) {
	f := finder{Store: s, Query: query, queue: q}
	lane, after := mq.MaxPriority, Ref(0)
	if beyond != nil {
		lane, after = beyond.lane, beyond.at
	}
	if !query.Group.IsZero() {
		return f.inGroup(lane, after)
	}
	for {
		if ref, unread = f.candidate(lane, after); ref == 0 {
			return 0, unread
		}
		if f.wants(ref) {
			if selected, judged := f.selects(ref); selected {
				return ref, false
			} else if !judged {
				return 0, true
			}
		}
		lane, after = int(s.nodes.at(ref).lane), ref
	}
}

type finder struct {
	*Store
	*Query
	queue *Queue
	// The group that was last found incomplete, whose messages tend to follow one another.
	incomplete mq.ID
}

// candidate uses the narrowest index that there is.
func (f *finder) candidate(from int, after Ref) (ref Ref, unread bool) {
	if f.Sieve == nil || f.Query.Match != (Match{}) {
		return f.search(f.queue, f.Query.Match, from, after), false
	}
	for lane := from; lane >= 0; lane, after = lane-1, 0 {
		if f.queue.lanes[lane].available == 0 {
			continue
		}
		if ref := f.nextSelected(f.Sieve, lane, after); ref != 0 {
			return ref, false
		}
		if f.firstUnread(f.Sieve, lane) != 0 {
			return 0, true
		}
	}
	return 0, false
}

func (f *finder) inGroup(lane int, after Ref) (ref Ref, unread bool) {
	for _, t := range f.groups[groupKey{f.queue.slot, f.Group}] {
		if f.Sequence != 0 && t.sequence != f.Sequence {
			continue
		}
		n := f.nodes.at(t.ref)
		beyond := int(n.lane) < lane || int(n.lane) == lane && (after == 0 || f.before(after, t.ref))
		if !beyond || !f.matches(t.ref, f.Query.Match) || !f.wants(t.ref) {
			continue
		}
		if selected, judged := f.selects(t.ref); selected {
			return t.ref, false
		} else if !judged {
			return 0, true
		}
	}
	return 0, false
}

func (f *finder) wants(ref Ref) bool {
	n := f.nodes.at(ref)
	switch {
	case f.Sequence == 1 && n.flags&isFollower != 0,
		f.Sequence > 1 && f.Member(ref).Sequence != f.Sequence,
		f.Skip != nil && f.Skip(ref):
		return false
	case f.Whole && n.flags&inGroup != 0:
		id := f.members[ref].Group
		if id == f.incomplete || !whole(f.groups[groupKey{n.slot, id}]) {
			f.incomplete = id
			return false
		}
	}
	return true
}

func (f *finder) selects(ref Ref) (selected, judged bool) {
	if f.Sieve == nil {
		return true, true
	}
	return f.verdict(f.Sieve, ref)
}
