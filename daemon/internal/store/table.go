package store

const (
	segmentBuckets = 1 << 10
	goldenRatio    = 0x9E3779B97F4A7C15
)

// A table finds one node by one kind of key. It chains through the nodes themselves, and uses
// linear hashing: it grows and shrinks a bucket at a time, so no operation rehashes it whole.
type table struct {
	nodes    *slab
	kind     keyKind
	segments []*[segmentBuckets]Ref
	buckets  uint32
	round    uint32 // the greatest power of two that is at most buckets
	keys     uint32
}

func newTable(nodes *slab, kind keyKind) table {
	return table{
		nodes: nodes, kind: kind, buckets: segmentBuckets, round: segmentBuckets,
		segments: []*[segmentBuckets]Ref{new([segmentBuckets]Ref)},
	}
}

func (t *table) bucket(i uint32) *Ref { return &t.segments[i/segmentBuckets][i%segmentBuckets] }

func (t *table) bucketOf(key uint64) *Ref {
	// Neighbouring LSNs get neighbouring buckets, which spares the processor's cache.
	i := (uint32(key) + uint32((key>>6)*goldenRatio>>32)) & (2*t.round - 1)
	if i >= t.buckets {
		i -= t.round
	}
	return t.bucket(i)
}

// link returns the link that leads to the key's node, or the zero link that ends its bucket.
func (t *table) link(key uint64) *Ref {
	link := t.bucketOf(key)
	for *link != 0 {
		n := t.nodes.at(*link)
		if n.key[t.kind] == key {
			break
		}
		link = &n.chain[t.kind]
	}
	return link
}

func (t *table) find(key uint64) Ref { return *t.link(key) }

// insert adds a node whose key is not in the table.
func (t *table) insert(ref Ref) {
	t.push(ref)
	if t.keys++; t.keys > t.buckets+t.buckets/2 {
		t.split()
	}
}

// replace puts a node in the place of the one that has its key.
func (t *table) replace(ref Ref) {
	n := t.nodes.at(ref)
	link := t.link(n.key[t.kind])
	n.chain[t.kind], *link = t.nodes.at(*link).chain[t.kind], ref
}

func (t *table) remove(key uint64) {
	link := t.link(key)
	*link = t.nodes.at(*link).chain[t.kind]
	for t.keys--; t.buckets > segmentBuckets && t.keys < t.buckets/2; {
		t.merge()
	}
}

func (t *table) push(ref Ref) {
	n := t.nodes.at(ref)
	bucket := t.bucketOf(n.key[t.kind])
	n.chain[t.kind], *bucket = *bucket, ref
}

func (t *table) split() {
	if t.buckets%segmentBuckets == 0 {
		t.segments = append(t.segments, new([segmentBuckets]Ref))
	}
	from := t.bucket(t.buckets - t.round)
	if t.buckets++; t.buckets == 2*t.round {
		t.round *= 2
	}
	t.rehash(from)
}

func (t *table) merge() {
	if t.buckets--; t.buckets < t.round {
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
		next := t.nodes.at(ref).chain[t.kind]
		t.push(ref)
		ref = next
	}
}
