// Package fifo has a first-in, first-out queue that reuses its memory.
package fifo

// A Queue holds items in the order in which they were pushed. The zero Queue is empty.
type Queue[T any] struct {
	items []T
	head  int
}

// Len returns the number of items.
func (f *Queue[T]) Len() int { return len(f.items) - f.head }

// Items returns the items, oldest first. The slice is valid until the next Push or Pop.
func (f *Queue[T]) Items() []T { return f.items[f.head:] }

// Push adds an item at the end.
func (f *Queue[T]) Push(item T) {
	if len(f.items) == cap(f.items) && f.head > len(f.items)/2 {
		n := copy(f.items, f.items[f.head:])
		clear(f.items[n:])
		f.items, f.head = f.items[:n], 0
	}
	f.items = append(f.items, item)
}

// Pop removes and returns the oldest item.
func (f *Queue[T]) Pop() (item T) {
	item, f.items[f.head] = f.items[f.head], item
	f.head++
	if f.head == len(f.items) {
		f.items, f.head = f.items[:0], 0
	}
	return item
}

// Shrink frees the memory of a queue that has been far longer than it is.
func (f *Queue[T]) Shrink() {
	const small = 256
	if cap(f.items) > small && cap(f.items) > 8*f.Len() {
		f.items, f.head = append([]T(nil), f.Items()...), 0
	}
}
