//go:build scale

package scale

import (
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tools/load"
)

const (
	rounds     = 5
	sampleTime = time.Second
)

// trials each take one sample of the metric that they are named after.
type trials map[string]func() float64

// interleave runs every trial once a round in shuffled order, and reports and returns the medians.
func (t trials) interleave(b *testing.B) map[string]float64 {
	names, random := slices.Sorted(maps.Keys(t)), rand.New(rand.NewPCG(1, 1))
	samples, medians := map[string][]float64{}, map[string]float64{}
	for range rounds {
		for _, n := range random.Perm(len(names)) {
			samples[names[n]] = append(samples[names[n]], t[names[n]]())
		}
	}
	for _, name := range names {
		medians[name] = median(samples[name])
		b.ReportMetric(medians[name], name)
	}
	return medians
}

// loadQueue defines a queue for the standard workloads.
func loadQueue(b *testing.B, g *rig.Group, name string, persistence client.Persistence) load.Troika {
	q := load.Troika{QueueManager: g.Name, Options: clientOptions(g), Queue: name, Persistence: persistence}
	must(b, q.Define(b.Context()))
	return q
}

// measure runs a workload, which fails unless each message came once. Any goroutine may call it.
func measure(b *testing.B, q load.Troika, w load.Workload, duration time.Duration) (result load.Result) {
	w.Duration = duration
	run, err := load.NewRun(w)
	if err == nil {
		result, err = run.Measure(b.Context(), q)
	}
	if err != nil {
		b.Error(err)
	}
	return result
}

func (t trials) addWorkloads(b *testing.B, prefix string, q load.Troika) {
	for _, w := range load.Workloads() {
		t[prefix+"-"+w.Name+"/s"] = func() float64 { return measure(b, q, w, sampleTime).Rate() }
	}
}

// BenchmarkNonPersistent runs the standard workloads on one group with both kinds of message.
func BenchmarkNonPersistent(b *testing.B) {
	g, trials := rig.Start(b, rig.Options{}), trials{}
	trials.addWorkloads(b, "persistent", loadQueue(b, g, "KEPT", client.Persistent))
	trials.addWorkloads(b, "non-persistent", loadQueue(b, g, "FLEETING", client.NotPersistent))
	trials.interleave(b)
}

// BenchmarkLogFilePages runs the standard workloads on groups with extents of 4, 16 and 64 MB.
func BenchmarkLogFilePages(b *testing.B) {
	trials := trials{}
	for _, pages := range []string{"1024", "4096", "16384"} {
		g := rig.Start(b, rig.Options{CreateFlags: []string{"-lf", pages}})
		q := loadQueue(b, g, "LOAD", client.Persistent)
		// Until the log has filled once, each extent is written twice: first with zeros.
		warm := open(b, g, "WARM", 64<<10)
		for range 64 {
			warm.fill(128, client.PutOptions{})
			warm.drain(128)
		}
		trials.addWorkloads(b, "lf"+pages, q)
	}
	trials.interleave(b)
}

// BenchmarkSoak runs the concurrent and the pipelined workload together for ten minutes, and fails if
// the group holds an election.
func BenchmarkSoak(b *testing.B) {
	g := rig.Start(b, rig.Options{})
	active := g.Settled()[0]
	elections := len(active.Status(b.Context()).Elections)
	var running sync.WaitGroup
	workloads := load.Workloads()[1:]
	results := make([]load.Result, len(workloads))
	for n, w := range workloads {
		q := loadQueue(b, g, w.Name, client.Persistent)
		running.Go(func() { results[n] = measure(b, q, w, 10*time.Minute) })
	}
	running.Wait()
	for n, w := range workloads {
		b.ReportMetric(results[n].Rate(), w.Name+"/s")
		b.ReportMetric(milliseconds(results[n].Latency.P99), w.Name+"-p99-ms")
		b.ReportMetric(milliseconds(results[n].Latency.Max), w.Name+"-max-ms")
	}
	b.ReportMetric(peakMemory(b, g.Instances...), "peak-MB")
	if after := g.Settled()[0]; after != active || len(after.Status(b.Context()).Elections) != elections {
		b.Errorf("there were elections: %+v", after.Status(b.Context()).Elections)
	}
}
