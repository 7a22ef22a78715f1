package ha

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/troika-mq/troika/ha/internal/extent"
	"github.com/troika-mq/troika/ha/internal/peer"
	"github.com/troika-mq/troika/ha/internal/storage"
)

// supervise acts on what the peers report, until ctx ends or the instance must leave its group.
func (m *member) supervise(ctx context.Context) error {
	n := m.node
	if voters, _ := m.raft.Configuration(); slices.Equal(voters, []string{m.id}) {
		m.raft.Transport.CallElection()
	}
	var calledIn uint64
	for alive := true; alive; alive = n.pause(ctx) {
		m.turned.Store(new(time.Now()))
		self, peers := n.report(), n.network.Peers()
		fellows, stranger := sortPeers(self.Card, peers)
		if err := shutOut(self, fellows); err != nil {
			return err
		}
		// A candidate's finding stays until its term has risen, or the other would stand as well.
		if self.Term != calledIn || self.Leader != "" {
			m.noteLoss(&self, peers)
		}
		if self.Term != calledIn && succeeds(self, fellows) {
			calledIn = self.Term
			m.raft.Transport.CallElection()
		}
		if self.Leader == m.id && m.Stalled() && !n.single() {
			n.yielding.Store(&peer.Yield{Term: self.Term, Reason: "its disk stalled"})
			n.writer.Load().end()
		}
		m.hearAsks(self, fellows)
		m.roomy.Store(replicasHaveRoom(self, fellows))
		if err := m.settleDoubt(self, fellows); err != nil {
			return err
		}
		if err := m.keepHistory(fellows); err != nil {
			return err
		}
		n.waitFor(m.obstacle(self, fellows, stranger))
	}
	return nil
}

// shutOut returns an error if the group has gone on without this instance's disk.
func shutOut(self peer.Report, fellows map[string]peer.Peer) error {
	for _, p := range fellows {
		if p.Group == self.Group && p.Epoch > self.Epoch {
			return errSuperseded
		}
	}
	active, ok := activeAmong(fellows)
	if ok && active.Epoch == self.Epoch && active.Term >= self.Term &&
		!slices.Contains(active.Voters, self.ID) && !slices.Contains(active.Learners, self.ID) {
		return errRemoved
	}
	return nil
}

// noteLoss publishes, or withdraws, the finding that the leader has ended or fallen silent.
func (m *member) noteLoss(self *peer.Report, peers map[string]peer.Peer) {
	lost := self.Leader != "" && self.Leader != m.id && (peers[peer.InstanceOf(self.Leader)].Gone || m.hearsNothing())
	switch {
	case !lost:
		self.Loss = nil
		m.loss.Store(nil)
	case self.Loss == nil || self.Loss.Term != self.Term:
		self.Loss = &peer.Loss{Term: self.Term, Last: self.Last}
		m.loss.Store(self.Loss)
		m.node.network.Announce()
	}
}

// hearsNothing reports that the leader has been silent for the timeout. Raft itself looks only at
// random intervals, and would need up to three times as long. An instance that is busy with its own
// disk, or has only just learnt of the leader, cannot tell.
func (m *member) hearsNothing() bool {
	timeout, since := m.node.config.HeartbeatTimeout, m.followingSince.Load()
	return since != nil && time.Since(*since) > timeout && time.Since(m.raft.LastContact()) > timeout && m.storage.Log().Busy() == 0
}

// succeeds reports whether this instance should stand without waiting for raft's timer: both
// survivors have given the leader up, and this one has the longer log, or else the first name.
func succeeds(self peer.Report, fellows map[string]peer.Peer) bool {
	if self.Loss == nil || !slices.Contains(self.Voters, self.ID) {
		return false
	}
	for _, other := range fellows {
		switch {
		case !slices.Contains(self.Voters, other.ID):
		case other.Loss != nil && other.Loss.Term == self.Loss.Term:
			return other.Loss.Last.Before(self.Loss.Last) || other.Loss.Last == self.Loss.Last && self.Instance < other.Instance
		case other.State == peer.Joined && other.Leader == "" && other.Term == self.Loss.Term && other.Instance != peer.InstanceOf(self.Leader):
			// Its timer has run out first, and this instance has refused it a vote.
			return !self.Last.Before(other.Last)
		}
	}
	return false
}

// replicasHaveRoom is false when every other voter reports a full disk.
func replicasHaveRoom(self peer.Report, fellows map[string]peer.Peer) bool {
	full := false
	for _, p := range fellows {
		if slices.Contains(self.Voters, p.ID) {
			if !p.Full {
				return true
			}
			full = true
		}
	}
	return !full
}

// narrowDoubt returns what is left of the doubt about a torn batch, or nil.
//
// The batch may have been whole and confirmed, and damaged since. If it was, another voter holds
// it. So the doubt ends where the best of all voters' logs ends, once every one has been heard.
func narrowDoubt(doubt extent.Position, self peer.Report, fellows map[string]peer.Peer) *extent.Position {
	best, unheard := self.Last, len(self.Voters) == 0
	for _, id := range self.Voters {
		if p := fellows[peer.InstanceOf(id)]; p.ID == id && p.State == peer.Joined {
			if best.Before(p.Last) {
				best = p.Last
			}
		} else if id != self.ID {
			unheard = true
		}
	}
	if !unheard && best.Before(doubt) {
		doubt = best
	}
	if !self.Last.Before(doubt) {
		return nil
	}
	return &doubt
}

func (m *member) settleDoubt(self peer.Report, fellows map[string]peer.Peer) error {
	before := m.doubt.Load()
	if before == nil {
		return nil
	}
	doubt := narrowDoubt(*before, self, fellows)
	if doubt != nil && *doubt == *before {
		return nil
	}
	m.doubt.Store(doubt)
	return m.storage.ChangeIdentity(func(i *storage.Identity) { i.Doubt = doubt })
}

// obstacle says why the group has no leader that this instance knows of, where that is plain.
func (m *member) obstacle(self peer.Report, fellows map[string]peer.Peer, stranger *MismatchError) string {
	answering := 0
	for _, id := range self.Voters {
		if p := fellows[peer.InstanceOf(id)]; id == m.id || p.ID == id && p.State == peer.Joined {
			answering++
		}
	}
	switch {
	case stranger != nil:
		return stranger.Cause
	case m.seeding():
		return "it was restored from a backup, and serves once a second instance has copied it"
	case self.Leader != "" || len(self.Voters) == 0:
		return ""
	case answering <= len(self.Voters)/2:
		return fmt.Sprintf("only %d of the %d instances that hold the data can be reached, which is no majority", answering, len(self.Voters))
	case m.doubt.Load() != nil && answering < len(self.Voters):
		return "its last write was cut short, so it must hear from both other instances before it can vote for a log without that write"
	}
	return ""
}

// keepHistory adds the elections that peers know of to this instance's, and stores them.
func (m *member) keepHistory(fellows map[string]peer.Peer) error {
	n := m.node
	n.mu.Lock()
	for _, p := range fellows {
		if p.Epoch == n.identity.Epoch { // terms on the two sides of a force do not compare
			n.history = mergeElections(n.history, p.Elections)
		}
	}
	history := n.history
	n.mu.Unlock()
	if slices.EqualFunc(history, m.storedHistory, sameElection) {
		return nil
	}
	m.storedHistory = history
	encoded, err := json.Marshal(history)
	if err != nil {
		return err
	}
	return m.storage.SetHistory(encoded)
}
