package qmgr

import (
	"testing"

	"github.com/troika-mq/troika/internal/mq"
)

// The copy is only in memory, but its reader goes by the descriptor, and counts on a backout to return it.
func TestSyncpointIfPersistentCoversAPersistentCopyOnATemporaryQueue(t *testing.T) {
	r := newRig(t)
	c := r.connect()
	h := r.subscribe(c, Subscription{Topic: "news"})
	r.put(r.openTopic("news"), 0, "paid")
	r.get(h, mq.GetSyncpointIfPersistent|mq.GetNoProperties, "paid")
	r.ok(c.Backout(t.Context()))
	r.get(h, mq.GetNoProperties, "paid")
}
