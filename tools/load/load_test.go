package load

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// memoryQueue confirms each put a millisecond after it starts. It is its own Producer.
type memoryQueue struct {
	messages chan []byte
	// fault turns the body of the tenth put into what is queued for it.
	fault      func(body []byte) [][]byte
	refuse     error
	puts, acks atomic.Int64

	mu                           sync.Mutex
	unconfirmed, mostUnconfirmed int
}

func newMemoryQueue() *memoryQueue { return &memoryQueue{messages: make(chan []byte, 1<<16)} }

func (q *memoryQueue) Producer(context.Context) (Producer, error)      { return q, nil }
func (q *memoryQueue) Consumer(context.Context, int) (Consumer, error) { return q, nil }
func (q *memoryQueue) Ack(context.Context) error                       { q.acks.Add(1); return nil }
func (q *memoryQueue) Flush(context.Context) error                     { return nil }
func (q *memoryQueue) Close() error                                    { return nil }

func (q *memoryQueue) Next(ctx context.Context) ([]byte, error) {
	select {
	case body := <-q.messages:
		return body, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (q *memoryQueue) Put(ctx context.Context, body []byte) error {
	confirm, _ := q.PutAsync(ctx, body)
	return confirm(ctx)
}

func (q *memoryQueue) PutAsync(_ context.Context, body []byte) (Confirm, error) {
	q.track(1)
	due := time.Now().Add(time.Millisecond)
	return func(context.Context) error {
		time.Sleep(time.Until(due))
		q.track(-1)
		queued := [][]byte{body}
		if q.puts.Add(1) == 10 {
			if q.refuse != nil {
				return q.refuse
			}
			if q.fault != nil {
				queued = q.fault(body)
			}
		}
		for _, b := range queued {
			q.messages <- b
		}
		return nil
	}, nil
}

func (q *memoryQueue) track(change int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.unconfirmed += change
	q.mostUnconfirmed = max(q.mostUnconfirmed, q.unconfirmed)
}

func measure(t *testing.T, w Workload, q Queue) (Result, error) {
	t.Helper()
	run, err := NewRun(w)
	if err != nil {
		t.Fatal(err)
	}
	return run.Measure(t.Context(), q)
}

func eachWorkload(t *testing.T, test func(*testing.T, Workload)) {
	for _, w := range Workloads() {
		w.Messages = int64(4 * max(w.Producers*w.Window, 10))
		t.Run(w.Name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, w) }) })
	}
}

func TestRateAndLatencyOfAKnownQueue(t *testing.T) {
	eachWorkload(t, func(t *testing.T, w Workload) {
		q := newMemoryQueue()
		r, err := measure(t, w, q)
		if err != nil {
			t.Fatal(err)
		}
		inFlight := w.Producers * w.Window
		if r.Messages != w.Messages || int(r.Rate()+0.5) != 1000*inFlight ||
			r.Latency.P99.Round(20*time.Microsecond) != time.Millisecond {
			t.Errorf("%+v at %v/s, with %d in flight for 1 ms each", r, r.Rate(), inFlight)
		}
		if q.mostUnconfirmed != inFlight || len(q.messages) != 0 || q.acks.Load() != q.puts.Load() {
			t.Errorf("%d in flight, %d left, %d of %d acknowledged",
				q.mostUnconfirmed, len(q.messages), q.acks.Load(), q.puts.Load())
		}
	})
}

func TestDurationEndsThePuts(t *testing.T) {
	eachWorkload(t, func(t *testing.T, w Workload) {
		w.Messages, w.Duration = 0, 5500*time.Microsecond
		if r, err := measure(t, w, newMemoryQueue()); err != nil || r.Elapsed != 6*time.Millisecond {
			t.Errorf("%+v, %v", r, err)
		}
	})
}

func TestCountCheckFailsTheRun(t *testing.T) {
	for want, fault := range map[string]func([]byte) [][]byte{
		"never came":   func([]byte) [][]byte { return nil },
		"came twice":   func(b []byte) [][]byte { return [][]byte{b, b} },
		"came damaged": func(b []byte) [][]byte { return [][]byte{b[:100]} },
	} {
		eachWorkload(t, func(t *testing.T, w Workload) {
			q := newMemoryQueue()
			q.fault = fault
			if _, err := measure(t, w, q); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		})
	}
}

func TestRefusedPutFailsTheRun(t *testing.T) {
	eachWorkload(t, func(t *testing.T, w Workload) {
		q := newMemoryQueue()
		q.refuse = errors.New("full")
		if _, err := measure(t, w, q); !errors.Is(err, q.refuse) {
			t.Errorf("got %v", err)
		}
	})
}

func TestForeignMessageIsNotAcknowledged(t *testing.T) {
	eachWorkload(t, func(t *testing.T, w Workload) {
		q := newMemoryQueue()
		q.messages <- []byte("an order for twelve chairs")
		if _, err := measure(t, w, q); !errors.Is(err, ErrForeignMessage) || q.acks.Load() != 0 {
			t.Errorf("got %v after %d acknowledgements", err, q.acks.Load())
		}
	})
}

func TestValidateNamesTheSetting(t *testing.T) {
	for want, spoil := range map[string]func(*Workload){
		"producers is 0":            func(w *Workload) { w.Producers = 0 },
		"consumers is -1":           func(w *Workload) { w.Consumers = -1 },
		"size is 15":                func(w *Workload) { w.Size = 15 },
		"window is 10001":           func(w *Workload) { w.Window = 10001 },
		"producers x window x size": func(w *Workload) { w.Window, w.Size = 1000, MaxSize },
		"duration is 0s":            func(w *Workload) { w.Duration = 0 },
	} {
		w := Workloads()[0]
		w.Duration = time.Second
		spoil(&w)
		if _, err := NewRun(w); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPercentiles(t *testing.T) {
	var h histogram
	if got := h.latency(); got != (Latency{}) {
		t.Errorf("no samples: %+v", got)
	}
	for i := 1; i <= 1000; i++ {
		h.add(time.Duration(i) * time.Millisecond)
	}
	for q, want := range map[float64]time.Duration{0.5: 500 * time.Millisecond, 0.99: 990 * time.Millisecond,
		1: time.Second} {
		if got := h.quantile(q); got < want || got > want+want/100 {
			t.Errorf("quantile %v is %v, want %v", q, got, want)
		}
	}
}

// outage is a failover after which puts hang for a second, and only later ones succeed.
func outage(q *memoryQueue) Failover {
	var back time.Time
	return Failover{
		Leader:  q,
		Fault:   func() error { back = time.Now().Add(time.Second); return nil },
		Recover: func(context.Context) (Queue, error) { return q, nil },
		Survivors: []func(context.Context, []byte) error{func(ctx context.Context, body []byte) error {
			if time.Now().Before(back) {
				<-ctx.Done()
				return ctx.Err()
			}
			return q.Put(ctx, body)
		}},
	}
}

func TestGapIgnoresHungAttempts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if gap, err := Gap(t.Context(), outage(newMemoryQueue())); err != nil || gap != time.Second+time.Millisecond {
			t.Errorf("%v, %v", gap, err)
		}
	})
}

func TestGapFailsIfTheFaultLosesAMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newMemoryQueue()
		f := outage(q)
		f.Recover = func(context.Context) (Queue, error) { <-q.messages; return q, nil }
		if _, err := Gap(t.Context(), f); err == nil ||
			!strings.Contains(err.Error(), "1 of 202 confirmed messages never came") {
			t.Errorf("got %v", err)
		}
	})
}
