package cluster

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/troika-mq/troika/daemon/internal/cluster/workload"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
)

const (
	// reroutePause lets a burst of changes share one pass over the waiting messages.
	reroutePause = 200 * time.Millisecond
	// rerouteAgain is the interval between passes while nothing changes. They find newly committed messages.
	rerouteAgain = 2 * time.Second
)

// reroute moves the messages that wait for a retrying or stopped channel to other instances of their queues. It runs
// when a channel or the repository has changed, and at intervals.
func (c *Manager) reroute(ctx context.Context) {
	for {
		var wasted time.Duration
		for _, channel := range c.stuckChannels() {
			began := time.Now()
			moved, err := c.qm.Reroute(ctx, channel)
			if moved == 0 {
				wasted += time.Since(began)
			}
			if err != nil {
				c.warnUnlessEnding(ctx, "TRK9408W: Messages that wait for a cluster channel could not be re-routed.", err)
			}
			if c.memberHasLeft(channel) {
				c.opts.Channels.Dismiss(channel)
			} else if moved > 0 && channel != qmgr.UnresolvedChannel {
				c.opts.Logger.Info("TRK9409I: Messages that waited for a cluster channel have been re-routed.", "channel",
					channel, "messages", moved)
			}
		}
		// A deep queue of messages that cannot move takes at most a tenth of the time.
		if !pause(ctx, reroutePause+9*wasted) {
			return
		}
		select {
		case <-c.rerouteNeeded:
		case <-time.After(rerouteAgain + 90*wasted):
		case <-ctx.Done():
			return
		}
	}
}

// memberHasLeft reports whether a channel is retrying for a member that has left.
func (c *Manager) memberHasLeft(channel string) bool {
	c.lockAndRefresh()
	defer c.mu.Unlock()
	record := c.repository.Channel(channel)
	return c.channels[channel].failed && (record == nil || record.Withdrawn) && c.definedSender(channel) == nil
}

func (c *Manager) stuckChannels() []string {
	c.lockAndRefresh()
	defer c.mu.Unlock()
	stuck := slices.DeleteFunc(slices.Sorted(maps.Keys(c.channels)),
		func(channel string) bool { return c.health(channel) < workload.Retrying })
	return append(stuck, qmgr.UnresolvedChannel)
}
