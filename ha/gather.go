package ha

import "time"

// Applications that wait for each confirm fall into two crowds: one whose entry is on its way, and one
// that came just too late for it. Each put then waits out two commits, and each entry is half full. So
// after a crowd's entry the next waits a moment for most of that crowd to come back.
const (
	// leastCrowd keeps a few applications, whose records may depend on each other, from ever waiting.
	leastCrowd = 8
	// longestGathering bounds the wait, as does twice the time that the crowd's own commit took.
	longestGathering = 2 * time.Millisecond
)

// A gathering holds the next entry back until it has goal records, or the timer fires.
type gathering struct {
	goal  int
	timer *time.Timer
}

// gather is called under mu when an entry of so many records has committed, and one other is waiting.
func (w *Writer) gather(crowd int, took time.Duration) {
	if crowd < leastCrowd {
		return
	}
	g, limit := &w.gathering, min(2*took, longestGathering)
	if g.goal = w.packs[0].records + crowd*3/4; g.timer != nil {
		g.timer.Reset(limit)
		return
	}
	g.timer = time.AfterFunc(limit, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		g.goal = 0
		w.send()
	})
}

func (g *gathering) stop() {
	if g.goal > 0 {
		g.goal = 0
		g.timer.Stop()
	}
}
