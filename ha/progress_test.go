package ha

import (
	"strings"
	"testing"
	"time"
)

func TestAStalledDiskIsNoProgressButWaitingForPeersIs(t *testing.T) {
	g := runningGroup(t)
	active, one, two := g.roles()
	release := g.stallInSeal(active)
	eventually(t, "the stall shows", func() bool {
		err := active.Stuck(100 * time.Millisecond)
		return err != nil && strings.Contains(err.Error(), "the disk has not answered")
	})
	release()
	one.stop()
	two.stop()
	alone := time.Now()
	eventually(t, "an instance without a majority makes progress", func() bool {
		return time.Since(alone) > time.Second && active.Stuck(500*time.Millisecond) == nil
	})
}
