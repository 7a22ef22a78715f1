package ha

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/troika-mq/troika/ha/internal/peer"
)

func TestOldLogIsDeletedInEveryRole(t *testing.T) {
	g := runningGroup(t)
	for _, i := range g.all {
		i.stop()
		for _, label := range []string{damagedLabel, supersededLabel} {
			dir := filepath.Join(i.config.Dir, label+"-20260101T000000.000Z", "active")
			must(t, os.MkdirAll(dir, 0o700))
			must(t, os.WriteFile(filepath.Join(dir, "S0000001.LOG"), []byte("old"), 0o600))
		}
	}
	for _, i := range g.all {
		i.start()
	}
	g.settle()
	for _, i := range g.all {
		eventually(t, "the damaged files are gone from "+i.config.Instance, func() bool { return !i.aside(damagedLabel) })
		if !i.aside(supersededLabel) {
			t.Errorf("instance %q has deleted a superseded log", i.config.Instance)
		}
	}
}

func TestOldLogStaysUntilTwoInstancesAreInSync(t *testing.T) {
	report := func(id string, active bool, inSync string) peer.Report {
		replicas := map[string]peer.Progress{"c#1": {}, inSync: {InSync: true}}
		delete(replicas, "")
		return peer.Report{Identity: peer.Identity{ID: id}, Active: active, Replicas: replicas}
	}
	for name, c := range map[string]struct {
		self, other peer.Report
		want        bool
	}{
		"a replica in sync":           {report("a#1", false, ""), report("b#1", true, "a#1"), true},
		"a replica that is behind":    {report("a#1", false, ""), report("b#1", true, "c#1"), false},
		"no active":                   {report("a#1", false, ""), report("b#1", false, "a#1"), false},
		"the active, with a replica":  {report("a#1", true, "b#1"), report("b#1", false, ""), true},
		"the active, alone":           {report("a#1", true, ""), report("b#1", false, ""), false},
		"elected, and not yet active": {report("a#1", false, "b#1"), report("b#1", false, ""), false},
	} {
		if got := hasInSyncPeer(c.self, map[string]peer.Peer{"b": {Report: c.other}}); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
