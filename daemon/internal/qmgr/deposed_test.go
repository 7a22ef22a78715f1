package qmgr

import (
	"testing"

	"github.com/troika-mq/troika/internal/mq"
)

func TestDeposedActiveGivesNoStaleAnswer(t *testing.T) {
	r := newRig(t)
	h := r.open()
	r.put(h, 0, "got elsewhere since")
	r.log.with(func() { r.log.deposed = true })
	for _, opts := range []mq.GetOptions{mq.GetBrowseFirst, mq.GetSyncpoint, mq.GetNoSyncpoint} {
		_, err := r.tryGet(h, opts)
		r.fails(err, mq.ConnectionBroken)
	}
	r.fails(h.Await(r.Context(), GetRequest{}), mq.ConnectionBroken)
}
