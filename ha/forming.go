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

// meetingTime bounds how long a start waits for a silent peer.
const meetingTime = 2 * time.Second

// mismatch says why whatever answers at a member's address does not belong with self, or is nil.
func mismatch(self peer.Card, name string, p peer.Peer) *MismatchError {
	at := fmt.Sprintf("instance %q at %s", name, p.Address)
	e := &MismatchError{Member: name}
	switch {
	case p.Refusal != "":
		e.Cause = fmt.Sprintf("%s cannot be used, because %s: %s", at, p.Refusal, cmp.Or(p.Remedy, "check its ReplicationAddress and its release"))
	case !p.Up:
		return nil
	case p.QueueManager != self.QueueManager:
		e.Cause = fmt.Sprintf("%s belongs to queue manager %q, not to %q: correct its ReplicationAddress", at, p.QueueManager, self.QueueManager)
	case p.Instance != name:
		e.Cause = fmt.Sprintf("%s calls itself %q: correct its ReplicationAddress, or its NativeHALocalInstance Name", at, p.Instance)
	case p.Group != "" && self.Group != "" && p.Group != self.Group:
		e.Cause = fmt.Sprintf("%s belongs to another queue manager of the same name (its id is %q, and this one's is %q): correct its ReplicationAddress, or delete the unwanted instance and create it again", at, p.Group, self.Group)
	case p.ExtentPages != self.ExtentPages:
		e.ExtentPages = true
		e.Cause = fmt.Sprintf("%s has %d pages in an extent, and this instance has %d: all three must be created with the same -lf, so delete the odd one and create it again", at, p.ExtentPages, self.ExtentPages)
	default:
		return nil
	}
	return e
}

// sortPeers returns the peers that answer and belong with self, and the first that does not belong.
func sortPeers(self peer.Card, peers map[string]peer.Peer) (fellows map[string]peer.Peer, stranger *MismatchError) {
	fellows = map[string]peer.Peer{}
	for _, name := range slices.Sorted(maps.Keys(peers)) {
		if e := mismatch(self, name, peers[name]); e == nil && peers[name].Up {
			fellows[name] = peers[name]
		} else if stranger == nil {
			stranger = e
		}
	}
	return fellows, stranger
}

func (n *Node) fellows() map[string]peer.Peer {
	fellows, _ := sortPeers(n.card(), n.network.Peers())
	return fellows
}

// activeAmong returns the report of the active instance with the latest claim.
func activeAmong(fellows map[string]peer.Peer) (active peer.Report, ok bool) {
	for _, p := range fellows {
		if p.Active && (!ok || p.Epoch > active.Epoch || p.Epoch == active.Epoch && p.Term > active.Term) {
			active, ok = p.Report, true
		}
	}
	return active, ok
}

func (n *Node) seesActive() bool {
	_, ok := activeAmong(n.fellows())
	return ok
}

// meetPeers tries each peer once, and refuses the start if one does not belong. A stranger cannot
// stop a member that has found a fellow member, since those two are the group. Nor can one that only
// disputes its credentials while the third is silent: each of the healthy two would stop for want of
// the other.
func (n *Node) meetPeers() error {
	ctx, cancel := context.WithTimeout(n.ctx, meetingTime)
	defer cancel()
	untried := func(p peer.Peer) bool { return !p.Tried }
	for waiting := true; waiting; {
		waiting = slices.ContainsFunc(slices.Collect(maps.Values(n.network.Peers())), untried) && n.pause(ctx)
	}
	self := n.card()
	peers := n.network.Peers()
	_, stranger := sortPeers(self, peers)
	if stranger == nil {
		return nil
	}
	disputed := peers[stranger.Member].Remedy != "" // as only a refusal over TLS or an address has
	for name, p := range peers {
		if self.Group != "" && mismatch(self, name, p) == nil && (p.Up && p.Group == self.Group || !p.Up && disputed) {
			return nil
		}
	}
	return stranger
}

// An enrolment is how a blank instance comes to belong to a group. With no field set but waiting,
// it cannot yet.
type enrolment struct {
	// founders is set when it founds the group, and group unless it is the first to do so.
	founders []string
	group    string
	epoch    uint64
	waiting  string
}

// chooseEnrolment decides for a blank instance.
func chooseEnrolment(self peer.Report, peers map[string]peer.Peer) enrolment {
	fellows, stranger := sortPeers(self.Card, peers)
	if active, ok := activeAmong(fellows); ok && slices.Contains(active.Learners, self.ID) {
		return enrolment{group: active.Group, epoch: active.Epoch}
	}
	founders, first := []string{self.ID}, true
	var absent, formed []string
	for _, name := range slices.Sorted(maps.Keys(peers)) {
		p, answers := fellows[name]
		switch {
		case answers && slices.Contains(p.Founders, self.ID):
			return enrolment{group: p.Group, founders: p.Founders}
		case answers && (p.Group != "" || p.State == peer.Damaged):
			formed = append(formed, name)
		case !answers || p.State != peer.Blank:
			absent = append(absent, fmt.Sprintf("%s at %s", name, peers[name].Address))
		case !slices.Equal(p.Configured, self.Configured):
			stranger = &MismatchError{Cause: fmt.Sprintf("instance %q lists the instances %q, and this one %q: give all three the same NativeHAInstance stanzas", name, p.Configured, self.Configured)}
		}
		founders, first = append(founders, p.ID), first && self.Instance < name
	}
	switch {
	case stranger != nil:
		return enrolment{waiting: stranger.Cause}
	case len(formed) > 0:
		return enrolment{waiting: "it has no data, and joins when an active instance admits it; that needs both other instances, or `troika ha force` on one that has the data (" + strings.Join(formed, ", ") + ")"}
	case len(absent) > 0:
		return enrolment{waiting: "a new group forms only when all three instances answer, and there is no answer from " + strings.Join(absent, " or ")}
	case first:
		return enrolment{founders: founders}
	}
	return enrolment{}
}

// enrol returns when the storage belongs to a group, or ctx has ended.
func (n *Node) enrol(ctx context.Context, st *storage.Storage) (err error) {
	if st.Identity().Group == "" {
		if n.single() {
			return fmt.Errorf("the creation of the log in %s did not finish: delete the queue manager and create it again", n.config.Dir)
		}
		n.change(func() { n.state = peer.Blank })
	}
	for st.Identity().Group == "" && err == nil {
		e := chooseEnrolment(n.report(), n.network.Peers())
		switch n.waitFor(e.waiting); {
		case e.founders != nil && e.group == "":
			err = st.Found(newGroupID(n.config.QueueManager), e.founders)
		case e.founders != nil:
			err = st.Found(e.group, e.founders)
		case e.group != "":
			err = st.ChangeIdentity(func(i *storage.Identity) { i.Group, i.Epoch = e.group, e.epoch })
		case !n.pause(ctx):
			return nil
		}
	}
	n.change(func() { n.identity = st.Identity() })
	return err
}
