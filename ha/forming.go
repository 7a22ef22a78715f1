package ha

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/troika-mq/troika/ha/internal/peer"
	"github.com/troika-mq/troika/ha/internal/storage"
)

// peerCheckTimeout bounds how long a start waits for a peer that does not answer.
const peerCheckTimeout = 2 * time.Second

// mismatch says why the instance at a member's address is not of this group, or returns nil.
func mismatch(self peer.Identity, name string, p peer.Peer) *MismatchError {
	at := fmt.Sprintf("instance %q at %s", name, p.Address)
	e := &MismatchError{Member: name}
	switch {
	case p.Refusal != "":
		e.Cause = fmt.Sprintf("%s cannot be used, because %s: %s", at, p.Refusal,
			cmp.Or(p.Remedy, "check its ReplicationAddress and its release"))
	case !p.Up:
		return nil
	case p.QueueManager != self.QueueManager:
		e.Cause = fmt.Sprintf("%s belongs to queue manager %q, not to %q: correct its ReplicationAddress", at, p.QueueManager,
			self.QueueManager)
	case p.Instance != name:
		e.Cause = fmt.Sprintf("%s calls itself %q: correct its ReplicationAddress, or its NativeHALocalInstance Name", at,
			p.Instance)
	case p.Group != "" && self.Group != "" && p.Group != self.Group:
		e.Cause = fmt.Sprintf("%s belongs to another queue manager of the same name (its id is %q, and this one's is %q): "+
			"correct its ReplicationAddress, or delete the unwanted instance and create it again", at, p.Group, self.Group)
	case p.ExtentPages != self.ExtentPages:
		e.ExtentPages = true
		e.Cause = fmt.Sprintf("%s has %d pages in an extent, and this instance has %d: all three must be created with the "+
			"same -lf, so delete the odd one and create it again", at, p.ExtentPages, self.ExtentPages)
	default:
		return nil
	}
	return e
}

// splitPeers returns the peers that answer and are of this group, and the first mismatch among the others.
func splitPeers(
	self peer.Identity, peers map[string]peer.Peer,
) (groupPeers map[string]peer.Peer, mismatched *MismatchError) {
	groupPeers = map[string]peer.Peer{}
	for _, name := range slices.Sorted(maps.Keys(peers)) {
		if e := mismatch(self, name, peers[name]); e == nil && peers[name].Up {
			groupPeers[name] = peers[name]
		} else if mismatched == nil {
			mismatched = e
		}
	}
	return groupPeers, mismatched
}

func (n *Node) groupPeers() map[string]peer.Peer {
	groupPeers, _ := splitPeers(n.ownIdentity(), n.network.Peers())
	return groupPeers
}

// activeAmong returns the report of the active instance with the highest epoch and term.
func activeAmong(groupPeers map[string]peer.Peer) (active peer.Report, ok bool) {
	for _, p := range groupPeers {
		if p.Active && (!ok || p.Epoch > active.Epoch || p.Epoch == active.Epoch && p.Term > active.Term) {
			active, ok = p.Report, true
		}
	}
	return active, ok
}

func (n *Node) seesActive() bool {
	_, ok := activeAmong(n.groupPeers())
	return ok
}

// checkPeers tries each peer once, and refuses to start if one is of another group or misconfigured. The start
// goes on if the other peer is of this group, since the two are a majority. It also goes on if the mismatch
// concerns only credentials and the other peer is silent: otherwise two healthy instances could each refuse to
// start because the other is down.
func (n *Node) checkPeers() error {
	ctx, cancel := context.WithTimeout(n.ctx, peerCheckTimeout)
	defer cancel()
	untried := func(p peer.Peer) bool { return !p.Tried }
	for ctx.Err() == nil && slices.ContainsFunc(slices.Collect(maps.Values(n.network.Peers())), untried) {
		n.pause(ctx)
	}
	self := n.ownIdentity()
	peers := n.network.Peers()
	_, mismatched := splitPeers(self, peers)
	if mismatched == nil {
		return nil
	}
	disputed := peers[mismatched.Member].Remedy != "" // as only a refusal over TLS or an address has
	for name, p := range peers {
		if self.Group != "" && mismatch(self, name, p) == nil && (p.Up && p.Group == self.Group || !p.Up && disputed) {
			return nil
		}
	}
	return mismatched
}

// An joinPlan says how a blank instance joins a group. If only waiting is set, it cannot join yet.
type joinPlan struct {
	// founders is set if it is a founder. group is set unless it is the first founder, which chooses the id.
	founders []string
	group    string
	epoch    uint64
	waiting  string
}

// planJoin decides whether a blank instance founds a group, joins one or waits.
func planJoin(self peer.Report, peers map[string]peer.Peer) joinPlan {
	groupPeers, mismatched := splitPeers(self.Identity, peers)
	if active, ok := activeAmong(groupPeers); ok && slices.Contains(active.Learners, self.ID) {
		return joinPlan{group: active.Group, epoch: active.Epoch}
	}
	founders, first := []string{self.ID}, true
	var absent, formed []string
	for _, name := range slices.Sorted(maps.Keys(peers)) {
		p, answers := groupPeers[name]
		switch {
		case answers && slices.Contains(p.Founders, self.ID):
			return joinPlan{group: p.Group, founders: p.Founders}
		case answers && (p.Group != "" || p.State == peer.Damaged):
			formed = append(formed, name)
		case !answers || p.State != peer.Blank:
			absent = append(absent, fmt.Sprintf("%s at %s", name, peers[name].Address))
		case !slices.Equal(p.Configured, self.Configured):
			mismatched = &MismatchError{
				Cause: fmt.Sprintf("instance %q lists the instances %q, and this one %q: "+
					"give all three the same NativeHAInstance stanzas", name, p.Configured, self.Configured),
			}
		}
		founders, first = append(founders, p.ID), first && self.Instance < name
	}
	switch {
	case mismatched != nil:
		return joinPlan{waiting: mismatched.Cause}
	case len(formed) > 0:
		return joinPlan{
			waiting: "it has no data, and joins when an active instance admits it; that needs both other instances, or " +
				"`troika ha force` on one that has the data (" + strings.Join(formed, ", ") + ")",
		}
	case len(absent) > 0:
		return joinPlan{
			waiting: "a new group forms only when all three instances answer, and there is no answer from " +
				strings.Join(absent, " or "),
		}
	case first:
		return joinPlan{founders: founders}
	}
	return joinPlan{}
}

// joinGroup returns when the storage belongs to a group, or ctx has ended.
func (n *Node) joinGroup(ctx context.Context, st *storage.Storage) (err error) {
	if st.Identity().Group == "" {
		if n.single() {
			return fmt.Errorf("the creation of the log in %s did not finish: delete the queue manager and create it again",
				n.config.Dir)
		}
		n.change(func() { n.state = peer.Blank })
	}
	for st.Identity().Group == "" && err == nil {
		e := planJoin(n.report(), n.network.Peers())
		n.setWaitReason(e.waiting)
		switch {
		case e.founders != nil && e.group == "":
			err = st.Found(newGroupID(n.config.QueueManager), e.founders)
		case e.founders != nil:
			err = st.Found(e.group, e.founders)
		case e.group != "":
			err = st.ChangeIdentity(func(i *storage.Identity) { i.Group, i.Epoch = e.group, e.epoch })
		default:
			n.pause(ctx)
			if ctx.Err() != nil {
				return nil
			}
		}
	}
	n.change(func() { n.identity = st.Identity() })
	return err
}
