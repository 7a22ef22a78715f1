package daemon

import (
	"context"
	"fmt"
	"sync"
	"time"
)

const (
	livenessInterval = 250 * time.Millisecond
	// stuckAfter is how long a write, or a turn of one of the instance's loops, may take before the
	// instance counts as stuck.
	stuckAfter = 10 * time.Second
)

// A liveness holds the result of the last check that the instance makes progress.
type liveness struct {
	mu      sync.Mutex
	taken   time.Time
	finding error
}

func (p *liveness) note(finding error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.taken, p.finding = time.Now(), finding
}

// alive says why the instance is stuck, if it is. It never waits for the instance.
func (p *liveness) alive() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if since := time.Since(p.taken); !p.taken.IsZero() && since > stuckAfter {
		return fmt.Errorf("stuck: its state has been locked for %v", since.Round(time.Second))
	}
	if p.finding != nil {
		return fmt.Errorf("stuck: %w", p.finding)
	}
	return nil
}

// checkLiveness checks for progress until ctx ends, and tells systemd. The status passes through the locks of the
// store, the queue manager and the log, so a deadlock in any of them stops this loop.
func (i *instance) checkLiveness(ctx context.Context) {
	stuck := false
	repeat(ctx, livenessInterval, func() {
		status := i.status()
		var finding error
		if node := i.node.Load(); node != nil {
			finding = node.Stuck(stuckAfter)
		}
		i.liveness.note(finding)
		i.notifier.report(status, finding)
		if finding != nil && !stuck {
			i.logger.Error("This instance makes no progress.", "cause", finding)
		}
		stuck = finding != nil
	})
}
