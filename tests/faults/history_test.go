//go:build faults

package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

const (
	historyQueue = "HISTORY"
	// callers work on that queue at once. They keep it shallow, since the cost of a check grows
	// exponentially with its depth.
	callers  = 3
	maxDepth = 4
)

// A call is a put or a get outside any unit of work. Values start at 1, and a get of 0 found the
// queue empty.
type call struct {
	put   bool
	value int64
}

var fifo = porcupine.Model{
	Init: func() any { return []int64(nil) },
	Step: func(state, input, _ any) (bool, any) {
		queue, c := state.([]int64), input.(call)
		switch {
		case c.put:
			return true, append(slices.Clip(queue), c.value)
		case len(queue) == 0:
			return c.value == 0, queue
		}
		return c.value == queue[0], queue[1:]
	},
	Equal:             func(a, b any) bool { return slices.Equal(a.([]int64), b.([]int64)) },
	DescribeOperation: func(input, _ any) string { return fmt.Sprintf("%+v", input) },
}

// A history is the calls made since the queue was last seen empty.
type history struct {
	lab     *lab
	start   time.Time
	values  atomic.Int64
	callers []*caller
	// depth is roughly that of the queue.
	depth atomic.Int64

	mu         sync.Mutex
	operations []porcupine.Operation
	// checked counts the calls of all histories.
	checked int
}

type caller struct {
	id      int
	history *history
	queue   *client.Queue
	// breaks counts the events of its connection.
	breaks atomic.Int64
	// The queue also looks empty while its message is locked by a get that a failover then undoes. So
	// such an answer counts only once a later call on the same link is confirmed.
	empties     []porcupine.Operation
	emptiesLink int64
}

func (l *lab) startHistory(seed uint64) *history {
	l.group.MQSC("DEFINE QLOCAL(" + historyQueue + ")\n")
	h := &history{lab: l, start: time.Now()}
	for id := range callers {
		c, random := &caller{id: id, history: h}, rand.New(rand.NewPCG(seed, 2<<32+uint64(id)))
		conn := l.traffic.Connect(func(client.Event) { c.breaks.Add(1) })
		var err error
		c.queue, err = conn.Open(l.t.Context(), historyQueue, client.OpenOptions{Input: true, Output: true})
		l.must(err)
		h.callers = append(h.callers, c)
		l.traffic.Go(fmt.Sprint("caller ", id), conn, func(ctx context.Context) (bool, error) {
			// All wake on the same tick, so that their calls overlap.
			const tick = 20 * time.Millisecond
			time.Sleep(tick - time.Since(h.start)%tick)
			_, err := c.call(ctx, random.IntN(5) < 3 && h.depth.Load() < maxDepth)
			return err == nil, l.traffic.Unexpected(ignoreEmpty(err))
		})
	}
	return h
}

func ignoreEmpty(err error) error {
	if errors.Is(err, client.ErrNoMessage) {
		return nil
	}
	return err
}

// call makes one call and records it.
func (c *caller) call(ctx context.Context, put bool) (made call, err error) {
	h, link := c.history, c.breaks.Load()
	op := porcupine.Operation{ClientId: c.id, Call: int64(time.Since(h.start))}
	if made.put = put; put {
		made.value = h.values.Add(1)
		_, err = c.queue.Put(ctx,
			&client.Message{Body: strconv.AppendInt(nil, made.value, 10), Persistence: client.Persistent}, client.PutOptions{})
	} else {
		var m *client.Message
		if m, err = c.queue.Get(ctx, client.GetOptions{}); err == nil {
			made.value, err = strconv.ParseInt(string(m.Body), 10, 64)
		}
	}
	op.Return = int64(time.Since(h.start))
	op.Input = made
	if c.breaks.Load() != c.emptiesLink {
		c.empties, c.emptiesLink = nil, link
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case errors.Is(err, client.ErrNoMessage):
		c.empties = append(c.empties, op)
		h.depth.Store(0)
	case err == nil:
		h.operations, c.empties = append(append(h.operations, c.empties...), op), nil
		if put {
			h.depth.Add(1)
		} else {
			h.depth.Add(-1)
		}
	}
	return made, err
}

// check empties the queue and checks the history, which then starts afresh.
func (h *history) check() {
	l, operations := h.lab, []porcupine.Operation(nil)
	l.traffic.Paused(func() {
		ctx, cancel := context.WithTimeout(l.t.Context(), rig.Patience)
		defer cancel()
		// When a last put comes back, all before it has come out or is lost.
		for c, last := h.callers[0], int64(0); ; {
			made, err := c.call(ctx, last == 0)
			l.must(errors.Join(l.traffic.Unexpected(ignoreEmpty(err)), ctx.Err()))
			if errors.Is(err, client.ErrNoMessage) {
				last = 0
			} else if err == nil && made.put {
				last = made.value
			} else if err == nil && made.value == last {
				break
			}
		}
		for _, c := range h.callers {
			c.empties = nil
		}
		operations, h.operations = h.operations, nil
	})
	h.checked += len(operations)
	if result, info := porcupine.CheckOperationsVerbose(fifo, operations, rig.Patience); result != porcupine.Ok {
		path := filepath.Join(l.logs, "history.html")
		l.must(porcupine.VisualizePath(fifo, info, path))
		l.t.Fatalf("the linearizability of a history of %d calls is %s: see %s", len(operations), result, path)
	}
}

func TestModelTellsAQueueFromABrokenOne(t *testing.T) {
	put := func(value int64) call { return call{put: true, value: value} }
	get := func(value int64) call { return call{value: value} }
	for name, test := range map[string]struct {
		calls []call
		legal bool
	}{
		"in order":  {[]call{put(1), put(2), get(1), get(2), get(0)}, true},
		"reordered": {[]call{put(1), put(2), get(2)}, false},
		"lost":      {[]call{put(1), get(0)}, false},
		"repeated":  {[]call{put(1), get(1), get(1)}, false},
	} {
		var operations []porcupine.Operation
		for n, c := range test.calls {
			operations = append(operations, porcupine.Operation{Input: c, Call: int64(2 * n), Return: int64(2*n + 1)})
		}
		if got := porcupine.CheckOperations(fifo, operations); got != test.legal {
			t.Errorf("%s: linearizable is %v", name, got)
		}
	}
}
