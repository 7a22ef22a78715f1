package ha

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troika-mq/troika/ha/internal/consensus"
	"github.com/troika-mq/troika/ha/internal/extent"
	"github.com/troika-mq/troika/ha/internal/peer"
	"github.com/troika-mq/troika/ha/internal/storage"
	"github.com/troika-mq/troika/internal/disk"
)

// A member is one run of raft on open storage that belongs to a group.
type member struct {
	node    *Node
	id      string
	storage *storage.Storage
	raft    *consensus.Raft
	// roleChanged wakes the goroutine that begins tenures.
	roleChanged chan struct{}
	// transitions is held while a tenure is begun or handed over.
	transitions sync.Mutex

	tornTail atomic.Pointer[extent.Position]
	loss     atomic.Pointer[peer.Loss]
	// followed is the last other leader that this instance knew.
	followed       atomic.Pointer[string]
	followingSince atomic.Pointer[time.Time]
	// lastLoop is when the supervisor last began its loop.
	lastLoop atomic.Pointer[time.Time]
	// replicaHasSpace says that some replica has disk space for more messages.
	replicaHasSpace atomic.Bool
	// These belong to the supervisor. heard holds each peer's last request for a hand-over.
	heard         map[string]string
	storedHistory []peer.Election
}

// runRaft runs raft until ctx ends or the instance must leave.
func (n *Node) runRaft(ctx context.Context, st *storage.Storage) error {
	identity := st.Identity()
	m := &member{node: n, id: identity.ID(), storage: st, roleChanged: make(chan struct{}, 1)}
	m.heard = map[string]string{}
	m.tornTail.Store(identity.Doubt)
	m.replicaHasSpace.Store(true)
	var err error
	m.raft, err = consensus.Start(m, st, n.network, n.config.HeartbeatTimeout, n.config.Logger)
	if err != nil {
		return err
	}
	m.raft.Observe(m.onRoleChange, m.onLeaderChange)
	n.change(func() { n.state, n.member = peer.Joined, m })

	ctx, end := context.WithCancelCause(ctx)
	var running sync.WaitGroup
	running.Go(func() { end(m.lead(ctx)) })
	running.Go(func() { m.manageMembership(ctx) })
	running.Go(func() { n.discardDamaged(ctx) })
	end(m.supervise(ctx))
	err = context.Cause(ctx)
	if disk.IsDamage(err) && m.raft.IsLeader() && !n.single() {
		_ = m.handOver(n.ctx, "", "its log is damaged") // failing that, the others hold an election
	}
	n.change(func() { n.state, n.member = peer.Opening, nil })
	n.writer.Load().end()
	m.raft.Shutdown()
	running.Wait()
	return err
}

func (m *member) onRoleChange() {
	m.node.writer.Load().end()
	select {
	case m.roleChanged <- struct{}{}:
	default:
	}
	m.node.wakeSupervisor()
	m.node.network.Announce()
}

func (m *member) onLeaderChange(leader string) {
	if leader != "" && leader != m.id {
		m.followed.Store(&leader)
		m.followingSince.Store(new(time.Now()))
	}
	m.node.wakeSupervisor()
	m.node.network.Announce()
}

// The methods below implement consensus.Instance.

func (m *member) Stalled() bool {
	return m.storage.Log().Busy() > max(4*m.node.config.HeartbeatTimeout, 2*time.Second)
}

func (m *member) MayElect(last extent.Position) bool {
	tornTail := m.tornTail.Load()
	return tornTail == nil || !last.Before(*tornTail)
}

func (m *member) MayCampaign() bool { return !m.storage.Exhausted() }

func (m *member) Holds(at extent.Position) bool { return m.storage.Holds(at) }

func (m *member) Last() extent.Position { return m.storage.Log().Last() }
