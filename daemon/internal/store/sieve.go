package store

import (
	"slices"

	"github.com/troika-mq/troika/internal/mq"
)

// A Sieve remembers a selector's verdicts on one queue, so that each message is read once. Its
// owner does the reading, without the mutex: Unread says what to read and Sift takes the verdict.
// Staged and held messages are judged too, so nothing unjudged can appear behind what is judged.
type Sieve struct {
	queue *Queue
	lanes [mq.MaxPriority + 1]sieveLane
}

type sieveLane struct {
	judged   Cursor     // on the last message that has a verdict
	selected []Bookmark // in order of arrival; some may be gone
	pruneAt  int
	// None of the first idle of selected has been available since lane.returns had this value.
	idle    int
	returns uint64
}

// NewSieve returns a sieve that has judged nothing.
func NewSieve(q *Queue) *Sieve {
	v := &Sieve{queue: q}
	for lane := range v.lanes {
		v.lanes[lane].judged.queue = q
	}
	return v
}

// Discard gives a sieve up.
func (s *Store) Discard(v *Sieve) {
	for lane := range v.lanes {
		s.Rewind(&v.lanes[lane].judged)
	}
}

func (s *Store) firstUnread(v *Sieve, lane int) Ref {
	if at := v.lanes[lane].judged.at; at != 0 {
		return s.nodes.at(at).next
	}
	return v.queue.lanes[lane].head
}

// Unread returns up to limit messages that need a verdict next.
func (s *Store) Unread(v *Sieve, limit int) (refs []Ref) {
	for lane := mq.MaxPriority; lane >= 0; lane-- {
		if v.queue.lanes[lane].available == 0 {
			continue
		}
		for ref := s.firstUnread(v, lane); ref != 0 && len(refs) < limit; ref = s.nodes.at(ref).next {
			refs = append(refs, ref)
		}
	}
	return refs
}

// Sift records a verdict. Verdicts come in the order that Unread gave.
func (s *Store) Sift(v *Sieve, b Bookmark, selected bool) {
	ref := s.Locate(b)
	if ref == 0 {
		return
	}
	lane := int(s.nodes.at(ref).lane)
	if ref != s.firstUnread(v, lane) { // another call on the same handle came first
		return
	}
	l := &v.lanes[lane]
	if s.Move(&l.judged, ref); !selected {
		return
	}
	if l.selected = append(l.selected, b); len(l.selected) > l.pruneAt {
		l.selected = slices.DeleteFunc(l.selected, func(b Bookmark) bool { return s.Locate(b) == 0 })
		l.idle, l.pruneAt = 0, 2*len(l.selected)+64
	}
}

// verdict says whether a message is selected, if it has been judged.
func (s *Store) verdict(v *Sieve, ref Ref) (selected, judged bool) {
	l := &v.lanes[s.nodes.at(ref).lane]
	if l.judged.at == 0 || s.before(l.judged.at, ref) {
		return false, false
	}
	_, selected = slices.BinarySearchFunc(l.selected, s.Bookmark(ref), Bookmark.Compare)
	return selected, true
}

// nextSelected returns the lane's first available selected message that follows after, or zero.
func (s *Store) nextSelected(v *Sieve, lane int, after Ref) Ref {
	l := &v.lanes[lane]
	if returns := v.queue.lanes[lane].returns; l.returns != returns {
		l.idle, l.returns = 0, returns
	}
	i := l.idle
	if after != 0 {
		past, found := slices.BinarySearchFunc(l.selected, s.Bookmark(after), Bookmark.Compare)
		if found {
			past++
		}
		i = max(i, past)
	}
	for ; i < len(l.selected); i++ {
		if ref := s.Locate(l.selected[i]); ref != 0 && s.Available(ref) {
			return ref
		}
		if i == l.idle {
			l.idle++
		}
	}
	return 0
}
