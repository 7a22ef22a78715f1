package store

import (
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

func (r *replica) putTo(queueID uint64, staged bool) ha.LSN {
	return r.must(AppendMessage(nil, CallID{}, &Head{QueueID: queueID, Staged: staged}, &plainDescriptor))
}

func (r *replica) holds(queue string, want ...ha.LSN) {
	r.t.Helper()
	var got []ha.LSN
	for ref := r.Queue(queue).lanes[0].head; ref != 0; ref = r.nodes.at(ref).next {
		if r.Available(ref) {
			got = append(got, r.Entry(ref).LSN)
		}
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("%s holds %v, want %v", queue, got, want)
	}
	r.check()
}

// These are the records that the first release wrote when a get on a temporary queue had taken a
// message of Q, and Q was emptied before the get had ended.
func TestALogOpensThatEndsAGetAfterItsQueueWasEmptied(t *testing.T) {
	const stolen, other, staged = 4, 5, 6
	session := SessionID{1}
	tracked := CallID{Session: session, Sequence: 1, Tracked: true}
	keeping := CallID{Session: session, Sequence: 1, Tracked: true, Keep: true}
	reveal, remove := []ha.LSN{staged}, []ha.LSN{stolen, other}
	for name, end := range map[string]struct {
		record   []byte
		left     []ha.LSN
		outcomes int
	}{
		"commit":             {AppendCommit(nil, CallID{}, reveal, remove), reveal, 0},
		"tracked commit":     {AppendCommit(nil, tracked, reveal, remove), reveal, 1},
		"get outside a unit": {AppendCommit(nil, keeping, nil, remove[:1]), []ha.LSN{other}, 0},
		"backout":            {AppendBackouts(nil, stolen, 1), []ha.LSN{other}, 0},
	} {
		for _, empty := range [][]byte{AppendClear(nil, 1), AppendDelete(nil, catalog.QLocal.Key("Q"))} {
			t.Run(name, func(t *testing.T) {
				for _, checkpoint := range []bool{false, true} {
					r, warnings := newReplica(t), 0
					r.PassedOver = func(ha.LSN, error) { warnings++ }
					r.defineQueue()
					r.must(AppendDefine(nil, 2, catalog.New(catalog.QLocal, "R")))
					r.must(AppendSession(nil, OpenSession, session, 0))
					r.putTo(1, false)
					r.putTo(2, false)
					r.putTo(2, true)
					r.must(empty)
					if checkpoint {
						r.restore()
					}
					r.must(end.record)
					later := r.putTo(2, false)
					r.restore()
					r.holds("R", append(slices.Clone(end.left), later)...)
					if outcomes := len(r.Session(session).Outcomes); warnings != 1 || outcomes != end.outcomes {
						t.Fatalf("%d warnings and %d outcomes", warnings, outcomes)
					}
				}
			})
		}
	}
}

func TestTheActiveDoesNotConfirmASecondRemoval(t *testing.T) {
	r := newReplica(t)
	r.defineQueue()
	r.Attach(r)
	get := AppendCommit(nil, CallID{}, nil, []ha.LSN{r.put(mq.ID{}, mq.ID{})})
	r.must(get)
	if err := r.try(get); !errors.Is(err, ErrUnapplicable) {
		t.Fatalf("got %v", err)
	}
}

func TestSalvageKeepsAllThatCanBeApplied(t *testing.T) {
	v := NewSalvager()
	var passed []ha.LSN
	v.PassedOver = func(lsn ha.LSN, _ error) { passed = append(passed, lsn) }
	r := &replica{Store: v.Store, t: t, kept: map[ha.LSN][]byte{1: {byte(typeMessage), 0, 1}}, last: ha.Record{LSN: 1}}
	if err := v.Restore(ha.Record{LSN: 1, Data: r.kept[1]}); err != nil {
		t.Fatal(err)
	}
	r.defineQueue()
	got, left, staged, homeless := r.putTo(1, false), r.putTo(1, false), r.putTo(1, true), r.putTo(7, false)
	unknown := r.must([]byte{200, 0})
	partly := r.must(AppendCommit(nil, CallID{}, []ha.LSN{left, staged}, []ha.LSN{got}))
	if err := r.try(AppendRaise(nil, FormatLevel+1)); err == nil || errors.Is(err, ErrUnapplicable) {
		t.Fatalf("a level that is too high gives %v", err)
	}
	drop, add := v.Amendments()
	if want := []ha.LSN{1, unknown, partly, homeless}; !slices.Equal(passed, want) {
		t.Fatalf("passed over %v, want %v", passed, want)
	}

	maps.DeleteFunc(r.kept, func(lsn ha.LSN, _ []byte) bool { return slices.Contains(drop, lsn) })
	for i, record := range add {
		r.kept[r.last.LSN+1+ha.LSN(i)] = record
	}
	r.salvaging = false
	r.restore()
	r.holds("Q", left, staged)
	r.holds("SALVAGED.7", homeless)
}
