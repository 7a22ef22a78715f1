package ha

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/troika-mq/troika/ha/internal/extent"
	"github.com/troika-mq/troika/ha/internal/peer"
)

// expectElection waits until an instance knows why another stopped being the active one.
func expectElection(t *testing.T, at, from *instance, reason string) {
	t.Helper()
	eventually(t, "the history says that "+reason, func() bool {
		for _, e := range at.Status().Elections {
			if e.From == from.config.Instance && strings.Contains(e.Reason, reason) {
				return true
			}
		}
		return false
	})
}

// patientGroup has timeouts so long that no election in the test comes from one.
func patientGroup(t *testing.T) *group {
	t.Parallel()
	g := newGroup(t)
	g.startPatiently()
	return g
}

func (g *group) startPatiently() {
	for _, i := range g.all {
		i.config.HeartbeatTimeout = time.Hour
		i.start()
	}
	eventually(g.t, "the group has formed", func() bool {
		return g.all[0].running() != nil && g.all[1].running() != nil && g.all[2].running() != nil
	})
	g.all[0].running().raft.Transport.CallElection()
	g.commit(keep(10, 0))
	g.settle()
}

func TestGuardFastElection_SurvivorsElectAtOnceWhenTheProcessHasEnded(t *testing.T) {
	g := patientGroup(t)
	for round := range 6 {
		active, one, _ := g.roles()
		active.stop()
		g.commit(keep(10, round))
		expectElection(t, one, active, "ended")
		active.start()
		g.settle()
	}
}

func TestStrayResetsDeposeNobody(t *testing.T) {
	g := patientGroup(t)
	active, one, two := g.roles()
	term := active.term()
	for round := range 10 {
		since := time.Now()
		for _, w := range g.wires {
			w.reset()
		}
		eventually(t, "the watches are back", func() bool {
			return one.network.Peers()[active.config.Instance].Since.After(since) &&
				two.network.Peers()[active.config.Instance].Since.After(since)
		})
		g.commit(keep(10, round))
	}
	if g.settle(); active.term() != term {
		t.Error("there was an election")
	}
}

func TestIsolatedActiveAbdicatesAndItsRecordsGo(t *testing.T) {
	g := runningGroup(t)
	active, one, two := g.roles()
	_, w := g.activeOf(active)
	g.isolate(active)
	neverConfirms(t, active, w)
	g.commitOn([]*instance{one, two}, keep(20, 1))
	expectElection(t, one, active, "fell silent")
	g.heal()
	if g.settle(); len(active.keeper.records()) != 1 {
		t.Errorf("the old active holds %v", active.keeper.records())
	}
}

// A leader whose main loop is held up, as by a freeze, cannot step down when the others go on.
func TestGuardReadLease_DeposedActiveVouchesForNothing(t *testing.T) {
	g := runningGroup(t)
	active, one, two := g.roles()
	_, w := g.activeOf(active)
	must(t, w.Confirm())
	frozen := make(chan struct{})
	thaw := sync.OnceFunc(func() { close(frozen) })
	defer thaw()
	active.running().raft.Observe(func() {}, func(string) { <-frozen })
	g.isolate(active)
	g.commitOn([]*instance{one, two}, keep(10, 1))
	time.AfterFunc(50*time.Millisecond, thaw)
	if err := w.Confirm(); !errors.Is(err, ErrNotActive) {
		t.Errorf("the deposed active answered %v", err)
	}
}

func TestGuardPreVote_ReturningReplicaDeposesNobody(t *testing.T) {
	g := runningGroup(t)
	_, away, _ := g.roles()
	term := away.term()
	g.isolate(away)
	eventually(t, "it has given up on the active", func() bool { return away.running().raft.IsCandidate() })
	staysLeaderless(t, away)
	if away.term() != term {
		t.Errorf("its term rose from %d to %d", term, away.term())
	}
	g.heal()
	g.settle()
}

func TestGuardBarrierFirst_NewActiveServesOnlyAfterApplyingAllBefore(t *testing.T) {
	g := patientGroup(t)
	active, one, two := g.roles()
	one.keeper.gate.Lock()
	two.keeper.gate.Lock()
	g.commit(keep(10, 1))
	former := active.ownIdentity().ID
	active.stop()
	eventually(t, "one is elected", func() bool {
		leader := one.report().Leader
		return leader != "" && leader != former
	})
	for _, i := range []*instance{one, two} {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		if w, _ := i.Await(ctx); w != nil {
			t.Errorf("%q serves without the last record", i.config.Instance)
		}
		cancel()
	}
	one.keeper.gate.Unlock()
	two.keeper.gate.Unlock()
	g.settle()
}

func TestHandOverConfirmsWhatWasAppended(t *testing.T) {
	g := patientGroup(t)
	active, one, two := g.roles()
	_, w := g.activeOf(active)
	var last LSN
	for n := range 500 {
		last, _ = w.Append(keep(2000, n))
	}
	confirmedAtEnd := make(chan LSN)
	go func() {
		<-w.Done()
		confirmedAtEnd <- active.keeper.lsn()
	}()
	must(t, active.HandOver(t.Context(), two.config.Instance))
	if got := <-confirmedAtEnd; got != last {
		t.Errorf("the tenure ended with %d of %d records confirmed", got, last)
	}
	g.activeOf(two)
	expectElection(t, one, active, "it was asked to")

	g.settle()
	must(t, two.SafeToStop(t.Context()))
	one.stop()
	eventually(t, "stopping another is unsafe", func() bool {
		return two.SafeToStop(t.Context()) != nil && active.SafeToStop(t.Context()) != nil
	})
	if err := two.HandOver(t.Context(), one.config.Instance); err == nil || !strings.Contains(err.Error(), "not in sync") {
		t.Errorf("handing over to a stopped instance gave %v", err)
	}
}

func TestNoHandOverToAReplicaThatIsClosing(t *testing.T) {
	g := patientGroup(t)
	active, closing, _ := g.roles()
	_, w := g.activeOf(active)
	closing.change(func() { closing.state = peer.Opening })
	eventually(t, "the active counts it out", func() bool { return active.Status().Quorum == 2 })
	if err := active.HandOver(t.Context(), closing.config.Instance); err == nil ||
		!strings.Contains(err.Error(), "not in sync") || w.over() {
		t.Errorf("got %v, and the tenure is over: %v", err, w.over())
	}
}

func TestReplicaCanAskForAHandOver(t *testing.T) {
	g := patientGroup(t)
	active, one, two := g.roles()
	if err := one.AskHandOver(t.Context(), "nobody"); err == nil || !strings.Contains(err.Error(), "not among") {
		t.Errorf("got %v", err)
	}
	handedOver := make(chan error, 1)
	go func() { handedOver <- active.HandOver(t.Context(), <-active.HandOverAsked()) }()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	must(t, one.AskHandOver(ctx, two.config.Instance))
	must(t, <-handedOver)
	g.activeOf(two)
}

func TestGuardStuckTransfer_RaftStuckInATransferIsRestarted(t *testing.T) {
	g := runningGroup(t)
	active, away, _ := g.roles()
	id := away.ownIdentity().ID
	away.stop()
	g.commit(keep(10, 1))
	// The first transfer to a replica that is behind fills a channel, and the second hangs on it.
	stuck := active.running()
	for range 2 {
		eventually(t, "a transfer times out", func() bool {
			err := stuck.raft.TransferLeadership(id).Error()
			return err != nil && strings.Contains(err.Error(), "timeout")
		})
	}
	g.commit(keep(10, 2))
	if active.running() == stuck {
		t.Error("raft was never stuck, so this test shows nothing")
	}
}

func TestSucceeds(t *testing.T) {
	at := func(index uint64) extent.Position { return extent.Position{Term: 4, Index: index} }
	report := func(name, leader string, index uint64, lost bool) peer.Report {
		r := peer.Report{
			Identity: peer.Identity{Instance: name, ID: name + "#1"}, State: peer.Joined,
			Term: 4, Leader: leader, Last: at(index), Voters: []string{"a#1", "b#1", "c#1"},
		}
		if lost {
			r.Loss = &peer.Loss{Term: 4, Last: at(index)}
		}
		return r
	}
	for name, c := range map[string]struct {
		self, other peer.Report
		want        bool
	}{
		"the first name":                 {report("a", "c#1", 7, true), report("b", "c#1", 7, true), true},
		"not the second":                 {report("b", "c#1", 7, true), report("a", "c#1", 7, true), false},
		"unless its log is longer":       {report("b", "c#1", 8, true), report("a", "c#1", 7, true), true},
		"not while the other hears":      {report("a", "c#1", 7, true), report("b", "c#1", 7, false), false},
		"not while this one hears":       {report("a", "c#1", 7, false), report("b", "c#1", 7, true), false},
		"beside one that gave up":        {report("b", "c#1", 7, true), report("a", "", 7, false), true},
		"but not with a shorter log":     {report("b", "c#1", 6, true), report("a", "", 7, false), false},
		"not on the word of a non-voter": {report("a", "c#1", 7, true), report("d", "c#1", 7, true), false},
	} {
		if got := shouldCampaign(c.self, map[string]peer.Peer{c.other.Instance: {Report: c.other}}); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestRestartedReplicaIsNotInSyncOnItsPredecessorsWord(t *testing.T) {
	g := patientGroup(t)
	active, replica, _ := g.roles()
	// The active hears neither the replica's end nor its successor's reports, only its hello.
	deaf := g.wires[[2]*instance{active, replica}]
	deaf.mu.Lock()
	deaf.cut = true
	deaf.mu.Unlock()
	replica.stop()
	replica.start()
	eventually(t, "the active counts it out", func() bool { return active.Status().Quorum == 2 })
}
