package store

import (
	"hash/maphash"

	"github.com/troika-mq/troika/internal/mq"
)

// A Ref names a message in this instance's index until the message is removed. Zero means none.
type Ref uint32

// A keyKind is one of the ways to look a node up.
type keyKind uint8

const (
	byMsgID keyKind = iota
	byCorrelID
	byLSN
	keyKinds
	idKinds = byLSN // the kinds before this one may have many nodes to a key
)

// A node is one message: 72 bytes with no pointer, so the garbage collector never reads the index.
type node struct {
	// lsn is that of the message's record. A non-persistent message has the last LSN applied before
	// it, which orders it among the persistent ones.
	lsn    uint64
	chain  Ref // the next node in its bucket of the table of LSNs
	msgID  idEntry
	links         // the lane's list; next also chains free nodes
	slot   uint32 // the queue
	length uint32
	lane   uint8
	flags  nodeFlags
}

// An idEntry is one of a message's ids, and the message's place in the index of such ids.
type idEntry struct {
	id    mq.ID
	chain Ref   // the next node in the hash bucket
	ring  links // the ring of available messages with the same id, in order
}

type links struct{ prev, next Ref }

type nodeFlags uint16

const (
	isStaged nodeFlags = 1 << iota
	hasChunks
	hasBackouts
	isHeld
	isVolatile
	hadCursor
	hasExpiry
	hasExpiryReport
	inGroup
	isFollower // in a group, and not its first
	hasMsgID
	hasCorrelID
	isPlain // its format is known to carry no properties
	isDelayed
)

// has reports whether the message has an id of this kind.
func (n *node) has(kind keyKind) bool { return n.flags&(hasMsgID<<kind) != 0 }

func (n *node) available() bool { return n.flags&(isStaged|isHeld|isDelayed) == 0 }

const pageNodes = 1 << 10

// A slab allocates nodes in pages, and gives a page back to the runtime when it is empty.
type slab struct {
	pages []page
	open  []uint32 // the pages that have room
	// The spares save a queue that hovers at a page's edge from allocating.
	spare    *[pageNodes]node
	spareIDs *[pageNodes]idEntry
}

type page struct {
	nodes     *[pageNodes]node
	timers    *[pageNodes]timer   // only if one of its messages expires or is delayed
	correlIDs *[pageNodes]idEntry // only if one of its messages has one
	free      Ref                 // the first freed node
	fresh     uint16              // the nodes from here on have not been handed out
	used      uint16
}

func (s *slab) at(ref Ref) *node { return &s.pages[(ref-1)/pageNodes].nodes[(ref-1)%pageNodes] }

func (s *slab) timer(ref Ref) *timer {
	p := &s.pages[(ref-1)/pageNodes]
	if p.timers == nil {
		p.timers = new([pageNodes]timer)
	}
	return &p.timers[(ref-1)%pageNodes]
}

// entry returns a node's entry for a kind of id. It means something only if the node has that id.
func (s *slab) entry(kind keyKind, ref Ref) *idEntry {
	p := &s.pages[(ref-1)/pageNodes]
	if kind == byMsgID {
		return &p.nodes[(ref-1)%pageNodes].msgID
	}
	if p.correlIDs == nil {
		p.correlIDs, s.spareIDs = s.spareIDs, nil
	}
	if p.correlIDs == nil {
		p.correlIDs = new([pageNodes]idEntry)
	}
	return &p.correlIDs[(ref-1)%pageNodes]
}

// id returns one of a message's ids, which may be zero.
func (s *slab) id(kind keyKind, ref Ref) mq.ID {
	if !s.at(ref).has(kind) {
		return mq.ID{}
	}
	return s.entry(kind, ref).id
}

func (s *slab) alloc() (Ref, *node) {
	if len(s.open) == 0 {
		s.open = append(s.open, uint32(len(s.pages)))
		s.pages = append(s.pages, page{})
	}
	number := s.open[len(s.open)-1]
	p := &s.pages[number]
	if p.nodes == nil {
		p.nodes, s.spare = s.spare, nil
		if p.nodes == nil {
			p.nodes = new([pageNodes]node)
		}
	}
	ref := p.free
	if ref != 0 {
		p.free = s.at(ref).next
	} else {
		p.fresh++
		ref = Ref(number*pageNodes + uint32(p.fresh))
	}
	p.used++
	if p.used == pageNodes {
		s.open = s.open[:len(s.open)-1]
	}
	n := s.at(ref)
	*n = node{}
	return ref, n
}

func (s *slab) release(ref Ref) {
	number := uint32(ref-1) / pageNodes
	p := &s.pages[number]
	if p.used == pageNodes {
		s.open = append(s.open, number)
	}
	s.at(ref).next, p.free = p.free, ref
	p.used--
	if p.used == 0 {
		if p.correlIDs != nil {
			s.spareIDs = p.correlIDs
		}
		s.spare, *p = p.nodes, page{}
	}
}

const (
	segmentBuckets = 1 << 10
	goldenRatio    = 0x9E3779B97F4A7C15
)

// A table finds one node by one kind of key. It chains through the nodes themselves, and uses
// linear hashing: it grows and shrinks a bucket at a time, so no operation rehashes it whole. A hash
// only chooses the bucket: a look-up compares the whole key.
type table struct {
	nodes    *slab
	kind     keyKind
	seed     maphash.Seed // secret, so that no application can crowd a bucket
	segments []*[segmentBuckets]Ref
	buckets  uint32
	round    uint32 // the greatest power of two that is at most buckets
	keys     uint32
}

func newTable(nodes *slab, kind keyKind) table {
	return table{
		nodes: nodes, kind: kind, seed: maphash.MakeSeed(), buckets: segmentBuckets, round: segmentBuckets,
		segments: []*[segmentBuckets]Ref{new([segmentBuckets]Ref)},
	}
}

func (t *table) bucket(i uint32) *Ref { return &t.segments[i/segmentBuckets][i%segmentBuckets] }

func (t *table) bucketOf(hash uint64) *Ref {
	// Neighbouring LSNs get neighbouring buckets, which spares the processor's cache.
	i := (uint32(hash) + uint32((hash>>6)*goldenRatio>>32)) & (2*t.round - 1)
	if i >= t.buckets {
		i -= t.round
	}
	return t.bucket(i)
}

// An idKey is the whole key of a table of ids.
type idKey struct {
	id   mq.ID
	slot uint32
	lane uint8
}

func (t *table) keyOf(ref Ref) idKey {
	n := t.nodes.at(ref)
	return idKey{t.nodes.entry(t.kind, ref).id, n.slot, n.lane}
}

func (t *table) hash(key idKey) uint64 {
	return maphash.Bytes(t.seed, key.id[:]) ^ (uint64(key.slot)<<8|uint64(key.lane))*goldenRatio
}

func (t *table) hashOf(ref Ref) uint64 {
	if t.kind == byLSN {
		return t.nodes.at(ref).lsn
	}
	return t.hash(t.keyOf(ref))
}

// chain returns the link to the next node in a node's bucket.
func (t *table) chain(ref Ref) *Ref {
	if t.kind == byLSN {
		return &t.nodes.at(ref).chain
	}
	return &t.nodes.entry(t.kind, ref).chain
}

// link returns the link that leads to a node, or the zero link that ends its bucket.
func (t *table) link(ref Ref) *Ref {
	link := t.bucketOf(t.hashOf(ref))
	for *link != 0 && *link != ref {
		link = t.chain(*link)
	}
	return link
}

func (t *table) findLSN(lsn uint64) Ref {
	ref := *t.bucketOf(lsn)
	for ref != 0 && t.nodes.at(ref).lsn != lsn {
		ref = *t.chain(ref)
	}
	return ref
}

func (t *table) findID(key idKey) Ref {
	ref := *t.bucketOf(t.hash(key))
	for ref != 0 && t.keyOf(ref) != key {
		ref = *t.chain(ref)
	}
	return ref
}

// insert adds a node whose key is not in the table.
func (t *table) insert(ref Ref) {
	t.push(ref)
	t.keys++
	if t.keys > t.buckets+t.buckets/2 {
		t.split()
	}
}

// replace puts a node in the place of another with the same key, if that one is in the table.
func (t *table) replace(old, ref Ref) {
	if link := t.link(old); *link == old {
		*t.chain(ref), *link = *t.chain(old), ref
	}
}

func (t *table) remove(ref Ref) {
	*t.link(ref) = *t.chain(ref)
	t.keys--
	for t.buckets > segmentBuckets && t.keys < t.buckets/2 {
		t.merge()
	}
}

func (t *table) push(ref Ref) {
	bucket := t.bucketOf(t.hashOf(ref))
	*t.chain(ref), *bucket = *bucket, ref
}

func (t *table) split() {
	if t.buckets%segmentBuckets == 0 {
		t.segments = append(t.segments, new([segmentBuckets]Ref))
	}
	from := t.bucket(t.buckets - t.round)
	t.buckets++
	if t.buckets == 2*t.round {
		t.round *= 2
	}
	t.rehash(from)
}

func (t *table) merge() {
	t.buckets--
	if t.buckets < t.round {
		t.round /= 2
	}
	t.rehash(t.bucket(t.buckets))
	if t.buckets%segmentBuckets == 0 {
		last := len(t.segments) - 1
		t.segments[last], t.segments = nil, t.segments[:last]
	}
}

func (t *table) rehash(bucket *Ref) {
	ref := *bucket
	*bucket = 0
	for ref != 0 {
		next := *t.chain(ref)
		t.push(ref)
		ref = next
	}
}
