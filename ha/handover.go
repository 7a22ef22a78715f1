package ha

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/troika-mq/troika/ha/internal/peer"
	"github.com/troika-mq/troika/ha/internal/storage"
)

// HandOver makes another instance the active one: the one named, or the best placed. Records that
// have been appended are given time to commit first. If it fails, a new tenure may begin here.
func (n *Node) HandOver(ctx context.Context, to string) error {
	m := n.running()
	if m == nil || !m.raft.IsLeader() {
		return ErrNotActive
	}
	return m.handOver(ctx, to, cmp.Or(n.unfitness(), "it was asked to"))
}

func (m *member) handOver(ctx context.Context, to, reason string) error {
	n := m.node
	ctx, cancel := context.WithTimeout(ctx, 4*n.config.HeartbeatTimeout)
	defer cancel()
	self := n.report()
	successor, err := chooseSuccessor(self, n.groupPeers(), to)
	if err != nil {
		return err
	}
	n.stepDown.Store(&peer.StepDown{Term: self.Term, Reason: reason})
	n.network.Announce()
	m.transitions.Lock()
	defer m.transitions.Unlock()
	n.writer.Load().finish(ctx)
	// Raft reports success on any loss of the lead, and a time-out while a slow successor is still
	// being elected. So wait to see who has the lead.
	reported := await(ctx, m.raft.TransferLeadership(successor))
	for err == nil {
		switch _, leader := m.raft.Following(); {
		case leader == successor || to == "" && leader != "" && leader != m.id:
			return nil
		case leader != "" && m.raft.Term() > self.Term:
			err = fmt.Errorf("%q was elected instead", peer.InstanceOf(leader))
		default:
			select {
			case <-ctx.Done():
				err = cmp.Or(reported, ctx.Err())
			case <-time.After(time.Millisecond):
			}
		}
	}
	return fmt.Errorf("instance %q did not take over: %w", peer.InstanceOf(successor), err)
}

// chooseSuccessor returns the id of the named replica, or of the one best placed to take over.
func chooseSuccessor(self peer.Report, groupPeers map[string]peer.Peer, name string) (string, error) {
	var fit []string
	for _, id := range self.Voters {
		if self.Replicas[id].InSync && (name == "" || name == peer.InstanceOf(id)) {
			fit = append(fit, id)
		}
	}
	rank := func(id string) int {
		switch p := groupPeers[peer.InstanceOf(id)]; {
		case p.Unfit != "":
			return 0
		case p.Full:
			return 1
		}
		return 2
	}
	switch {
	case len(fit) > 0:
		return slices.MaxFunc(fit, func(a, b string) int {
			return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(self.Replicas[a].Match, self.Replicas[b].Match))
		}), nil
	case name == "":
		return "", errors.New("no replica is in sync")
	case name == self.Instance:
		return "", fmt.Errorf("instance %q is the active one already", name)
	case !slices.Contains(self.Configured, name):
		return "", fmt.Errorf("instance %q is not among the NativeHAInstance stanzas %q", name, self.Configured)
	}
	return "", fmt.Errorf("instance %q is not in sync", name)
}

// AskHandOver asks the active instance, from a replica, to hand over to the one named or the best
// placed. It returns when another instance is active, or ctx ends.
func (n *Node) AskHandOver(ctx context.Context, to string) error {
	groupPeers := n.groupPeers()
	active, ok := activeAmong(groupPeers)
	if !ok {
		return errors.New("no other instance is active")
	}
	if _, err := chooseSuccessor(active, groupPeers, to); err != nil {
		return err
	}
	ask := &peer.Ask{ID: storage.RandomID(8), Term: active.Term, To: to}
	n.ask.Store(ask)
	defer n.ask.CompareAndSwap(ask, nil)
	n.network.Announce()
	for {
		if now := n.Status().ActiveInstance; now != "" && now != active.Instance {
			if to != "" && now != to {
				return fmt.Errorf("instance %q did not take over: %q was elected instead", to, now)
			}
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("instance %q did not hand over: %w", active.Instance, ctx.Err())
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// HandOverAsked delivers, once for each AskHandOver during this instance's tenure, the name that was
// asked for. The caller lets its applications go, and calls HandOver.
func (n *Node) HandOverAsked() <-chan string { return n.asked }

// receiveHandOverRequests delivers the replicas' new requests for a hand-over, and drops an undelivered one when
// the tenure ends.
func (m *member) receiveHandOverRequests(self peer.Report, groupPeers map[string]peer.Peer) {
	if !self.Active {
		select {
		case <-m.node.asked:
		default:
		}
		return
	}
	for name, p := range groupPeers {
		if p.Ask != nil && p.Ask.Term == self.Term && p.Group == self.Group && m.heard[name] != p.Ask.ID {
			m.heard[name] = p.Ask.ID
			select {
			case m.node.asked <- p.Ask.To:
			default:
			}
		}
	}
}

// SetUnfit tells the group why this instance should not be the active one, or with "" that it may be again. A
// hand-over then prefers any other instance. Elections ignore this, since an unfit active instance is better than
// none.
func (n *Node) SetUnfit(reason string) {
	if old := n.unfit.Swap(&reason); old == nil || *old != reason {
		n.network.Announce()
	}
}

func (n *Node) unfitness() string {
	if reason := n.unfit.Load(); reason != nil {
		return *reason
	}
	return ""
}
