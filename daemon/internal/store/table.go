package store

import (
	"hash/maphash"

	"github.com/troika-mq/troika/internal/mq"
)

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
