package qmgr

import (
	"testing"

	"github.com/troika-mq/troika/internal/mq"
)

// Each operation is one put and one get of 2 KB. Compare its allocations before and after a change to those paths.
func BenchmarkPutAndGet(b *testing.B) {
	for _, c := range []struct {
		name        string
		persistence int32
		put         mq.PutOptions
		get         mq.GetOptions
	}{
		{"persistent", mq.Persistent, 0, 0},
		{"nonpersistent", mq.NotPersistent, 0, 0},
		{"syncpoint", mq.Persistent, mq.PutSyncpoint, mq.GetSyncpoint},
	} {
		b.Run(c.name, func(b *testing.B) {
			must := func(err error) {
				if err != nil {
					b.Fatal(err)
				}
			}
			ctx, log := b.Context(), newFakeLog(newInstance(b), newInstance(b), 0, testMaxRecord)
			defer log.end()
			m, err := New(ctx, log.active.store, log, Options{Name: "QM1"})
			must(err)
			conn, err := m.Connect(Identity{})
			must(err)
			h, err := conn.Open(queueNamed("SYSTEM.DEFAULT.LOCAL.QUEUE"), openAll)
			must(err)
			md, body := descriptor(c.persistence), make([]byte, 2048)
			b.ReportAllocs()
			for b.Loop() {
				must(h.Put(ctx, md, c.put, body))
				if c.put != 0 {
					must(conn.Commit(ctx))
				}
				must(errorOf(h.Get(ctx, GetRequest{Options: c.get, MaxLength: len(body)})))
				if c.get != 0 {
					must(conn.Commit(ctx))
				}
			}
		})
	}
}
