package ha

import (
	"fmt"
	"time"
)

// Stuck says why the instance makes no progress, if a write or a turn of its supervisor has taken
// longer than limit. Waiting for peers is progress, and so is reading the log.
func (n *Node) Stuck(limit time.Duration) error {
	m := n.running()
	// Shared storage may stall for as long as its server restarts, and has a limit of its own.
	if fence := n.config.fence; m == nil || fence != nil && fence.Silence() > limit/2 {
		return nil
	}
	if busy := m.storage.Log().Busy(); busy > limit {
		return fmt.Errorf("the disk has not answered for %v", busy.Round(time.Second))
	}
	if turned := m.turned.Load(); turned != nil && time.Since(*turned) > limit {
		return fmt.Errorf("the log's supervisor has stood still for %v", time.Since(*turned).Round(time.Second))
	}
	return nil
}
