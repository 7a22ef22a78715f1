package ha

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/disk"
)

func (i *instance) aside(label string) bool {
	found, _ := filepath.Glob(filepath.Join(i.config.Dir, label+"-*"))
	return len(found) > 0
}

// flip changes one bit wherever a text lies in the files that match, and returns the last of them.
func (i *instance) flip(pattern string, text []byte) (harmed string) {
	i.t.Helper()
	paths, _ := filepath.Glob(filepath.Join(i.config.Dir, pattern))
	for _, path := range paths {
		content, err := os.ReadFile(path)
		must(i.t, err)
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_SYNC, 0)
		must(i.t, err)
		for at := bytes.Index(content, text); at >= 0; at = bytes.Index(content, text) {
			content[at+2] ^= 1
			_, err = file.WriteAt(content[at+2:at+3], int64(at+2))
			must(i.t, err)
			harmed = path
		}
		must(i.t, file.Close())
	}
	if harmed == "" {
		i.t.Fatalf("%.20q is in no %s", text, pattern)
	}
	return harmed
}

func TestLaggardCatchesUpFromACheckpointUnderLoad(t *testing.T) {
	g := runningGroup(t)
	_, away, _ := g.roles()
	away.stop()
	for n := range 40 {
		g.commit(keep(50000, n))
	}
	g.churn(30)
	away.start()
	g.churn(10)
	if g.settle(); away.keeper.resets < 2 {
		t.Error("it caught up from the log, so this test shows nothing")
	}
	away.stop()
	away.start()
	g.settle()
}

func TestDamagedReplicaRepairsItself(t *testing.T) {
	old, recent := keep(300, 1001), keep(300, 1002)
	for name, harm := range map[string]func(*instance){
		"extent":    func(i *instance) { i.flip("active/*.LOG", recent) },
		"kept file": func(i *instance) { i.flip("kept/*", old) },
		"metadata":  func(i *instance) { i.flip("instance.db", []byte(`"Term"`)) },
		"no metadata": func(i *instance) {
			must(i.t, os.Remove(filepath.Join(i.config.Dir, "instance.db")))
		},
		"no extents": func(i *instance) { must(i.t, os.RemoveAll(filepath.Join(i.config.Dir, "active"))) },
	} {
		t.Run(name, func(t *testing.T) {
			g := runningGroup(t)
			g.commit(old)
			g.churn(8)
			g.commit(recent)
			g.settle()
			_, replica, _ := g.roles()
			must(t, replica.Checkpoint(t.Context()))
			id := replica.ownIdentity().ID
			replica.stop()
			harm(replica)
			if _, err := Verify(t.Context(), replica.config, &keeper{}); !disk.IsDamage(err) {
				t.Errorf("verifying gave %v", err)
			}
			replica.start()
			if g.settle(); replica.ownIdentity().ID == id {
				t.Error("it has kept its id")
			}
			eventually(t, "the damaged files are gone", func() bool { return !replica.aside(damagedLabel) })
		})
	}
}

func TestActiveThatFindsDamageHandsOver(t *testing.T) {
	g := patientGroup(t)
	lsn := g.commit(keep(300, 1001))
	g.churn(8)
	g.settle()
	active, one, _ := g.roles()
	_, w := g.activeOf(active)
	must(t, active.Checkpoint(t.Context()))
	active.flip("kept/*", keep(300, 1001))
	if data, err := w.Read(lsn); !disk.IsDamage(err) || !w.over() {
		t.Fatalf("read %.20q, %v", data, err)
	}
	expectElection(t, one, active, "its log is damaged")
	g.settle()
}

func TestDamagedInstanceLeavesItsFilesUntilAMajorityWorks(t *testing.T) {
	g := runningGroup(t)
	g.commit(keep(300, 1001))
	g.settle()
	damaged, sound := g.all[0], g.all[1]
	for _, i := range g.all {
		i.stop()
	}
	damaged.flip("active/*.LOG", keep(300, 1001))
	damaged.start()
	sound.start()
	staysLeaderless(t, damaged, sound)
	if damaged.aside(damagedLabel) || !strings.Contains(damaged.Status().Waiting, "is damaged") {
		t.Errorf("it is waiting for %q, or has moved its files", damaged.Status().Waiting)
	}
	g.all[2].start()
	g.settle()
}

func TestSingleInstanceNamesDamageAndDeletesNothing(t *testing.T) {
	g, i := runningSingle(t)
	g.commit(keep(300, 1001))
	i.stop()
	path := i.flip("active/*.LOG", keep(300, 1001))
	if err := i.open(); !disk.IsDamage(err) || !strings.Contains(err.Error(), path) {
		t.Fatalf("got %v", err)
	}
	mended := keep(300, 1001)
	mended[2] ^= 1
	i.flip("active/*.LOG", mended)
	i.start()
	g.settle()

	i.wipe()
	if err := i.open(); !disk.IsDamage(err) {
		t.Errorf("starting without a log gave %v", err)
	}
}

// tearLastBatch stops an instance as a power cut would, and damages the batch that holds a text.
func (i *instance) tearLastBatch(text []byte) {
	i.stop()
	path := i.flip("active/*.LOG", text)
	content, err := os.ReadFile(path)
	must(i.t, err)
	clear(content[disk.RoundUp(bytes.Index(content, text[10:]), disk.PageSize):]) // the seal that a clean stop adds
	must(i.t, os.WriteFile(path, content, 0))
}

func TestTornTailCannotElectALogWithoutIt(t *testing.T) {
	g := runningGroup(t)
	holder, torn, behind := g.roles()
	behind.stop()
	g.commit(keep(300, 1001))
	torn.tearLastBatch(keep(300, 1001))
	holder.stop()
	torn.start()
	behind.start()
	staysLeaderless(t, torn, behind)
	if !strings.Contains(torn.Status().Waiting, "cut short") {
		t.Errorf("it is waiting for %q", torn.Status().Waiting)
	}
	holder.start()
	g.settle()
}

func TestTornTailThatNobodyHoldsIsForgottenOnceAllAreHeard(t *testing.T) {
	g := runningGroup(t)
	g.commit(keep(300, 1001))
	g.settle()
	clear(g.confirmed)
	for _, i := range g.all {
		g.isolate(i)
	}
	for _, i := range g.all {
		i.tearLastBatch(keep(300, 1001))
	}
	g.heal()
	for _, i := range g.all {
		i.start()
	}
	g.commit(keep(10, 1))
	g.settle()
}

func TestBackupSeedsANewGroup(t *testing.T) {
	old, single := runningSingle(t)
	old.churn(8)
	old.settle()
	var backup bytes.Buffer
	info, err := single.Backup(t.Context(), &backup)
	must(t, err)
	g := newGroup(t)
	g.confirmed = maps.Clone(old.confirmed)
	restore := func(config Config, b []byte) error {
		r := bytes.NewReader(b)
		if _, err := ReadBackupInfo(r); err != nil {
			return err
		}
		return Restore(t.Context(), config, &keeper{}, r)
	}
	flipped := bytes.Clone(backup.Bytes())
	flipped[len(flipped)-9] ^= 1
	for _, bad := range [][]byte{backup.Bytes()[:backup.Len()-1], flipped, []byte("some other file")} {
		if restore(newInstance(t, "").config, bad) == nil {
			t.Error("a bad backup was restored")
		}
	}

	seed := g.all[1]
	must(t, restore(seed.config, backup.Bytes()))
	seed.start()
	eventually(t, "it leads", func() bool { return seed.report().Active })
	if !seed.running().seeding() {
		t.Error("the seed serves alone")
	}
	g.all[0].start()
	g.all[2].start()
	if g.settle(); seed.Status().ID == info.ID {
		t.Error("the new group has the old one's id")
	}
}

func FuzzReadBackupInfo(f *testing.F) {
	f.Add([]byte(backupMagic))
	f.Fuzz(func(t *testing.T, b []byte) {
		if info, err := ReadBackupInfo(bytes.NewReader(b)); err == nil && info.Format != backupFormat {
			t.Fatal("another format was accepted")
		}
	})
}

func TestNewActiveHoldsTheLogThatTheOldOneWillNeed(t *testing.T) {
	g := runningGroup(t)
	for n := range 80 {
		g.commit(keep(50000, n))
	}
	g.settle()
	old, one, two := g.roles()
	eventually(t, "both have its last report", func() bool {
		last := old.report().Last
		return one.network.Peers()[old.config.Instance].Last == last && two.network.Peers()[old.config.Instance].Last == last
	})
	old.stop()
	g.churn(8)
	old.start()
	if g.settle(); old.keeper.resets > 1 {
		t.Error("it was sent all live records instead of the little that it lacked")
	}
}
