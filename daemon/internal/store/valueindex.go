package store

import (
	"slices"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/selector"
)

// maxValueIndexes bounds the indexes of one queue. Each takes about 50 bytes for a message that has a value.
const maxValueIndexes = 4

// A ValueIndex finds a queue's messages by the value of one property or field. All the selectors that compare that
// name share it, and it outlives them, so a message is read once however many of them come and go. As with a
// SelectorCache, its users do the reading: Unindexed says what to read, and Record takes the result.
type ValueIndex struct {
	Name *selector.Name

	queue   *Queue
	users   int
	indexed [mq.MaxPriority + 1]Cursor // on the last message of each lane that has been read
	entries map[Ref]valueEntry
	first   map[valueRing]Ref
}

// A valueRing is the messages of one lane that have the same key, in order of arrival.
type valueRing struct {
	key  selector.Key
	lane uint8
}

type valueEntry struct {
	key selector.Key
	links
}

// ValueIndexes returns the queue's indexes. The caller must not change the list.
func (q *Queue) ValueIndexes() []*ValueIndex { return q.indexes }

// useIndex returns the index of a name, which it makes if need be, or nil if the queue has no room for it.
func (q *Queue) useIndex(name *selector.Name) *ValueIndex {
	i := slices.IndexFunc(q.indexes, func(x *ValueIndex) bool { return x.Name.String() == name.String() })
	if i >= 0 {
		q.indexes[i].users++
		return q.indexes[i]
	}
	if len(q.indexes) == maxValueIndexes {
		unused := slices.IndexFunc(q.indexes, func(x *ValueIndex) bool { return x.users == 0 })
		if unused < 0 {
			return nil
		}
		for lane := range q.indexes[unused].indexed {
			q.indexes[unused].indexed[lane].Rewind()
		}
		q.indexes = slices.Delete(q.indexes, unused, unused+1)
	}
	x := &ValueIndex{Name: name, queue: q, users: 1, entries: map[Ref]valueEntry{}, first: map[valueRing]Ref{}}
	for lane := range x.indexed {
		x.indexed[lane].queue = q
	}
	q.indexes = append(q.indexes, x)
	return x
}

// Behind reports whether an available message may be missing from an index that is in use.
func (x *ValueIndex) Behind() bool {
	for lane := range x.indexed {
		if x.queue.lanes[lane].available > 0 && x.indexed[lane].following(lane) != 0 {
			return x.users > 0
		}
	}
	return false
}

// Unindexed returns up to limit messages whose keys are needed next.
func (x *ValueIndex) Unindexed(limit int) (refs []Ref) {
	for lane := mq.MaxPriority; lane >= 0; lane-- {
		if x.queue.lanes[lane].available == 0 {
			continue
		}
		for ref := x.indexed[lane].following(lane); ref != 0 && len(refs) < limit; ref = x.queue.store.nodes.at(ref).next {
			refs = append(refs, ref)
		}
	}
	return refs
}

// Record notes a message's key. Keys come in the order that Unindexed gave. A message that is
// available counts as an Arrival again, since those who wait for its key can only now be found.
func (x *ValueIndex) Record(b Bookmark, key selector.Key) {
	s := x.queue.store
	ref := s.Locate(b)
	if ref == 0 || x.users == 0 {
		return
	}
	n := s.nodes.at(ref)
	if ref != x.indexed[n.lane].following(int(n.lane)) {
		return
	}
	x.indexed[n.lane].Move(ref)
	if key == 0 {
		return
	}
	if first := x.first[valueRing{key, n.lane}]; first == 0 {
		x.first[valueRing{key, n.lane}], x.entries[ref] = ref, valueEntry{key: key, links: links{ref, ref}}
	} else {
		x.entries[ref] = valueEntry{key: key}
		x.link(x.entries[first].prev, ref)
		x.link(ref, first)
	}
	if n.available() {
		s.newlyAvailable = append(s.newlyAvailable, Arrival{Queue: x.queue, Ref: ref})
	}
}

// KeyOf returns a message's key, or zero if it has no value or has not been read.
func (x *ValueIndex) KeyOf(ref Ref) selector.Key { return x.entries[ref].key }

func (x *ValueIndex) link(prev, next Ref) {
	e := x.entries[prev]
	e.next = next
	x.entries[prev] = e
	e = x.entries[next]
	e.prev = prev
	x.entries[next] = e
}

// forget takes out a message that is being removed.
func (x *ValueIndex) forget(ref Ref, lane uint8) {
	e, ok := x.entries[ref]
	if !ok {
		return
	}
	x.link(e.prev, e.next)
	delete(x.entries, ref)
	switch ring := (valueRing{e.key, lane}); {
	case len(x.entries) == 0: // A map never shrinks by itself.
		x.entries, x.first = map[Ref]valueEntry{}, map[valueRing]Ref{}
	case e.next == ref:
		delete(x.first, ring)
	case x.first[ring] == ref:
		x.first[ring] = e.next
	}
}

// rulesOut reports whether a message is known to have none of the keys.
func (x *ValueIndex) rulesOut(ref Ref, keys []selector.Key) bool {
	last := x.indexed[x.queue.store.nodes.at(ref).lane].at
	return last != 0 && !x.queue.store.before(last, ref) && !slices.Contains(keys, x.KeyOf(ref))
}

// next returns the lane's first indexed message that follows after and has one of the keys, or zero.
func (x *ValueIndex) next(lane int, after Ref, keys []selector.Key) (next Ref) {
	for _, key := range keys {
		ref := x.nextInRing(valueRing{key, uint8(lane)}, after)
		if ref != 0 && (next == 0 || x.queue.store.before(ref, next)) {
			next = ref
		}
	}
	return next
}

// nextInRing searches from both ends, since a consumer stands near the start and a selector that is up to date
// near the end.
func (x *ValueIndex) nextInRing(ring valueRing, after Ref) Ref {
	s, first := x.queue.store, x.first[ring]
	if first == 0 || after == 0 {
		return first
	}
	last := x.entries[first].prev
	switch {
	case !s.before(after, last):
		return 0
	case x.KeyOf(after) == ring.key:
		return x.entries[after].next
	}
	for front, back := first, last; ; front, back = x.entries[front].next, x.entries[back].prev {
		if s.before(after, front) {
			return front
		}
		if s.before(back, after) {
			return x.entries[back].next
		}
	}
}
