package ha

import (
	"context"
	"time"

	"github.com/troika-mq/troika/ha/internal/peer"
	"github.com/troika-mq/troika/ha/internal/storage"
)

// discardDamaged deletes the logs that this instance gave up as damaged, once two instances hold
// all that the group has. It is no job for the supervisor, since deleting a large log takes long.
func (n *Node) discardDamaged(ctx context.Context) {
	if n.single() {
		return
	}
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for !hasTwin(n.report(), n.fellows()) {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
	switch gone, err := storage.DiscardAside(n.config.storageOptions(), damagedLabel); {
	case err != nil:
		n.config.Logger.Warn("This instance is in sync, but cannot delete its old log.", "directories", gone, "error", err)
	case len(gone) > 0:
		n.config.Logger.Info("This instance is repaired and in sync, and has deleted its old log.", "directories", gone)
	}
}

// hasTwin reports that this instance is in sync with the active one, or is active and has a replica
// in sync.
func hasTwin(self peer.Report, fellows map[string]peer.Peer) bool {
	if !self.Active {
		active, _ := activeAmong(fellows)
		return active.Replicas[self.ID].InSync
	}
	for _, replica := range self.Replicas {
		if replica.InSync {
			return true
		}
	}
	return false
}
