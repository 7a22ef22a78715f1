package extent

import (
	"sort"
	"sync"
)

const (
	// recentBytes bounds the memory that the latest entries may hold.
	recentBytes = 16 << 20
	// recentOverhead is charged for each entry, so that tiny ones are bounded too.
	recentOverhead = 256
)

// recent holds the data of the latest entries in the order of their places. Replication and
// consumers that keep up are served from it and never wait for the disk.
type recent struct {
	mu    sync.RWMutex
	items []recentItem
	bytes int
}

type recentItem struct {
	at   Place
	data []byte
}

func (r *recent) add(batch Place, entries []Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for e, at := range places(batch, entries) {
		r.items = append(r.items, recentItem{at, e.Data})
		r.bytes += cap(e.Data) + recentOverhead
	}
	for r.bytes > recentBytes {
		r.bytes -= cap(r.items[0].data) + recentOverhead
		r.items[0] = recentItem{}
		r.items = r.items[1:]
	}
}

func (r *recent) find(at Place, length int) []byte {
	if length == 0 {
		return []byte{}
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	after := sort.Search(len(r.items), func(i int) bool {
		p := r.items[i].at
		return p.Extent > at.Extent || p.Extent == at.Extent && p.Offset > at.Offset
	})
	if after == 0 {
		return nil
	}
	item := r.items[after-1]
	start := int(at.Offset) - int(item.at.Offset)
	if item.at.Extent != at.Extent || start+length > len(item.data) {
		return nil
	}
	return item.data[start : start+length : start+length]
}

func (r *recent) clear() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.items, r.bytes = nil, 0
}
