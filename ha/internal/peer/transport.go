package peer

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"github.com/troika-mq/troika/ha/internal/extent"
	"github.com/troika-mq/troika/internal/uptime"
)

const (
	// rpcTimeout is a last resort: a silent peer's connections are cut long before.
	rpcTimeout = 30 * time.Second
	poolSize   = 3
	retryEvery = 20 * time.Millisecond
)

var (
	errStalled    = errors.New("the leader's disk has stalled")
	errNotLeading = errors.New("no longer the leader of this peer")
	errNoStanding = errors.New("this instance may not stand for election")
)

// Local is what the transport must know of its own instance.
type Local interface {
	// Following returns the term, and the id of its leader if that is known.
	Following() (term uint64, leader string)
	// Leads reports whether the instance still leads in a term, and has that id to refill.
	Leads(term uint64, id string) bool
	// Stalled reports that its disk has not answered for too long.
	Stalled() bool
	// MayElect reports whether it may help to elect a log that ends at a position.
	MayElect(extent.Position) bool
	// MayStand reports whether it is fit to lead.
	MayStand() bool
	// Holds reports whether it has the entry at a position, or a checkpoint that covers it.
	Holds(extent.Position) bool
	// Last returns the end of its log.
	Last() extent.Position
}

// Transport is raft's network transport with guards around it.
type Transport struct {
	*raft.NetworkTransport
	stream   *streamLayer
	local    Local
	requests chan raft.RPC
	ahead    chan *early
	running  sync.WaitGroup

	mu       sync.Mutex
	term     uint64
	progress map[string]Progress
	lanes    map[raft.ServerID]*lane
}

// Without pre-vote, an instance that comes back from a partition would depose the leader.
var _ raft.WithPreVote = (*Transport)(nil)

// NewTransport returns the transport for one run of raft. Only one may be open at a time.
func (n *Network) NewTransport(id string, local Local, logger hclog.Logger) *Transport {
	t := &Transport{stream: n.newStreamLayer(id), local: local, requests: make(chan raft.RPC), ahead: make(chan *early, couriers)}
	t.NetworkTransport = raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
		Stream: t.stream, Logger: logger, MaxPool: poolSize, Timeout: rpcTimeout, MsgpackUseNewTimeFormat: true,
		// The library's pipeline strands a backlog, and hangs for good after a refusal.
		MaxRPCsInFlight: 1,
	})
	t.running.Go(t.filter)
	for range couriers {
		t.running.Go(t.carry)
	}
	return t
}

// Close ends every raft connection, and with them all calls in progress.
func (t *Transport) Close() error {
	err := t.NetworkTransport.Close()
	t.running.Wait()
	return err
}

// SetHeartbeatHandler declines raft's fast path. That handler raises the term behind the back of a
// leader's main loop, which then logs entries under its successor's term.
func (*Transport) SetHeartbeatHandler(func(raft.RPC)) {}

// Consumer returns the requests that have passed the guards.
func (t *Transport) Consumer() <-chan raft.RPC { return t.requests }

// CallElection makes this instance stand at once, even though the others still know a leader.
func (t *Transport) CallElection() {
	t.deliver(raft.RPC{
		Command:  &raft.TimeoutNowRequest{RPCHeader: raft.RPCHeader{ProtocolVersion: raft.ProtocolVersionMax}},
		RespChan: make(chan raft.RPCResponse, 1),
	})
}

func (t *Transport) deliver(rpc raft.RPC) {
	select {
	case t.requests <- rpc:
	case <-t.stream.ctx.Done():
	}
}

func (t *Transport) filter() {
	for {
		select {
		case rpc := <-t.NetworkTransport.Consumer():
			t.screen(rpc)
		case <-t.stream.ctx.Done():
			return
		}
	}
}

// screen passes a request on to raft, or answers it in raft's place.
func (t *Transport) screen(rpc raft.RPC) {
	switch request := rpc.Command.(type) {
	case *raft.AppendEntriesRequest:
		// Raft would commit up to the end of its own log, which this request may not have checked.
		request.LeaderCommitIndex = min(request.LeaderCommitIndex, request.PrevLogEntry+uint64(len(request.Entries)))
	case *raft.RequestPreVoteRequest:
		if !t.local.MayElect(extent.Position{Term: request.LastLogTerm, Index: request.LastLogIndex}) {
			rpc.Respond(&raft.RequestPreVoteResponse{}, nil)
			return
		}
	case *raft.RequestVoteRequest:
		t.screenVote(rpc, request)
		return
	case *raft.TimeoutNowRequest:
		if _, leader := t.local.Following(); leader == "" || leader != string(request.ID) || !t.local.MayStand() {
			rpc.Respond(&raft.TimeoutNowResponse{}, errNoStanding)
			return
		}
	case *raft.InstallSnapshotRequest:
		// Installing drops the whole log, also entries after the checkpoint that were confirmed.
		term, _ := t.local.Following()
		if request.Term >= term && t.local.Holds(extent.Position{Term: request.LastLogTerm, Index: request.LastLogIndex}) {
			t.running.Go(func() {
				_, err := io.Copy(io.Discard, rpc.Reader)
				rpc.Respond(&raft.InstallSnapshotResponse{Term: request.Term, Success: err == nil}, err)
			})
			return
		}
	}
	t.deliver(rpc)
}

func (t *Transport) screenVote(rpc raft.RPC, request *raft.RequestVoteRequest) {
	candidate := extent.Position{Term: request.LastLogTerm, Index: request.LastLogIndex}
	if !t.local.MayElect(candidate) {
		rpc.Respond(&raft.RequestVoteResponse{}, nil)
		return
	}
	term, leader := t.local.Following()
	former, _ := t.stream.network.peer(InstanceOf(leader))
	outruns := request.LeadershipTransfer && request.Term > term && former.Gone && candidate.Before(t.local.Last())
	t.deliver(rpc)
	if outruns {
		// The other survivor stood first, but cannot win without this vote.
		t.CallElection()
	}
}

// stand sends a request for a vote, unless the instance's own vote must not count.
func (t *Transport) stand(last extent.Position, call func() error) error {
	if !t.local.MayElect(last) || !t.local.MayStand() {
		return errNoStanding
	}
	return afresh(call)
}

// afresh repeats a call that failed on a pooled connection, which the peer's restart has broken.
func afresh(call func() error) error {
	err := call()
	for range poolSize {
		if err == nil || errors.Is(err, errUnreachable) || errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
		err = call()
	}
	return err
}

// RequestVote implements raft.Transport.
func (t *Transport) RequestVote(id raft.ServerID, target raft.ServerAddress, request *raft.RequestVoteRequest, response *raft.RequestVoteResponse) error {
	return t.stand(extent.Position{Term: request.LastLogTerm, Index: request.LastLogIndex}, func() error {
		return t.NetworkTransport.RequestVote(id, target, request, response)
	})
}

// RequestPreVote implements raft.WithPreVote.
func (t *Transport) RequestPreVote(id raft.ServerID, target raft.ServerAddress, request *raft.RequestPreVoteRequest, response *raft.RequestPreVoteResponse) error {
	return t.stand(extent.Position{Term: request.LastLogTerm, Index: request.LastLogIndex}, func() error {
		return t.NetworkTransport.RequestPreVote(id, target, request, response)
	})
}

// AppendEntries implements raft.Transport.
func (t *Transport) AppendEntries(id raft.ServerID, target raft.ServerAddress, request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	if isHeartbeat(request) {
		return t.offer(id, target, request, response)
	}
	var err error
	switch e := t.enter(id, request); {
	case e == nil:
		err = t.insist(id, target, request, response)
	case len(e.request.Entries) < len(request.Entries):
		rest := after(request, len(e.request.Entries))
		err = t.insist(id, target, &rest, response)
	default:
		*response = raft.AppendEntriesResponse{Term: request.Term, Success: true}
		t.noteAccepted(id, request, e.sent)
	}
	t.leave(id, target, request, err == nil && response.Success)
	return err
}

func isHeartbeat(request *raft.AppendEntriesRequest) bool {
	return request.PrevLogEntry == 0 && len(request.Entries) == 0
}

// insist keeps trying until the replica has given its verdict, because raft answers each failure with
// a longer pause, up to ten seconds, that nothing cuts short.
func (t *Transport) insist(id raft.ServerID, target raft.ServerAddress, request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	for {
		err := t.offer(id, target, request, response)
		if err == nil && (response.Success || response.NoRetryBackoff || response.Term > request.Term) {
			return nil
		}
		if err := t.awaitPeer(request.Term, id, false); err != nil {
			return err
		}
	}
}

func (t *Transport) offer(id raft.ServerID, target raft.ServerAddress, request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	// A leader whose disk hangs falls silent, or its heartbeats would keep it in office.
	if t.local.Stalled() {
		return errStalled
	}
	sent := uptime.Now()
	err := t.NetworkTransport.AppendEntries(id, target, request, response)
	if err == nil && response.Success {
		t.noteAccepted(id, request, sent)
	}
	return err
}

func (t *Transport) noteAccepted(id raft.ServerID, request *raft.AppendEntriesRequest, sent uptime.Instant) {
	t.note(request.Term, id, func(p *Progress) {
		p.Accepted = max(p.Accepted, sent) // heartbeats and entries travel side by side
		if isHeartbeat(request) {
			return
		}
		if p.Match = request.PrevLogEntry + uint64(len(request.Entries)); p.Match >= request.LeaderCommitIndex {
			p.SyncTime = time.Now()
		}
	})
}

// InstallSnapshot implements raft.Transport. After a failure it lets go of the checkpoint, and
// returns only when another try makes sense.
func (t *Transport) InstallSnapshot(id raft.ServerID, target raft.ServerAddress, request *raft.InstallSnapshotRequest, response *raft.InstallSnapshotResponse, data io.Reader) error {
	err := errUnreachable
	if p, _ := t.stream.network.peer(InstanceOf(string(id))); !p.Full {
		err = t.NetworkTransport.InstallSnapshot(id, target, request, response, data)
	}
	if err == nil {
		if response.Success {
			t.note(request.Term, id, func(p *Progress) { p.Match = request.LastLogIndex })
		}
		return nil
	}
	if closer, ok := data.(io.Closer); ok {
		err = errors.Join(err, closer.Close())
	}
	return errors.Join(err, t.awaitPeer(request.Term, id, true))
}

// awaitPeer pauses, and then waits until a replica is there to be refilled.
func (t *Transport) awaitPeer(term uint64, id raft.ServerID, needsRoom bool) error {
	for {
		select {
		case <-t.stream.ctx.Done():
			return raft.ErrTransportShutdown
		case <-time.After(retryEvery):
		}
		if !t.local.Leads(term, string(id)) {
			return errNotLeading
		}
		p, _ := t.stream.network.peer(InstanceOf(string(id)))
		if p.Up && p.ID == string(id) && p.State == Joined && (!needsRoom || !p.Full) {
			return nil
		}
	}
}

func (t *Transport) note(term uint64, id raft.ServerID, change func(*Progress)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if term < t.term {
		return
	}
	if term > t.term {
		t.term, t.progress, t.lanes = term, map[string]Progress{}, map[raft.ServerID]*lane{}
	}
	p := t.progress[string(id)]
	change(&p)
	t.progress[string(id)] = p
}

// Progress returns the Match, SyncTime and Accepted of a replica under this instance's lead in a term.
func (t *Transport) Progress(term uint64, id string) Progress {
	t.mu.Lock()
	defer t.mu.Unlock()
	if term != t.term {
		return Progress{}
	}
	return t.progress[id]
}
