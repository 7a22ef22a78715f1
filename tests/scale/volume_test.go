//go:build scale

package scale

import (
	"bytes"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

const defaultExtent = 16 * megabyte

// diskUse adds up the files below a directory, passing over any that vanish meanwhile.
func diskUse(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

// meanwhile repeats a step in the background until the returned function is called.
func meanwhile(step func()) (stop func()) {
	var running sync.WaitGroup
	stopped := make(chan struct{})
	running.Go(func() {
		for {
			select {
			case <-stopped:
				return
			default:
				step()
			}
		}
	})
	return func() {
		close(stopped)
		running.Wait()
	}
}

// BenchmarkOneOldMessage passes 5 GB through one queue, with a failover half way, while a message
// stays on another.
func BenchmarkOneOldMessage(b *testing.B) {
	g := rig.Start(b, rig.Options{})
	old, busy := open(b, g, "OLD", 1024), open(b, g, "BUSY", 32<<10)
	old.fill(1, client.PutOptions{})
	var peak int64
	stop := meanwhile(func() {
		for _, i := range g.Instances {
			peak = max(peak, diskUse(i.Paths.LogDir))
		}
		time.Sleep(20 * time.Millisecond)
	})
	const batch, batches = 128, 5 << 30 / (128 * 32 << 10)
	for n := range batches {
		if n == batches/2 {
			active := g.Active()
			active.Kill()
			active.Start()
			g.WaitQuorum(3)
		}
		busy.fill(batch, client.PutOptions{})
		busy.drain(batch)
	}
	stop()
	old.drain(1)
	b.ReportMetric(float64(peak)/defaultExtent, "peak-extents")
}

// BenchmarkLargestMessage moves 100 MB messages while small ones are put one at a time.
func BenchmarkLargestMessage(b *testing.B) {
	g := rig.Start(b, rig.Options{CreateFlags: []string{"-lp", "8", "-ls", "4"}})
	g.MQSC("ALTER QMGR MAXMSGL(104857600)\nALTER CHANNEL(" + rig.Channel + ") CHLTYPE(SVRCONN) MAXMSGL(104857600)")
	large, small := open(b, g, "LARGE", 100*megabyte), open(b, g, "SMALL", 1024)
	active := g.Active()
	elections := len(active.Status(b.Context()).Elections)
	var waits []float64
	stop := meanwhile(func() {
		start := time.Now()
		if _, err := small.Put(b.Context(), &client.Message{Body: small.body}, client.PutOptions{}); err != nil {
			b.Error(err)
		}
		waits = append(waits, milliseconds(time.Since(start)))
	})
	var puts, gets []float64
	for range 5 {
		puts = append(puts, 1000/large.fill(1, client.PutOptions{}))
		start := time.Now()
		m, err := large.Get(b.Context(), client.GetOptions{})
		must(b, err)
		gets = append(gets, milliseconds(time.Since(start)))
		if !bytes.Equal(m.Body, large.body) {
			b.Fatal("the body has changed")
		}
	}
	stop()
	slices.Sort(waits)
	b.ReportMetric(median(puts), "large-put-ms")
	b.ReportMetric(median(gets), "large-get-ms")
	b.ReportMetric(median(waits), "small-p50-ms")
	b.ReportMetric(waits[len(waits)*99/100], "small-p99-ms")
	b.ReportMetric(waits[len(waits)-1], "small-max-ms")
	b.ReportMetric(float64(len(g.Active().Status(b.Context()).Elections)-elections), "elections")
	b.ReportMetric(peakMemory(b, active), "active-peak-MB")
}
