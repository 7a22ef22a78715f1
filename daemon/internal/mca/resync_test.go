package mca

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/catalog"
)

func batchOf(id uint64, sequence, count uint32) store.Batch {
	return store.Batch{ID: id, Sequence: sequence, Count: count}
}

func TestResync(t *testing.T) {
	last, doubted, part := batchOf(1, 10, 3), batchOf(2, 15, 5), batchOf(2, 12, 2)
	settled, doubting := store.Channel{Last: last}, store.Channel{Last: last, Doubted: doubted, Receiver: "B"}
	restored := doubting
	restored.Flags = store.ChannelRestored
	for name, c := range map[string]struct {
		resyncState
		want    resyncPlan
		refusal string
	}{
		"a first meeting": {resyncState{position: batchOf(7, 0, 0)}, resyncPlan{last: batchOf(7, 0, 0)}, ""},
		"agreement":       {resyncState{settled, "B", last, false}, resyncPlan{last: last}, ""},
		"the batch arrived": {resyncState{doubting, "B", doubted, false},
			resyncPlan{settle: true, done: doubted, last: doubted}, ""},
		"a part arrived": {resyncState{doubting, "B", part, false},
			resyncPlan{settle: true, done: part, last: part}, ""},
		"nothing arrived":            {resyncState{doubting, "B", last, false}, resyncPlan{settle: true, last: last}, ""},
		"more arrived than was sent": {resyncState{doubting, "B", batchOf(2, 16, 6), false}, resyncPlan{}, "AMQ9507E"},
		"another queue manager":      {resyncState{doubting, "C", last, false}, resyncPlan{}, "AMQ9507E"},
		"a receiver without history": {resyncState{doubting, "B", batchOf(9, 10, 3), true}, resyncPlan{}, "AMQ9507E"},
		"a restored sender":          {resyncState{settled, "B", doubted, true}, resyncPlan{}, "AMQ9526E"},
		"a new receiver":             {resyncState{settled, "B", batchOf(9, 0, 0), false}, resyncPlan{}, "AMQ9526E"},
		"a new member of a cluster": {resyncState{settled, "B", batchOf(9, 0, 0), true},
			resyncPlan{renumber: true, last: batchOf(9, 10, 0)}, ""},
		"a member restored to a start": {resyncState{store.Channel{Flags: store.ChannelRestored}, "B", last, true},
			resyncPlan{}, "TRK9410W"},
		"a restored sender in step": {resyncState{store.Channel{Last: last, Flags: store.ChannelRestored}, "B", last,
			true}, resyncPlan{}, "TRK9410W"},
		"a restored sender in doubt": {resyncState{restored, "B", last, true}, resyncPlan{settle: true}, "TRK9410W"},
		"a reset sender": {resyncState{store.Channel{Last: last, Flags: store.ChannelReset}, "B", doubted,
			false}, resyncPlan{renumber: true, last: batchOf(2, 10, 5)}, ""},
		"a receiver reset while doubt": {resyncState{doubting, "B", batchOf(1, 99, 3), false},
			resyncPlan{settle: true}, "AMQ9526E"},
	} {
		got, err := resync(c.resyncState)
		if err != nil {
			got.last = store.Batch{}
		}
		if got != c.want || (err == nil) != (c.refusal == "") || err != nil && !strings.HasPrefix(err.Error(), c.refusal) {
			t.Errorf("%s: got %+v and %v, want %+v and %q", name, got, err, c.want, c.refusal)
		}
	}
}

// Both ends lose all but their logs at random steps, and the receiver takes random parts of batches.
func TestEveryMessageArrivesOnceWhereverABatchBreaks(t *testing.T) {
	const wrap, messages = 100, 20_000
	random := rand.New(rand.NewPCG(1, 2))
	var sender store.Channel
	position, arrived, removed := batchOf(1, 0, 0), []int{}, 0
	settle := func(done store.Batch) { removed, sender.Doubted = removed+int(done.Count), store.Batch{} }
	breaks := func() bool { return random.IntN(4) == 0 }
	for removed < messages {
		a, err := resync(resyncState{sender: sender, receiver: "B", position: position})
		if err != nil {
			t.Fatal(err)
		}
		if breaks() {
			continue
		}
		settle(a.done)
		for sender.Last = a.last; !breaks(); sender.Last = position {
			count := 1 + random.Uint32N(wrap)
			sender.Receiver, sender.Doubted = "B", batchOf(newBatchID(), sequenceAfter(sender.Last.Sequence, count, wrap), count)
			if breaks() {
				break
			}
			count = 1 + random.Uint32N(count)
			position = batchOf(sender.Doubted.ID, sequenceAfter(position.Sequence, count, wrap), count)
			for n := range int(count) {
				arrived = append(arrived, removed+n)
			}
			if breaks() {
				break
			}
			settle(position)
		}
	}
	for i, n := range arrived {
		if n != i {
			t.Fatalf("message %d has arrived in place %d", n, i)
		}
	}
}

func TestRetriesKeepToTheirAttributes(t *testing.T) {
	o := catalog.New(catalog.Sender, "S").With("SHORTRTY", "2").With("LONGRTY", "1")
	var r retries
	var at []time.Duration
	var now time.Duration
	for pause, ok := r.next(o); ok; pause, ok = r.next(o) {
		now += pause
		at = append(at, now)
	}
	counted := []time.Duration{time.Minute, 2 * time.Minute, 22 * time.Minute}
	if n := len(at) - len(counted); n < 10 || n > 60 || at[0] != firstPause || !slices.Equal(at[n:], counted) {
		t.Errorf("the attempts are at %v, want early ones and then %v", at, counted)
	}
	if _, ok := new(retries).next(o.With("SHORTRTY", "0").With("LONGRTY", "0")); ok {
		t.Error("a channel without retries has tried again")
	}
}
