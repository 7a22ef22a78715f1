package svrconn

import (
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/mq"
)

func TestQuiescingChannelLetsAUnitOfWorkEnd(t *testing.T) {
	for _, mode := range []StopMode{StopQuiesce, StopForce} {
		a := newRig(t).connect(client.Options{})
		put := func() error {
			_, err := a.q.Put(a.ctx, &client.Message{}, client.PutOptions{Syncpoint: true})
			return err
		}
		a.ok(put())
		if a.server().EndChannel("APP", "192.0.2.1", mode) != 0 || a.server().EndChannel("APP", "127.0.0.1", mode) != 1 {
			t.Fatal("the address does not choose the instance")
		}
		want := 0
		if mode == StopQuiesce {
			a.ok(put())
			a.ok(put())
			a.ok(a.Commit(a.ctx))
			want = 3
		}
		a.eventually("the instance has ended", func() bool { return len(a.server().Instances()) == 0 })
		a.fails(a.Commit(a.ctx), client.Reason(mq.ConnectionStopping))
		if status, _ := a.qm.QueueStatus("Q"); status.Depth != want {
			t.Errorf("%s leaves %d messages, not %d", mode, status.Depth, want)
		}
	}
}
