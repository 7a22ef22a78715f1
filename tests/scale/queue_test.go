//go:build scale

// Package scale measures real instances with deep queues, long runs, large messages, many
// applications and other workloads than those of the comparison.
package scale

import (
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

const (
	megabyte = 1 << 20
	window   = 1000
)

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func randomBody(size int) []byte {
	body := make([]byte, size)
	_, _ = rand.Read(body) // never fails
	return body
}

func clientOptions(g *rig.Group) client.Options {
	return client.Options{ConnName: g.ConnName(), Channel: rig.Channel, WaitForActive: true}
}

func connect(b *testing.B, g *rig.Group) *client.Conn {
	conn, err := client.Connect(b.Context(), g.Name, clientOptions(g))
	must(b, err)
	b.Cleanup(func() { _ = conn.Close() })
	return conn
}

// A queue is an open queue whose messages carry their numbers as correlation ids.
type queue struct {
	b    *testing.B
	conn *client.Conn
	*client.Queue
	body []byte
	// The messages from oldest up to but not including next have been put and not consumed.
	oldest, next uint64
}

func open(b *testing.B, g *rig.Group, name string, size int) *queue {
	g.MQSC(fmt.Sprintf("DEFINE QLOCAL(%s) DEFPSIST(YES) MAXDEPTH(999999999) MAXMSGL(104857600) REPLACE", name))
	conn := connect(b, g)
	q, err := conn.Open(b.Context(), name, client.OpenOptions{Input: true, Output: true})
	must(b, err)
	return &queue{b: b, conn: conn, Queue: q, body: randomBody(size), oldest: 1, next: 1}
}

func correlation(number uint64) (id client.ID) {
	binary.BigEndian.PutUint64(id[:], number)
	return id
}

// fill pipelines so many puts, and returns their rate.
func (q *queue) fill(count int, options client.PutOptions) float64 {
	start := time.Now()
	var confirms []*client.Confirm
	for sent := 0; sent < count || len(confirms) > 0; {
		if sent < count && len(confirms) < window {
			confirm, err := q.PutAsync(q.b.Context(), &client.Message{Body: q.body, CorrelID: correlation(q.next)}, options)
			must(q.b, err)
			confirms, sent, q.next = append(confirms, confirm), sent+1, q.next+1
			continue
		}
		_, err := confirms[0].Wait(q.b.Context())
		must(q.b, err)
		confirms = confirms[1:]
	}
	return float64(count) / time.Since(start).Seconds()
}

// drain consumes so many messages, which must be the oldest in order, and returns their rate.
func (q *queue) drain(count int) float64 {
	start := time.Now()
	consumer, err := q.Consume(q.b.Context(), client.ConsumeOptions{Prefetch: min(count, window)})
	must(q.b, err)
	for range count {
		delivery, err := consumer.Next(q.b.Context())
		must(q.b, err)
		if delivery.CorrelID != correlation(q.oldest) {
			q.b.Fatalf("message %v came in place of %d", delivery.CorrelID, q.oldest)
		}
		q.oldest++
		must(q.b, delivery.Ack())
	}
	must(q.b, consumer.Close(q.b.Context()))
	return float64(count) / time.Since(start).Seconds()
}

// peakMemory returns the most that any of the instances has had resident, in megabytes.
func peakMemory(b *testing.B, instances ...*rig.Instance) (peak float64) {
	for _, i := range instances {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", i.PID()))
		must(b, err)
		_, line, _ := strings.Cut(string(status), "VmHWM:")
		var kilobytes float64
		_, err = fmt.Sscan(line, &kilobytes)
		must(b, err)
		peak = max(peak, kilobytes/1024)
	}
	return peak
}

func median(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[len(samples)/2] }

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
