package qmgr

import (
	"strconv"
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

// Each operation is one publication. The time for a copy should not depend on the number of subscribers.
func BenchmarkFanOut(b *testing.B) {
	for _, subscribers := range []int{2500, 25000} {
		b.Run(strconv.Itoa(subscribers), func(b *testing.B) {
			m := benchmarkManager(b)
			var conn *Conn
			for i := range subscribers {
				if i%250 == 0 {
					conn = must[*Conn](b)(m.Connect(Identity{}))
				}
				must[*Handle](b)(conn.Subscribe(Subscription{Topic: "news"}))
			}
			h := must[*Handle](b)(conn.Open(Target{Type: mq.ObjectTopic, Topic: "news"}, mq.OpenOutput))
			b.ReportAllocs()
			for b.Loop() {
				if err := h.Put(b.Context(), descriptor(mq.NotPersistent), 0, nil); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*subscribers), "ns/copy")
		})
	}
}

func benchmarkManager(b *testing.B) *QueueManager {
	log := newFakeLog(newInstance(b), newInstance(b), 0, 512<<10)
	b.Cleanup(log.end)
	return must[*QueueManager](b)(New(b.Context(), log.active.store, log, Options{Name: "QM1"}))
}

func must[T any](b *testing.B) func(T, error) T {
	return func(v T, err error) T {
		if err != nil {
			b.Fatal(err)
		}
		return v
	}
}
