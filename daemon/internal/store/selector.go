package store

import (
	"slices"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/selector"
)

// A SelectorCache remembers which messages of one queue a selector selects, so that each is read once. Its
// owner does the reading, without the mutex: Unevaluated says what to read, and Record takes the result.
// Staged and held messages are evaluated too, so none can appear unevaluated ahead of one that has been.
type SelectorCache struct {
	queue *Queue
	index *ValueIndex
	keys  []selector.Key
	lanes [mq.MaxPriority + 1]laneSelection
}

type laneSelection struct {
	evaluated Cursor     // on the last message that has a result
	selected  []Bookmark // in order of arrival; some may be gone
	pruneAt   int
	// unavailable counts the leading messages of selected that were not available when lane.returns had this value.
	unavailable int
	returns     uint64
}

// NewSelectorCache returns a cache that has evaluated nothing. With an equality, which may be nil, it evaluates
// only the messages that the queue's ValueIndex does not rule out.
func NewSelectorCache(q *Queue, equality *selector.Equality) *SelectorCache {
	v := &SelectorCache{queue: q}
	for lane := range v.lanes {
		v.lanes[lane].evaluated.queue = q
	}
	if equality != nil {
		v.index, v.keys = q.useIndex(equality.Name), equality.Keys
	}
	return v
}

// Close gives the cache up.
func (v *SelectorCache) Close() {
	for lane := range v.lanes {
		v.lanes[lane].evaluated.Rewind()
	}
	if v.index != nil {
		v.index.users--
	}
}

// Len returns how many selected messages the cache remembers.
func (v *SelectorCache) Len() (n int) {
	for lane := range v.lanes {
		n += len(v.lanes[lane].selected)
	}
	return n
}

// Index returns the index that the cache uses, or nil.
func (v *SelectorCache) Index() *ValueIndex { return v.index }

// following returns the lane's next message that needs a result, as far as the index knows.
func (v *SelectorCache) following(lane int, after Ref) Ref {
	switch {
	case v.index != nil:
		return v.index.next(lane, after, v.keys)
	case after != 0:
		return v.queue.store.nodes.at(after).next
	default:
		return v.queue.lanes[lane].head
	}
}

func (v *SelectorCache) firstUnevaluated(lane int) Ref {
	return v.following(lane, v.lanes[lane].evaluated.at)
}

func (v *SelectorCache) hasUnevaluated(lane int) bool {
	return v.firstUnevaluated(lane) != 0 || v.index != nil && v.index.indexed[lane].following(lane) != 0
}

// Unevaluated returns up to limit messages that need a result next. If there are none, the index has to be extended.
func (v *SelectorCache) Unevaluated(limit int) (refs []Ref) {
	for lane := mq.MaxPriority; lane >= 0; lane-- {
		if v.queue.lanes[lane].available == 0 {
			continue
		}
		for ref := v.firstUnevaluated(lane); ref != 0 && len(refs) < limit; ref = v.following(lane, ref) {
			refs = append(refs, ref)
		}
	}
	return refs
}

// Record notes whether a message is selected. Results come in the order that Unevaluated gave.
func (v *SelectorCache) Record(b Bookmark, selected bool) {
	s := v.queue.store
	ref := s.Locate(b)
	if ref == 0 {
		return
	}
	lane := int(s.nodes.at(ref).lane)
	if ref != v.firstUnevaluated(lane) { // another call on the same handle came first
		return
	}
	l := &v.lanes[lane]
	l.evaluated.Move(ref)
	if !selected {
		return
	}
	l.selected = append(l.selected, b)
	if len(l.selected) > l.pruneAt {
		l.selected = slices.DeleteFunc(l.selected, func(b Bookmark) bool { return s.Locate(b) == 0 })
		l.unavailable, l.pruneAt = 0, 2*len(l.selected)+64
	}
}

// result says whether a message is selected, if it has been evaluated.
func (v *SelectorCache) result(ref Ref) (selected, evaluated bool) {
	s := v.queue.store
	l := &v.lanes[s.nodes.at(ref).lane]
	if l.evaluated.at == 0 || s.before(l.evaluated.at, ref) {
		return false, v.index != nil && v.index.rulesOut(ref, v.keys)
	}
	_, selected = slices.BinarySearchFunc(l.selected, s.Bookmark(ref), Bookmark.Compare)
	return selected, true
}

// nextSelected returns the lane's first available selected message that follows after, or zero.
func (v *SelectorCache) nextSelected(lane int, after Ref) Ref {
	s := v.queue.store
	l := &v.lanes[lane]
	if returns := v.queue.lanes[lane].returns; l.returns != returns {
		l.unavailable, l.returns = 0, returns
	}
	i := l.unavailable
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
		if i == l.unavailable {
			l.unavailable++
		}
	}
	return 0
}
