// Package consensus runs hashicorp/raft on an instance's storage and network. No other package
// imports that library.
//
// Where the library's behaviour would lose data, hang or be slow, a guard corrects it. Each guard has
// a name, which appears in a comment at its code, in the name of its test, and in the table in
// docs/internals/architecture.md. The guards rely on the internals of one version, which a test pins.
package consensus

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"math"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"github.com/troika-mq/troika/ha/internal/peer"
	"github.com/troika-mq/troika/ha/internal/storage"
)

// The errors of raft's that callers tell apart.
var (
	ErrNotLeader          = raft.ErrNotLeader
	ErrLeadershipLost     = raft.ErrLeadershipLost
	ErrTransferInProgress = raft.ErrLeadershipTransferInProgress
)

// A Future is the outcome of a request. Error waits for it, perhaps for ever after a shutdown.
type Future interface{ Error() error }

// Raft is one run of the library.
type Raft struct {
	Instance
	Transport *Transport
	id        string
	timeout   time.Duration
	// started is closed once raft is set. Raft's goroutines run before that.
	started chan struct{}
	raft    *raft.Raft
}

// Start runs raft until Shutdown. The timeout is that of heartbeats, elections and the leader's lease.
func Start(
	instance Instance, st *storage.Storage, network *peer.Network, timeout time.Duration, logger *slog.Logger,
) (*Raft, error) {
	r := &Raft{Instance: instance, id: st.Identity().ID(), timeout: timeout, started: make(chan struct{})}
	config := raft.DefaultConfig()
	config.LocalID, config.Logger = raft.ServerID(r.id), raftLogger(logger)
	config.HeartbeatTimeout, config.ElectionTimeout, config.LeaderLeaseTimeout = timeout, timeout, timeout
	// Guard PackedEntries: raft bounds batches by entries, not bytes. The writer packs records into
	// entries, so a few entries make a large request, and submitting one must never block.
	config.BatchApplyCh, config.MaxAppendEntries = true, 16
	// Guard OwnCompaction: only the storage knows which old entries still hold live records, so it
	// takes its own checkpoints and trims its own log.
	config.SnapshotThreshold, config.TrailingLogs, config.SnapshotInterval = math.MaxUint64, math.MaxUint64, 24*time.Hour
	config.NoSnapshotRestoreOnStart, config.ShutdownOnRemove, config.NoLegacyTelemetry = true, false, true

	r.Transport = newTransport(network, r.id, r, config.Logger)
	s := stores{storage.RaftStore{Storage: st}, r.beforeWrite}
	var err error
	r.raft, err = raft.NewRaft(config, s, s, &storage.StableStore{Storage: st}, s, r.Transport)
	close(r.started)
	if err != nil {
		return nil, errors.Join(err, r.Transport.Close())
	}
	return r, nil
}

// Shutdown returns when raft has stopped.
func (r *Raft) Shutdown() {
	stopped := r.raft.Shutdown()
	_ = r.Transport.Close() // frees raft's goroutines from their calls
	_ = stopped.Error()     // always nil
}

// beforeWrite runs on raft's main goroutine, so the role cannot change under it.
func (r *Raft) beforeWrite(entries []*raft.Log) {
	<-r.started
	if r.IsLeader() {
		r.Transport.SendAhead(entries, r.raft.CommitIndex())
	}
}

// Observe has raft's own goroutines report each change of its role and of the leader that it knows.
func (r *Raft) Observe(roleChanged func(), leaderChanged func(id string)) {
	r.raft.RegisterObserver(raft.NewObserver(nil, false, func(o *raft.Observation) bool {
		switch event := o.Data.(type) {
		case raft.RaftState:
			roleChanged()
		case raft.LeaderObservation:
			leaderChanged(string(event.LeaderID))
		}
		return false
	}))
}

// IsLeader reports whether this instance is the leader.
func (r *Raft) IsLeader() bool { return r.raft.State() == raft.Leader }

// IsCandidate reports whether it is asking for votes.
func (r *Raft) IsCandidate() bool { return r.raft.State() == raft.Candidate }

// Term returns the current term.
func (r *Raft) Term() uint64 { return r.raft.CurrentTerm() }

// LastContact returns when a follower last heard from the leader.
func (r *Raft) LastContact() time.Time { return r.raft.LastContact() }

// Following returns the term, and the id of its leader if that is known.
func (r *Raft) Following() (term uint64, leader string) {
	<-r.started
	if r.raft == nil {
		return 0, ""
	}
	_, id := r.raft.LeaderWithID()
	return r.Term(), string(id)
}

// Leads reports whether this instance leads in a term, with that id in its configuration.
func (r *Raft) Leads(term uint64, id string) bool {
	now, leader := r.Following()
	voters, learners := r.Configuration()
	return now == term && leader == r.id && (slices.Contains(voters, id) || slices.Contains(learners, id))
}

// Configuration returns the ids that vote, and those that only follow.
func (r *Raft) Configuration() (voters, learners []string) {
	for _, server := range r.raft.GetConfiguration().Configuration().Servers {
		if server.Suffrage == raft.Voter {
			voters = append(voters, string(server.ID))
		} else {
			learners = append(learners, string(server.ID))
		}
	}
	return voters, learners
}

// Propose submits an entry.
func (r *Raft) Propose(data []byte) Future { return r.raft.Apply(data, 0) }

// Barrier completes when every earlier entry has been applied.
func (r *Raft) Barrier() Future { return r.raft.Barrier(0) }

// TransferLeadership reports success on any loss of the leadership, whoever gains it.
func (r *Raft) TransferLeadership(id string) Future {
	return r.raft.LeadershipTransferToServer(raft.ServerID(id), raft.ServerAddress(id))
}

// Remove takes an id out of the configuration.
func (r *Raft) Remove(id string) Future { return r.raft.RemoveServer(raft.ServerID(id), 0, r.timeout) }

// AddLearner adds an id without a vote.
func (r *Raft) AddLearner(id string) Future {
	return r.raft.AddNonvoter(raft.ServerID(id), raft.ServerAddress(id), 0, r.timeout)
}

// AddVoter gives an id its vote.
func (r *Raft) AddVoter(id string) Future {
	return r.raft.AddVoter(raft.ServerID(id), raft.ServerAddress(id), 0, r.timeout)
}

// raftLogger passes raft's own messages on at debug level. They repeat several times a second while
// a peer is down, and package ha logs what an operator needs to know.
func raftLogger(logger *slog.Logger) hclog.Logger {
	options := &hclog.LoggerOptions{Level: hclog.Off, Output: io.Discard}
	if logger.Enabled(context.Background(), slog.LevelDebug) {
		options.Level, options.DisableTime = hclog.Debug, true
		options.Output = slog.NewLogLogger(logger.Handler(), slog.LevelDebug).Writer()
	}
	return hclog.New(options)
}
