package ha

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"

	"github.com/troika-mq/troika/ha/internal/extent"
	"github.com/troika-mq/troika/ha/internal/peer"
	"github.com/troika-mq/troika/ha/internal/storage"
	"github.com/troika-mq/troika/internal/disk"
)

// A member is one run of raft on open storage that belongs to a group.
type member struct {
	node      *Node
	id        string
	storage   *storage.Storage
	transport *peer.Transport
	// started is closed once raft is set.
	started chan struct{}
	raft    *raft.Raft
	// roleChanged wakes the goroutine that begins tenures.
	roleChanged chan struct{}
	// transitions is held while a tenure is begun or handed over.
	transitions sync.Mutex

	doubt atomic.Pointer[extent.Position]
	loss  atomic.Pointer[peer.Loss]
	// followed is the last other leader that this instance knew.
	followed       atomic.Pointer[string]
	followingSince atomic.Pointer[time.Time]
	// turned is when the supervisor last went round.
	turned atomic.Pointer[time.Time]
	// roomy says that some replica has room for more messages.
	roomy atomic.Bool
	// These belong to the supervisor. heard holds each peer's last request for a hand-over.
	heard         map[string]string
	storedHistory []peer.Election
}

func (n *Node) raftConfig(id string) *raft.Config {
	config := raft.DefaultConfig()
	config.LocalID = raft.ServerID(id)
	config.Logger = raftLogger(n.config.Logger)
	timeout := n.config.HeartbeatTimeout
	config.HeartbeatTimeout, config.ElectionTimeout, config.LeaderLeaseTimeout = timeout, timeout, timeout
	// The writer packs records into entries, so a few entries make a large request, and submitting
	// one must never block.
	config.BatchApplyCh, config.MaxAppendEntries = true, 16
	// The storage takes its own checkpoints and trims its own log.
	config.SnapshotThreshold, config.TrailingLogs, config.SnapshotInterval = math.MaxUint64, math.MaxUint64, 24*time.Hour
	config.NoSnapshotRestoreOnStart, config.ShutdownOnRemove, config.NoLegacyTelemetry = true, false, true
	return config
}

// takePart runs raft until ctx ends or the instance must leave.
func (n *Node) takePart(ctx context.Context, st *storage.Storage) error {
	identity := st.Identity()
	m := &member{node: n, id: identity.ID(), storage: st, started: make(chan struct{}), roleChanged: make(chan struct{}, 1)}
	m.heard = map[string]string{}
	m.doubt.Store(identity.Doubt)
	m.roomy.Store(true)
	config := n.raftConfig(m.id)
	m.transport = n.network.NewTransport(m.id, m, config.Logger)
	fsm, logs, stable, snapshots := st.Raft(m.storing)
	var err error
	m.raft, err = raft.NewRaft(config, fsm, logs, stable, snapshots, m.transport)
	close(m.started)
	if err != nil {
		return errors.Join(err, m.transport.Close())
	}
	m.raft.RegisterObserver(raft.NewObserver(nil, false, m.observe))
	n.change(func() { n.state, n.member = peer.Joined, m })

	ctx, end := context.WithCancelCause(ctx)
	var running sync.WaitGroup
	running.Go(func() { end(m.lead(ctx)) })
	running.Go(func() { m.tendMembership(ctx) })
	running.Go(func() { n.discardDamaged(ctx) })
	end(m.supervise(ctx))
	err = context.Cause(ctx)
	if disk.IsDamage(err) && m.raft.State() == raft.Leader && !n.single() {
		_ = m.handOver(n.ctx, "", "its log is damaged") // failing that, the others hold an election
	}
	n.change(func() { n.state, n.member = peer.Opening, nil })
	n.writer.Load().end()
	stopped := m.raft.Shutdown()
	_ = m.transport.Close() // frees raft's goroutines from their calls
	_ = stopped.Error()     // always nil
	running.Wait()
	return err
}

// storing runs on raft's main goroutine, so the role cannot change under it.
func (m *member) storing(entries []*raft.Log) {
	if <-m.started; m.raft.State() == raft.Leader {
		m.transport.SendAhead(entries, m.raft.CommitIndex())
	}
}

// observe runs on raft's own goroutines.
func (m *member) observe(o *raft.Observation) bool {
	switch event := o.Data.(type) {
	case raft.RaftState:
		m.node.writer.Load().end()
		select {
		case m.roleChanged <- struct{}{}:
		default:
		}
	case raft.LeaderObservation:
		if leader := string(event.LeaderID); leader != "" && leader != m.id {
			m.followed.Store(&leader)
			m.followingSince.Store(new(time.Now()))
		}
	default:
		return false
	}
	m.node.poke()
	m.node.network.Announce()
	return false
}

// configuration returns the ids that vote, and those that only follow.
func (m *member) configuration() (voters, learners []string) {
	for _, server := range m.raft.GetConfiguration().Configuration().Servers {
		if server.Suffrage == raft.Voter {
			voters = append(voters, string(server.ID))
		} else {
			learners = append(learners, string(server.ID))
		}
	}
	return voters, learners
}

// The methods below answer the transport's guards.

func (m *member) Following() (term uint64, leader string) {
	if <-m.started; m.raft == nil {
		return 0, ""
	}
	_, id := m.raft.LeaderWithID()
	return m.raft.CurrentTerm(), string(id)
}

func (m *member) Leads(term uint64, id string) bool {
	now, leader := m.Following()
	voters, learners := m.configuration()
	return now == term && leader == m.id && (slices.Contains(voters, id) || slices.Contains(learners, id))
}

func (m *member) Stalled() bool {
	return m.storage.Log().Busy() > max(4*m.node.config.HeartbeatTimeout, 2*time.Second)
}

func (m *member) MayElect(last extent.Position) bool {
	doubt := m.doubt.Load()
	return doubt == nil || !last.Before(*doubt)
}

func (m *member) MayStand() bool { return !m.storage.Exhausted() }

func (m *member) Holds(at extent.Position) bool { return m.storage.Holds(at) }

func (m *member) Last() extent.Position { return m.storage.Log().Last() }
