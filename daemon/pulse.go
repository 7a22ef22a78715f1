package daemon

import (
	"context"
	"fmt"
	"sync"
	"time"
)

const (
	pulseInterval = 250 * time.Millisecond
	// stuckAfter is how long a write, or a turn of one of the instance's loops, may take before the
	// instance counts as stuck.
	stuckAfter = 10 * time.Second
)

// A pulse remembers the last look at whether the instance makes progress.
type pulse struct {
	mu      sync.Mutex
	taken   time.Time
	finding error
}

func (p *pulse) note(finding error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.taken, p.finding = time.Now(), finding
}

// alive says why the instance is stuck, if it is. It never waits for the instance.
func (p *pulse) alive() error {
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

// takePulse looks for progress until ctx ends, and tells systemd. The status passes through the locks
// of the store, the queue manager and the log, so a deadlock in any of them stops this loop.
func (i *instance) takePulse(ctx context.Context) {
	ticker := time.NewTicker(pulseInterval)
	defer ticker.Stop()
	for stuck := false; ; {
		status := i.status()
		var finding error
		if node := i.node.Load(); node != nil {
			finding = node.Stuck(stuckAfter)
		}
		i.pulse.note(finding)
		i.manager.report(status, finding)
		if finding != nil && !stuck {
			i.logger.Error("This instance makes no progress.", "cause", finding)
		}
		stuck = finding != nil
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}
