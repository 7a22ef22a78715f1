package ha

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/troika-mq/troika/ha/internal/consensus"
	"github.com/troika-mq/troika/ha/internal/peer"
)

// errStuck restarts raft. Guard StuckTransfer: raft can hang in a leadership transfer, and then
// refuses every entry.
var errStuck = errors.New("a hand-over never finished")

// maxElections bounds the history.
const maxElections = 20

// lead begins a tenure whenever raft makes this instance the leader.
func (m *member) lead(ctx context.Context) error {
	var refusedSince time.Time
	for ctx.Err() == nil {
		var retry <-chan time.Time
		var over <-chan struct{}
		w, err := m.begin(ctx)
		switch {
		case !errors.Is(err, consensus.ErrTransferInProgress):
			refusedSince = time.Time{}
		case refusedSince.IsZero():
			refusedSince = time.Now()
		case time.Since(refusedSince) > 4*m.node.config.HeartbeatTimeout:
			return errStuck
		}
		if w != nil {
			over = w.Done()
		} else if m.raft.IsLeader() {
			retry = time.After(10 * time.Millisecond)
		}
		select {
		case <-m.roleChanged:
		case <-over:
			m.node.change(func() {})
		case <-retry:
		case <-ctx.Done():
		}
	}
	return nil
}

// begin returns the tenure in progress, or starts one if this instance leads.
func (m *member) begin(ctx context.Context) (*Writer, error) {
	m.transitions.Lock()
	defer m.transitions.Unlock()
	n := m.node
	if w := n.writer.Load(); w.serving() {
		return w, nil
	}
	term := m.raft.Term()
	if !m.raft.IsLeader() {
		return nil, consensus.ErrNotLeader
	}
	if n.config.fence.mayHaveLapsed() {
		return nil, errSilent
	}
	// Guard BarrierFirst: a new leader must apply every earlier entry before it serves.
	if err := await(ctx, m.raft.Barrier()); err != nil {
		return nil, err
	}
	election := m.describeElection(term)
	w := newWriter(m, term)
	n.writer.Store(w)
	if now, leader := m.raft.Following(); now != term || leader != m.id || ctx.Err() != nil {
		w.end()
		return nil, consensus.ErrLeadershipLost
	}
	w.open.Store(true)
	n.stepDown.Store(nil)
	n.forced.Store(false)
	m.followed.Store(&m.id)
	n.change(func() { n.history = mergeElections(n.history, []peer.Election{election}) })
	if !n.single() {
		n.config.Logger.Info("This instance has been elected.", "term", term, "from", election.From, "why", election.Reason)
	}
	return w, nil
}

// await waits for one of raft's futures, some of which are never answered after a shutdown.
func await(ctx context.Context, future consensus.Future) error {
	result := make(chan error, 1)
	go func() { result <- future.Error() }()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// describeElection says why this instance has become the leader of a term.
func (m *member) describeElection(term uint64) peer.Election {
	e := peer.Election{
		Term: term, Time: time.Now().UTC(), To: m.node.config.Instance, Reason: "the queue manager was started",
	}
	if m.node.forced.Load() {
		e.Reason = "an administrator forced it to go on without the others"
		return e
	}
	followed := m.followed.Load()
	if followed == nil {
		return e
	}
	e.From = peer.InstanceOf(*followed)
	former := m.node.network.Peers()[e.From]
	switch {
	case *followed == m.id:
		e.Reason = "it had lost its majority, and regained it"
	case former.Yielding != nil && former.Yielding.Term < term:
		e.Reason = fmt.Sprintf("%s gave way because %s", e.From, former.Yielding.Reason)
	case former.Gone:
		e.Reason = fmt.Sprintf("the process of %s ended", e.From)
	default:
		e.Reason = fmt.Sprintf("%s fell silent for %v: it froze, or its host or the network failed", e.From,
			m.node.config.HeartbeatTimeout)
	}
	return e
}

func sameElection(a, b peer.Election) bool { return a.Term == b.Term && a.To == b.To }

// mergeElections returns the latest of both lists in order. It changes neither.
func mergeElections(ours, theirs []peer.Election) []peer.Election {
	if len(theirs) == 0 || slices.EqualFunc(ours, theirs, sameElection) {
		return ours
	}
	all := slices.Concat(ours, theirs)
	slices.SortStableFunc(all, func(a, b peer.Election) int {
		return cmp.Or(cmp.Compare(a.Term, b.Term), cmp.Compare(a.To, b.To))
	})
	all = slices.CompactFunc(all, sameElection)
	return all[max(0, len(all)-maxElections):]
}
