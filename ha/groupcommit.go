package ha

import "time"

// Group commit. Producers that wait for each confirm split into two batches: one is being committed, and the
// other just missed it. Each put then waits for two commits, and each entry is half full. So after a large entry
// commits, the next waits briefly for most of those producers to put again.
const (
	// groupCommitMinRecords is the fewest records in an entry after which the next waits. A few producers, whose
	// records may depend on each other, therefore never wait.
	groupCommitMinRecords = 8
	// groupCommitMaxWait bounds the wait, as does twice the time that the previous commit took.
	groupCommitMaxWait = 2 * time.Millisecond
)

// A groupCommit holds the next entry back until it has goal records, or the timer fires.
type groupCommit struct {
	goal  int
	timer *time.Timer
}

// awaitProducers is called under mu when an entry of so many records has committed, and one other is waiting.
func (w *Writer) awaitProducers(producers int, took time.Duration) {
	if producers < groupCommitMinRecords {
		return
	}
	g, limit := &w.groupCommit, min(2*took, groupCommitMaxWait)
	g.goal = w.packs[0].records + producers*3/4
	if g.timer != nil {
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

func (g *groupCommit) stop() {
	if g.goal > 0 {
		g.goal = 0
		g.timer.Stop()
	}
}
