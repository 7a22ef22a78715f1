package ha

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/troika-mq/troika/ha/internal/peer"
)

func TestGroupFormsOnlyWithAllThree(t *testing.T) {
	t.Parallel()
	g := newGroup(t)
	a, b, c := g.all[0], g.all[1], g.all[2]
	a.start()
	b.start()
	eventually(t, "it says who is missing",
		func() bool { return strings.Contains(a.Status().Waiting, "no answer from c at") })
	staysLeaderless(t, a, b)
	c.start()
	if g.settle(); a.Status().ID == "" || a.Status().ID != c.Status().ID {
		t.Errorf("the ids are %q and %q", a.Status().ID, c.Status().ID)
	}
}

func TestStrangersStopTheStart(t *testing.T) {
	g := runningGroup(t)
	c := g.all[2]
	c.stop()
	for want, alter := range map[string]func(*Config){
		`belongs to queue manager "QM"`: func(c *Config) { c.QueueManager = "OTHER" },
		"has 64 pages":                  func(c *Config) { c.ExtentPages = 128 },
		`calls itself "b"`: func(c *Config) {
			c.Members = []Member{{"a", c.Members[1].Address}, {"b", c.Members[0].Address}, c.Members[2]}
		},
	} {
		config := c.config
		config.Dir = t.TempDir()
		alter(&config)
		var mismatch *MismatchError
		if _, err := Open(config, &keeper{}); !errors.As(err, &mismatch) || mismatch.Member != "a" ||
			!strings.Contains(err.Error(), want) {
			t.Fatalf("got %v instead of %q", err, want)
		}
	}

	other := newGroup(t)
	for _, i := range other.all {
		i.start()
	}
	other.settle()
	other.all[2].stop()
	c.config.Dir = other.all[2].config.Dir
	if err := c.open(); err == nil || !strings.Contains(err.Error(), "another queue manager of the same name") {
		t.Errorf("got %v", err)
	}
}

func TestLogBelongsToItsInstance(t *testing.T) {
	g := runningGroup(t)
	a := g.all[0]
	a.stop()
	asSingle, resized := a.config, a.config
	asSingle.Instance, asSingle.Members, resized.ExtentPages = "", nil, 128
	for want, config := range map[string]Config{`Native HA instance "a"`: asSingle, "LogFilePages=64": resized} {
		if _, err := Open(config, &keeper{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v instead of %q", err, want)
		}
	}
}

func (i *instance) wipe() {
	i.stop()
	must(i.t, os.RemoveAll(i.config.Dir))
}

func TestGuardDiskIdentity_WipedInstanceCannotOutvoteTheData(t *testing.T) {
	g := runningGroup(t)
	holder, wiped, behind := g.roles()
	behind.stop()
	g.commit(keep(10, 1))
	holder.stop()
	wiped.wipe()
	wiped.start()
	behind.start()
	staysLeaderless(t, wiped, behind)
	holder.start()
	g.settle()
}

func TestTwoWipedInstancesNeedForce(t *testing.T) {
	g := runningGroup(t)
	g.churn(8)
	g.settle()
	a, b, survivor := g.all[0], g.all[1], g.all[2]
	if survivor.CanForce() == nil {
		t.Error("a working group can be forced")
	}
	survivor.stop()
	for _, i := range []*instance{a, b} {
		i.wipe()
		i.start()
	}
	survivor.start()
	staysLeaderless(t, g.all...)
	if a.Status().ID != "" || a.CanForce() == nil {
		t.Fatal("a blank instance has, or could make, a group")
	}
	must(t, survivor.Force(t.Context()))
	g.settle()
}

func TestForceShutsOutTheOldMembers(t *testing.T) {
	g := runningGroup(t)
	g.commit(keep(10, 1))
	g.settle()
	old, survivor, _ := g.roles()
	g.isolate(survivor)
	lost := g.commit(keep(10, 2))
	delete(g.confirmed, lost)
	eventually(t, "it has given the others up", func() bool { return survivor.CanForce() == nil })
	must(t, survivor.Force(t.Context()))
	g.commitOn([]*instance{survivor}, keep(10, 3))
	old.change(func() { old.history = mergeElections(old.history, []peer.Election{{Term: 99}}) })
	g.heal()
	g.settle()
	expectElection(t, survivor, &instance{}, "forced")
	for _, i := range g.all {
		if elections := i.Status().Elections; len(elections) > 0 && elections[len(elections)-1].Term == 99 {
			t.Errorf("%q shows an election of the old group as the latest", i.config.Instance)
		}
		if kept := i.aside(supersededLabel); kept != (i != survivor) {
			t.Errorf("%q has kept its old log: %v", i.config.Instance, kept)
		}
	}
}

// An operator weighs what a force would lose by how far the others had come.
func TestEndedInstanceIsRememberedWithItsLastRecord(t *testing.T) {
	g := runningGroup(t)
	lsn := g.commit(keep(10, 1))
	g.settle()
	active, ending, _ := g.roles()
	seen := func() peer.Peer { return active.network.Peers()[ending.config.Instance] }
	eventually(t, "it has reported the record", func() bool { return LSN(seen().LSN) >= lsn })
	release := make(chan struct{})
	ending.users.Go(func() { <-release }) // keeps it answering after it has let go of its log
	ending.Node.stop(errClosed)
	eventually(t, "it has let go of its log", func() bool { return seen().State == peer.Opening })
	close(release)
	if LSN(seen().LSN) < lsn {
		t.Errorf("it is remembered at record %d", seen().LSN)
	}
}

func TestNextStep(t *testing.T) {
	blank := func(id string) peer.Peer {
		return peer.Peer{Report: peer.Report{Identity: peer.Identity{ID: id}, State: peer.Blank}}
	}
	for name, c := range map[string]struct {
		voters, learners []string
		inSync           string
		groupPeers       map[string]peer.Peer
		want             step
	}{
		"old id first": {[]string{"a#1", "b#1", "c#1"}, nil, "", map[string]peer.Peer{"c": blank("c#2")},
			step{remove, "c#1"}},
		"then the new one": {[]string{"a#1", "b#1"}, nil, "", map[string]peer.Peer{"c": blank("c#2")},
			step{admit, "c#2"}},
		"no vote while behind": {[]string{"a#1", "b#1"}, []string{"c#2"}, "", nil, step{}},
		"vote when caught up":  {[]string{"a#1", "b#1"}, []string{"c#2"}, "c#2", nil, step{promote, "c#2"}},
		"learner wiped again": {[]string{"a#1", "b#1"}, []string{"c#2"}, "", map[string]peer.Peer{"c": blank("c#3")},
			step{remove, "c#2"}},
		"never down to one": {[]string{"a#1", "b#1"}, []string{"c#2"}, "",
			map[string]peer.Peer{"b": blank("b#2")}, step{}},
		"a founder is not new": {[]string{"a#1", "b#1", "c#1"}, nil, "", map[string]peer.Peer{"c": blank("c#1")}, step{}},
		"a name no longer used": {[]string{"a#1", "b#1", "x#1"}, nil, "", map[string]peer.Peer{"c": blank("c#1")},
			step{remove, "x#1"}},
	} {
		self := peer.Report{Configured: []string{"a", "b", "c"}, Voters: c.voters, Learners: c.learners,
			Replicas: map[string]peer.Progress{c.inSync: {InSync: true}}}
		if got, _ := nextStep(self, c.groupPeers); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestChooseEnrolment(t *testing.T) {
	report := func(name string, state peer.State, group string, founders ...string) peer.Report {
		return peer.Report{Identity: peer.Identity{Instance: name, ID: name + "#1", Group: group}, State: state,
			Founders: founders}
	}
	blank := func(name string) peer.Report { return report(name, peer.Blank, "") }
	for name, c := range map[string]struct {
		self, one, two peer.Report
		founds         bool
		group          string
	}{
		"the first name founds":  {blank("a"), blank("b"), blank("c"), true, ""},
		"the others wait for it": {blank("b"), blank("a"), blank("c"), false, ""},
		"and then follow": {blank("b"), report("a", peer.Joined, "G", "a#1", "b#1", "c#1"),
			blank("c"), true, "G"},
		"unless wiped meanwhile": {blank("b"), report("a", peer.Joined, "G", "a#1", "b#0", "c#1"),
			blank("c"), false, ""},
		"not beside data":              {blank("a"), blank("b"), report("c", peer.Joined, "G"), false, ""},
		"not beside damage":            {blank("a"), blank("b"), report("c", peer.Damaged, ""), false, ""},
		"not beside one still opening": {blank("a"), blank("b"), report("c", peer.Opening, ""), false, ""},
	} {
		got := planJoin(c.self,
			map[string]peer.Peer{c.one.Instance: {Report: c.one, Up: true}, c.two.Instance: {Report: c.two, Up: true}})
		if (got.founders != nil) != c.founds || got.group != c.group {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
