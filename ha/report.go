package ha

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/troika-mq/troika/ha/internal/peer"
	"github.com/troika-mq/troika/ha/internal/storage"
)

func (n *Node) running() *member {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.member
}

func (n *Node) openedStorage() *storage.Storage {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.storage
}

func (n *Node) ownIdentity() peer.Identity {
	n.mu.Lock()
	defer n.mu.Unlock()
	ownIdentity := peer.Identity{
		Process:      n.process,
		QueueManager: n.config.QueueManager, Instance: n.config.Instance, ExtentPages: n.config.ExtentPages,
		Group: n.identity.Group, Epoch: n.identity.Epoch,
	}
	if n.identity.Disk != "" {
		ownIdentity.ID = n.identity.ID()
	}
	return ownIdentity
}

// report describes this instance to its peers. It never waits for the disk.
func (n *Node) report() peer.Report {
	n.mu.Lock()
	r := peer.Report{
		State: n.state, Founders: n.identity.Founders, Elections: n.history, Yielding: n.stepDown.Load(), Ask: n.ask.Load(),
	}
	m, st := n.member, n.storage
	n.mu.Unlock()
	r.Identity, r.Unfit = n.ownIdentity(), n.unfitness()
	for _, member := range n.config.Members {
		r.Configured = append(r.Configured, member.Name)
	}
	slices.Sort(r.Configured)
	if st != nil {
		r.Last, r.LSN, r.Full = st.Log().Last(), st.LSN(), st.Full()
	}
	if m == nil {
		return r
	}
	r.Term, r.Leader = m.raft.Following()
	r.Voters, r.Learners = m.raft.Configuration()
	r.Loss = m.loss.Load()
	if r.Leader != m.id {
		return r
	}
	r.Active = n.writer.Load().serving()
	r.Replicas = map[string]peer.Progress{}
	peers := n.network.Peers()
	for _, id := range slices.Concat(r.Voters, r.Learners) {
		if id == m.id {
			continue
		}
		p, progress := peers[peer.InstanceOf(id)], m.raft.Transport.Progress(r.Term, id)
		progress.InSync = p.Up && !p.Gone && p.State == peer.Joined && p.ID == id && progress.SyncTime.After(p.Since) &&
			time.Since(progress.SyncTime) < max(2*n.config.HeartbeatTimeout, time.Second)
		if progress.Match == 0 {
			// It has not answered in this term, as after a failover. Its last report is the best guess
			// at the log that it will need.
			progress.Match = p.Last.Index
		}
		progress.BacklogBytes = m.storage.Log().BytesAfter(progress.Match)
		r.Replicas[id] = progress
	}
	return r
}

// Status returns this instance's view of the group.
func (n *Node) Status() Status {
	self, peers := n.report(), n.network.Peers()
	groupPeers, _ := splitPeers(self.Identity, peers)
	active := self
	if !self.Active {
		active, _ = activeAmong(groupPeers)
	}
	s := Status{ID: self.Group, Instance: self.Instance, ActiveInstance: active.Instance, LSN: LSN(self.LSN)}
	own := memberStatus(peer.Peer{Report: self, Up: true, Seen: time.Now()}, active)
	s.Role, s.InSync = own.Role, own.InSync
	for _, member := range n.config.Members {
		status := own
		if member.Name != self.Instance {
			p := peers[member.Name]
			_, p.Up = groupPeers[member.Name]
			status, member.Address = memberStatus(p, active), p.Address
		}
		status.Member = member
		s.Members = append(s.Members, status)
		if status.InSync {
			s.Quorum++
		}
	}
	if st := n.openedStorage(); st != nil {
		s.Log = st.Use()
	}
	if n.single() && s.InSync {
		s.Quorum = 1
	}
	s.Elections = slices.Clone(self.Elections)
	n.mu.Lock()
	defer n.mu.Unlock()
	s.Waiting = n.waiting
	return s
}

// memberStatus joins what an instance reports with what the active, if there is one, knows of it.
func memberStatus(p peer.Peer, active peer.Report) MemberStatus {
	progress := active.Replicas[p.ID]
	s := MemberStatus{
		Role: Unknown, Connected: p.Up, LSN: LSN(p.LSN), SeenTime: p.Seen, DiskFull: p.Up && p.Full,
		BacklogBytes: progress.BacklogBytes, SyncTime: progress.SyncTime, Unfit: p.Unfit,
		// An instance that has caught up counts only once it is a voter. If it reports that it has left raft, that is
		// newer than the active's view.
		InSync: progress.InSync && slices.Contains(active.Voters, p.ID) && !p.Gone && (!p.Up || p.State == peer.Joined),
	}
	switch {
	case p.Up && active.Active && p.ID == active.ID:
		s.Role, s.InSync, s.ConnectedToActive, s.SyncTime = Active, true, true, p.Seen
	case p.Up && p.State == peer.Joined || s.InSync:
		s.Role, s.ConnectedToActive = Replica, s.InSync || active.Active && p.Leader == active.ID
	}
	return s
}

// SafeToStop returns an error if the group is working now, and would stop working without this
// instance.
func (n *Node) SafeToStop(context.Context) error {
	s := n.Status()
	if n.single() || s.ActiveInstance == "" {
		return nil
	}
	var lacking []string
	for _, member := range s.Members {
		if member.Name != s.Instance && !member.InSync {
			lacking = append(lacking, fmt.Sprintf("%q", member.Name))
		}
	}
	if len(lacking) > 0 {
		return fmt.Errorf("stopping instance %q would break the quorum while %s is not in sync", s.Instance,
			strings.Join(lacking, " or "))
	}
	return nil
}
