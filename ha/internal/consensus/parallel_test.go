package consensus

import (
	"slices"
	"testing"

	"github.com/hashicorp/raft"
)

func commands(indexes ...uint64) (entries []*raft.Log) {
	for _, index := range indexes {
		entries = append(entries, &raft.Log{Index: index, Term: 5})
	}
	return entries
}

func following(entries []*raft.Log) *raft.AppendEntriesRequest {
	return &raft.AppendEntriesRequest{PrevLogEntry: entries[0].Index - 1, PrevLogTerm: 5, Entries: entries}
}

// inStep returns a leader, and a replica that has accepted entry 7 from it.
func inStep(t *testing.T) (a, b *end) {
	a, b = newPair(t)
	start(t, a, b)
	if _, err := b.reachesRaft(t, a.appendTo("b#1", following(commands(7)))); err != nil {
		t.Fatal(err)
	}
	return a, b
}

// expect answers the next request, which must hold just those entries.
func (e *end) expect(t *testing.T, success bool, want ...uint64) {
	t.Helper()
	rpc := within(t, e.Consumer())
	request := rpc.Command.(*raft.AppendEntriesRequest)
	var got []uint64
	for _, entry := range request.Entries {
		got = append(got, entry.Index)
	}
	if !slices.Equal(got, want) || request.Term != 5 || request.PrevLogEntry != want[0]-1 || request.PrevLogTerm != 5 {
		t.Fatalf("got entries %v in %+v, in place of %v", got, request, want)
	}
	rpc.Respond(&raft.AppendEntriesResponse{Term: 5, Success: success}, nil)
}

func TestGuardParallelAppend_AnEarlyAnswerCountsOnlyWhenRaftAsks(t *testing.T) {
	a, b := inStep(t)
	a.SendAhead(commands(8, 9), 7)
	b.expect(t, true, 8, 9)
	if match := a.Progress(5, "b#1").Match; match != 7 {
		t.Errorf("the replica counts up to %d", match)
	}
	if again, err := b.reachesRaft(t, a.appendTo("b#1", following(commands(8, 9)))); again != nil || err != nil ||
		a.Progress(5, "b#1").Match != 9 {
		t.Errorf("got %v, %v and %+v", again, err, a.Progress(5, "b#1"))
	}
}

func TestAnEarlyAnswerCoversOnlyWhatWasAccepted(t *testing.T) {
	for accepted, rest := range map[bool][]uint64{true: {9}, false: {8, 9}} {
		a, b := inStep(t)
		a.SendAhead(commands(8), 7)
		result := inBackground(a.appendTo("b#1", following(commands(8, 9))))
		b.expect(t, accepted, 8)
		b.expect(t, true, rest...)
		if err := within(t, result); err != nil {
			t.Error(err)
		}
	}
}

func TestOnlyTheNextCommandsOfTheTermGoAhead(t *testing.T) {
	a, b := inStep(t)
	a.SendAhead(commands(9), 7)
	a.SendAhead([]*raft.Log{{Index: 8, Term: 6}}, 7)
	a.SendAhead([]*raft.Log{{Index: 8, Term: 5, Type: raft.LogConfiguration}}, 7)
	a.SendAhead(commands(8, 9), 7)
	b.expect(t, true, 8, 9)
}

func TestNobodyWaitsForAnEarlyRequestOnceTheTransportIsClosed(t *testing.T) {
	a, _ := inStep(t)
	_ = a.Transport.Close()
	a.replicas["b#1"].early = &earlyAppend{request: *following(commands(8)), done: make(chan struct{})}
	if within(t, inBackground(a.appendTo("b#1", following(commands(8))))) == nil {
		t.Error("a closed transport sent a request")
	}
}
