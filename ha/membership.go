package ha

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/troika-mq/troika/ha/internal/consensus"
	"github.com/troika-mq/troika/ha/internal/peer"
)

// A step is one change of raft's configuration.
type step struct {
	action string
	id     string
}

const (
	remove  = "removed"
	admit   = "admitted without a vote"
	promote = "given its vote"
)

// nextStep returns the leader's next change to the configuration, so that it comes to hold the disks that now
// answer under the configured names. A blank instance's old id is removed first. Its new id joins as a learner,
// and becomes a voter when it has caught up.
func nextStep(self peer.Report, groupPeers map[string]peer.Peer) (step, bool) {
	for _, id := range self.Learners {
		if self.Replicas[id].InSync {
			return step{promote, id}, true
		}
	}
	ids := slices.Concat(self.Voters, self.Learners)
	for _, name := range slices.Sorted(maps.Keys(groupPeers)) {
		p := groupPeers[name]
		if p.State != peer.Blank || slices.Contains(ids, p.ID) {
			continue
		}
		old := slices.IndexFunc(ids, func(id string) bool {
			return peer.InstanceOf(id) == name || !slices.Contains(self.Configured, peer.InstanceOf(id))
		})
		if old < 0 {
			return step{admit, p.ID}, true
		}
		// With two voters left, a removal would let the leader confirm on its own.
		if old >= len(self.Voters) || len(self.Voters) > 2 {
			return step{remove, ids[old]}, true
		}
	}
	return step{}, false
}

// manageMembership changes raft's configuration, one step at a time, while this instance is the active one.
func (m *member) manageMembership(ctx context.Context) {
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for !m.node.single() {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if !m.node.writer.Load().serving() {
			continue
		}
		next, ok := nextStep(m.node.report(), m.node.groupPeers())
		if !ok {
			continue
		}
		var future consensus.Future
		switch next.action {
		case remove:
			future = m.raft.Remove(next.id)
		case admit:
			future = m.raft.AddLearner(next.id)
		case promote:
			future = m.raft.AddVoter(next.id)
		}
		if err := await(ctx, future); err == nil {
			m.node.config.Logger.Info("An instance's disk has been "+next.action+".", "id", next.id)
			m.node.change(func() {})
		}
	}
}

// seeding reports that this instance was restored from a backup and no other has copied it yet. It must not
// confirm anything alone, which only a forced instance may.
func (m *member) seeding() bool {
	voters, _ := m.raft.Configuration()
	return !m.node.single() && len(voters) == 1 && m.node.ownIdentity().Epoch == 0
}

// laggard returns the last entry held by the replica that is furthest behind, if this instance leads.
func (n *Node) laggard() (index uint64, ok bool) {
	for _, replica := range n.report().Replicas {
		if !ok || replica.Match < index {
			index, ok = replica.Match, true
		}
	}
	return index, ok
}

// SetAddress changes where another instance is looked for, until this one stops.
func (n *Node) SetAddress(name, address string) error {
	if _, ok := n.network.Peers()[name]; !ok {
		return fmt.Errorf("%q is not one of the other instances", name)
	}
	n.network.Move(name, address)
	return nil
}

var errForced = errors.New("the instance was told to go on alone")

type forceRequest struct{ epoch uint64 }

func (*forceRequest) Error() string { return errForced.Error() }
func (*forceRequest) Unwrap() error { return errForced }

// CanForce returns nil if Force makes sense here: this instance has sound data, and no instance that
// it reaches knows of a leader or holds a longer log.
func (n *Node) CanForce() error {
	self := n.report()
	switch {
	case n.single():
		return errors.New("a single instance has no group to go on without")
	case self.State != peer.Joined || self.Last.Index == 0:
		return fmt.Errorf("instance %q holds no usable data: run this on an instance that does, or restore a backup",
			self.Instance)
	case self.Leader != "":
		return fmt.Errorf("the group has an active instance, %q", peer.InstanceOf(self.Leader))
	}
	for name, p := range n.groupPeers() {
		switch {
		case p.State == peer.Opening:
			return fmt.Errorf("instance %q is still checking its log: wait for it", name)
		case p.State != peer.Joined:
		case self.Last.Before(p.Last):
			return fmt.Errorf("instance %q answers and holds a longer log: "+
				"run this there, if the group does not recover by itself", name)
		case p.Leader != "":
			return fmt.Errorf("instance %q answers and knows an active instance, %q", name, peer.InstanceOf(p.Leader))
		}
	}
	return nil
}

// Force makes this instance the whole group, and waits until it is active. Whatever only the others
// held is lost. They are shut out, and come back blank when they next meet this one; until then, two
// of them that cannot reach it could still form a majority of their own.
func (n *Node) Force(ctx context.Context) error {
	if err := n.CanForce(); err != nil {
		return err
	}
	n.config.Logger.Warn("This instance is being forced to go on without the others. " +
		"Until one of them has joined it, messages are confirmed on this disk alone.")
	n.mu.Lock()
	// The clock orders two instances that are forced without knowing of each other.
	n.endRun(&forceRequest{max(n.identity.Epoch+1, uint64(time.Now().UnixMilli()))})
	n.mu.Unlock()
	_, err := n.Await(ctx)
	return err
}
