package qmgr

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

func singleInstance(t testing.TB, extentPages int) ha.Config {
	config := ha.Config{
		QueueManager: "QM1", Dir: filepath.Join(t.TempDir(), "log"),
		ExtentPages: extentPages, PrimaryExtents: 3, SecondaryExtents: 2,
	}
	if err := ha.Create(config); err != nil {
		t.Fatal(err)
	}
	return config
}

// run starts a queue manager on the real log, and returns it with the way to end it.
func run(t testing.TB, config ha.Config) (*QueueManager, func() error) {
	st := store.New()
	node, err := ha.Open(config, st)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = node.Close() })
	writer, err := node.Await(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	m, err := New(t.Context(), st, writer, Options{Name: config.QueueManager})
	if err != nil {
		t.Fatal(err)
	}
	return m, node.Close
}

func TestMessagesSurviveARestartOnTheRealLog(t *testing.T) {
	config, r := singleInstance(t, 64), &rig{T: t}
	var end func() error
	r.m, end = run(t, config)
	r.define("Q")
	r.define("BUSY")
	h, long := r.open(), strings.Repeat("long", 50_000)
	r.put(h, 0, "got", "backed out", long)
	r.get(h, 0, "got")
	r.get(h, mq.GetSyncpoint, "backed out")
	r.ok(h.c.Backout(t.Context()))
	r.put(h, mq.PutSyncpoint, "committed")
	r.ok(h.c.Commit(t.Context()))
	r.ok(h.Put(t.Context(), descriptor(mq.NotPersistent), 0, []byte("not persistent")))
	r.put(h, mq.PutSyncpoint, long+"uncommitted")
	// Enough passes through another queue to reuse the extents and force checkpoints.
	busy := r.openOn(r.connect(), "BUSY")
	for range 30 {
		r.put(busy, 0, long)
		r.get(busy, 0, long)
	}
	r.ok(end())

	r.m, _ = run(t, config)
	r.holds("backed out", long, "committed")
	if count := r.get(r.open(), 0, "backed out").Descriptor.BackoutCount; count != 1 {
		t.Fatalf("backout count %d", count)
	}
}

// Each operation is one persistent 2 KB message, put, delivered and acknowledged.
func BenchmarkPipeline(b *testing.B) {
	m, _ := run(b, singleInstance(b, 4096))
	ctx, cancel := context.WithCancel(b.Context())
	defer cancel()
	must := func(err error) {
		if err != nil && ctx.Err() == nil {
			panic(err)
		}
	}
	open := func() *Handle {
		c, err := m.Connect(Identity{})
		must(err)
		h, err := c.Open(queueNamed("SYSTEM.DEFAULT.LOCAL.QUEUE"), openAll)
		must(err)
		return h
	}
	producer, credit := open(), make(chan struct{}, 2000)
	k, err := open().Consume(ConsumeRequest{Window: 1000})
	must(err)
	go func() {
		for confirms, err := []Confirm(nil), error(nil); err == nil; {
			confirms, err = producer.c.Confirms(ctx, confirms[:0])
		}
	}()
	go func() {
		for body := make([]byte, 2048); ctx.Err() == nil; {
			select {
			case credit <- struct{}{}:
				must(producer.PutAsync(ctx, 0, descriptor(mq.Persistent), 0, body))
			case <-ctx.Done():
			}
		}
	}()
	b.ReportAllocs()
	var batch []Delivery
	var tags []uint64
	for b.Loop() {
		if len(tags) == len(batch) {
			must(k.Ack(tags...))
			batch, err = k.Next(ctx, batch[:0])
			must(err)
			tags = tags[:0]
		}
		tags = append(tags, batch[len(tags)].Tag)
		<-credit
	}
}

// The largest message is put and got, in and outside a unit, with a restart in between.
func BenchmarkLargestMessage(b *testing.B) {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	ctx, config := b.Context(), singleInstance(b, 8192)
	body := bytes.Repeat([]byte("0123456789abcdef"), mq.MaxMessageLength/16)
	m, end := run(b, config)
	longest := fmt.Sprint("MAXMSGL=", mq.MaxMessageLength)
	must(m.Define(ctx, with(catalog.New(catalog.QMgr, "QM1"), longest), true))
	must(m.Define(ctx, with(catalog.New(catalog.QLocal, "Q"), longest), true))
	open := func() *Handle {
		c, err := m.Connect(Identity{})
		must(err)
		h, err := c.Open(queueNamed("Q"), openAll)
		must(err)
		return h
	}
	timed := func(name string, call func() error) {
		start := time.Now()
		must(call())
		b.ReportMetric(time.Since(start).Seconds(), "s/"+name)
	}
	get := func(h *Handle, opts mq.GetOptions) error {
		msg, err := h.Get(ctx, GetRequest{Options: opts, MaxLength: len(body)})
		if err == nil && !bytes.Equal(msg.Body, body) {
			b.Fatal("the body has changed")
		}
		return cmp.Or(err, h.c.Commit(ctx))
	}
	for b.Loop() {
		h := open()
		timed("put", func() error { return h.Put(ctx, descriptor(mq.Persistent), 0, body) })
		timed("put-in-unit", func() error {
			return cmp.Or(h.Put(ctx, descriptor(mq.Persistent), mq.PutSyncpoint, body), h.c.Commit(ctx))
		})
		must(end())
		m, end = run(b, config)
		timed("get", func() error { return get(open(), 0) })
		timed("get-in-unit", func() error { return get(open(), mq.GetSyncpoint) })
	}
}

// It reports the longest that another call had to wait for the mutex.
func BenchmarkClearTwoMillion(b *testing.B) {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	ctx := b.Context()
	m, _ := run(b, singleInstance(b, 4096))
	must(m.Define(ctx, with(catalog.New(catalog.QLocal, "Q"), "MAXDEPTH=2000000"), true))
	for b.Loop() {
		b.StopTimer()
		c, err := m.Connect(Identity{})
		must(err)
		h, err := c.Open(queueNamed("Q"), mq.OpenOutput)
		must(err)
		for range 200 {
			for range 10_000 {
				must(h.Put(ctx, descriptor(mq.Persistent), mq.PutSyncpoint, nil))
			}
			must(c.Commit(ctx))
		}
		c.Close()
		b.StartTimer()
		cleared, longest := background(func() error { return m.Clear(ctx, "Q") }), time.Duration(0)
		for tick := time.Tick(time.Millisecond); len(cleared) == 0; <-tick {
			start := time.Now()
			m.Connections()
			longest = max(longest, time.Since(start))
		}
		must(<-cleared)
		b.ReportMetric(float64(longest.Milliseconds()), "ms-longest-wait")
	}
}
