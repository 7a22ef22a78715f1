package consensus

import (
	"slices"

	"github.com/hashicorp/raft"

	"github.com/troika-mq/troika/internal/uptime"
)

// Guard ParallelAppend: raft syncs an entry on the leader and only then replicates it. To overlap the
// two syncs, the transport sends the request that raft is about to make, and keeps the answer until
// raft makes it.
//
// So raft's own order stands. It counts no replica before the leader's sync has returned, and the
// storage reports nothing early. The one new state is a replica with an entry that its leader never
// stored. That leader has crashed or stepped down, and cannot lead in that term again, so no other
// entry gets the same term and index.

// earlySenders is how many requests may be ahead at once: one for each replica.
const earlySenders = 2

// A replicaState is the state of replication to one replica in one term.
type replicaState struct {
	// next is a request with no entries that follows the last one accepted.
	next raft.AppendEntriesRequest
	// busy says that raft has entries on their way, and early holds a request that it has yet to make.
	busy  bool
	early *earlyAppend
}

// An earlyAppend is a request that was sent before raft asked for it.
type earlyAppend struct {
	id      raft.ServerID
	request raft.AppendEntriesRequest
	sent    uptime.Instant
	// accepted may be read once done is closed.
	accepted bool
	done     chan struct{}
}

// SendAhead offers the entries that the leader is about to store to each replica that is idle and has
// all before them. It never blocks.
func (t *Transport) SendAhead(entries []*raft.Log, committed uint64) {
	if slices.ContainsFunc(entries, func(e *raft.Log) bool { return e.Type != raft.LogCommand }) {
		return // the group's members change only in raft's own order
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for id, l := range t.replicas {
		if l.busy || l.early != nil || l.next.Term != entries[0].Term || l.next.PrevLogEntry+1 != entries[0].Index {
			continue
		}
		e := &earlyAppend{id: id, request: l.next, sent: uptime.Now(), done: make(chan struct{})}
		e.request.Entries, e.request.LeaderCommitIndex = entries, committed
		select {
		case t.ahead <- e:
			l.early = e
		default:
		}
	}
}

func (t *Transport) sendEarly() {
	for {
		select {
		case e := <-t.ahead:
			var response raft.AppendEntriesResponse
			err := t.NetworkTransport.AppendEntries(e.id, raft.ServerAddress(e.id), &e.request, &response)
			e.accepted = err == nil && response.Success
			close(e.done)
		case <-t.stream.Done():
			return
		}
	}
}

// beginRequest marks a replica as busy with a request of raft's. It returns the early request that the
// replica has accepted and that this one starts with, if there is one.
func (t *Transport) beginRequest(id raft.ServerID, request *raft.AppendEntriesRequest) *earlyAppend {
	var e *earlyAppend
	t.mu.Lock()
	if l := t.replicas[id]; l != nil && l.next.Term == request.Term && len(request.Entries) > 0 {
		e, l.early, l.busy = l.early, nil, true
	}
	t.mu.Unlock()
	if e == nil || e.request.PrevLogEntry != request.PrevLogEntry {
		return nil
	}
	select {
	case <-e.done:
		if e.accepted {
			return e
		}
	case <-t.stream.Done(): // the senders have stopped, perhaps without sending it
	}
	return nil
}

// endRequest ends raft's request. Early requests may follow only if the replica accepted it.
func (t *Transport) endRequest(id raft.ServerID, request *raft.AppendEntriesRequest, accepted bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	l := t.replicas[id]
	switch {
	case request.Term != t.term:
	case !accepted:
		delete(t.replicas, id)
	case l == nil:
		t.replicas[id] = &replicaState{next: withoutFirst(request, len(request.Entries))}
	default:
		l.busy, l.next = false, withoutFirst(request, len(request.Entries))
	}
}

// withoutFirst returns a request less its first n entries.
func withoutFirst(request *raft.AppendEntriesRequest, n int) raft.AppendEntriesRequest {
	rest := *request
	if n > 0 {
		rest.PrevLogEntry, rest.PrevLogTerm = request.Entries[n-1].Index, request.Entries[n-1].Term
	}
	rest.Entries = append([]*raft.Log(nil), request.Entries[n:]...) // a copy, so that no data stays referenced
	return rest
}
