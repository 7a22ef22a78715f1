package budget

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

const (
	// A client has stalled when it has moved less than leastProgress bytes in so many seconds. The shorter time
	// applies while the part is overdrawn by its own size again.
	patience, shortPatience = 10, 2
	leastProgress           = 64 << 10
)

// stall is what the watch knows of an account. Only its goroutine changes it.
type stall struct {
	progress Progress
	abort    func(error)
	moved    uint64 // when the client last made progress
	seconds  int    // since then
}

// startWatch watches for stalled clients for as long as the pool is used up.
func (p *pool) startWatch() {
	if p.watching.Load() || !p.watching.CompareAndSwap(false, true) {
		return
	}
	go func() {
		for first := true; ; first = false {
			p.closeStalled(first)
			time.Sleep(time.Second)
			if !p.hasRoom() {
				continue
			}
			p.watching.Store(false)
			// Whoever has used it up just now has left the watch to this goroutine.
			if p.hasRoom() || !p.watching.CompareAndSwap(false, true) {
				return
			}
		}
	}()
}

type holding struct {
	*Account
	bytes int64
}

// closeStalled closes stalled connections, those that hold most first, until a quarter of the pool will be free.
func (p *pool) closeStalled(first bool) {
	stalled := p.observe(first)
	used := p.used.Load()
	if p.waiting.Load() == 0 && used <= p.limit {
		return
	}
	limit := patience
	if used > 2*p.limit {
		limit = shortPatience
	}
	slices.SortFunc(stalled, func(a, b holding) int { return cmp.Compare(b.bytes, a.bytes) })
	for _, h := range stalled {
		if h.seconds >= limit && used > p.limit/4*3 {
			used -= p.counted(h.bytes)
			h.abort(fmt.Errorf("the client has stalled for %d s with %d bytes of messages on their way, "+
				"and other connections need that memory", h.seconds, h.bytes))
		}
	}
}

// observe returns the accounts whose clients have made no progress.
func (p *pool) observe(first bool) (stalled []holding) {
	p.mu.Lock()
	accounts := slices.Collect(maps.Keys(p.watched))
	p.mu.Unlock()
	for _, a := range accounts {
		held := a.held.Load()
		if moved, awaitsClient := a.progress(); first || held <= 0 || !awaitsClient || moved-a.moved >= leastProgress {
			a.moved, a.seconds = moved, 0
			continue
		}
		a.seconds++
		stalled = append(stalled, holding{a, held})
	}
	return stalled
}
