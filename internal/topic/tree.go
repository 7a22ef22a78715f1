package topic

import "strings"

// A Tree holds values by the patterns that they subscribe to. The zero Tree is empty.
type Tree[V comparable] struct{ root node[V] }

type node[V comparable] struct {
	children map[string]*node[V]
	values   []V
	places   map[V]int // in values, once it has had several
	repeats  bool      // its level is #
}

// Add files a value under a pattern, which does not have it yet.
func (t *Tree[V]) Add(pattern string, v V) {
	n := &t.root
	for level := range strings.SplitSeq(pattern, "/") {
		if n.children == nil {
			n.children = map[string]*node[V]{}
		}
		if n.children[level] == nil {
			n.children[level] = &node[V]{repeats: level == anyNumber}
		}
		n = n.children[level]
	}
	n.values = append(n.values, v)
	if n.places == nil && len(n.values) > 1 {
		n.places = map[V]int{n.values[0]: 0}
	}
	if n.places != nil {
		n.places[v] = len(n.values) - 1
	}
}

// Remove undoes an Add.
func (t *Tree[V]) Remove(pattern string, v V) { t.root.remove(strings.Split(pattern, "/"), v) }

func (n *node[V]) remove(levels []string, v V) (empty bool) {
	if len(levels) == 0 {
		n.removeValue(v)
	} else if child := n.children[levels[0]]; child != nil && child.remove(levels[1:], v) {
		delete(n.children, levels[0])
	}
	return len(n.values)+len(n.children) == 0
}

func (n *node[V]) removeValue(v V) {
	i, last := n.places[v], len(n.values)-1
	if last < 0 || n.values[i] != v {
		return
	}
	if n.places != nil {
		n.places[n.values[last]] = i
		delete(n.places, v)
	}
	n.values[i] = n.values[last]
	clear(n.values[last:])
	n.values = n.values[:last]
}

// Match returns, once each, the values whose patterns match a topic string. It follows all patterns
// together, so no arrangement of wildcards makes it visit a node twice for one level.
func (t *Tree[V]) Match(s string) (values []V) {
	var reached, next []*node[V]
	seen := map[*node[V]]bool{}
	reach := func(n *node[V]) {
		for ; n != nil && !seen[n]; n = n.children[anyNumber] {
			seen[n], next = true, append(next, n)
		}
	}
	reach(&t.root)
	for level := range strings.SplitSeq(s, "/") {
		reached, next = next, reached[:0]
		clear(seen)
		for _, n := range reached {
			if n.repeats {
				reach(n)
			}
			reach(n.children[level])
			reach(n.children[anyOne])
		}
	}
	for _, n := range next {
		values = append(values, n.values...)
	}
	return values
}
