package lease

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newDir(t *testing.T) string {
	t.Parallel()
	dir := t.TempDir()
	must(t, Create(dir))
	return dir
}

func acquire(t *testing.T, dir string, waiting bool) *Lease {
	t.Helper()
	l, err := Acquire(dir, true)
	must(t, err)
	t.Cleanup(func() { _ = l.Close() })
	if l.Waiting() != waiting {
		t.Fatalf("Waiting is %v", l.Waiting())
	}
	return l
}

func TestOnlyOneHostCreates(t *testing.T) {
	if err := Create(newDir(t)); !errors.Is(err, fs.ErrExist) {
		t.Errorf("a second Create gave %v", err)
	}
}

func TestStandbyTakesOverAndMakesRoomForAnother(t *testing.T) {
	dir := newDir(t)
	active, standby := acquire(t, dir, false), acquire(t, dir, true)
	over, cancel := context.WithCancel(t.Context())
	cancel()
	if err := standby.Await(over); !errors.Is(err, context.Canceled) {
		t.Fatalf("with the active alive, Await gave %v", err)
	}
	must(t, active.Close())
	must(t, standby.Await(t.Context()))
	must(t, standby.Held())
	acquire(t, dir, true)
}

// The word stays in the file for a standby that was too slow to hear it, and binds no later start.
func TestDismissal(t *testing.T) {
	dir := newDir(t)
	active, standby := acquire(t, dir, false), acquire(t, dir, true)
	must(t, errors.Join(active.Dismiss(), active.Close()))
	if err := standby.Await(t.Context()); !errors.Is(err, ErrDismissed) {
		t.Fatalf("Await gave %v", err)
	}
	must(t, standby.Close())
	active, standby = acquire(t, dir, false), acquire(t, dir, true)
	must(t, errors.Join(active.Close(), standby.Await(t.Context())))
}

func replaceFiles(t *testing.T, dir string) {
	must(t, errors.Join(os.Remove(filepath.Join(dir, activeName)), os.Remove(filepath.Join(dir, standbyName)),
		Create(dir)))
}

func TestReplacedLockFiles(t *testing.T) {
	dir := newDir(t)
	active, standby := acquire(t, dir, false), acquire(t, dir, true)
	replaceFiles(t, dir)
	if active.Held() == nil {
		t.Error("the active instance believes in a lock that nobody else can see")
	}
	must(t, standby.Await(t.Context()))
	must(t, standby.Held())
}

func TestMountOptions(t *testing.T) {
	for line, want := range map[string]string{
		"nfs4 vers=4.2,hard,local_lock=none":  "",
		"nfs4 vers=4.0,hard,local_lock=none":  "",
		"cifs vers=3.1.1,hard,cache=strict":   "",
		"cifs vers=3.1.1,hard,nobrl":          "nobrl hides",
		"smb3 hard,cache=loose":               "cache=loose lets",
		"cifs soft":                           "soft lets",
		"fuse.sshfs rw":                       "FUSE",
		"fuseblk rw":                          "FUSE",
		"virtiofs rw":                         "FUSE",
		"9p trans=virtio":                     "not known to hold",
		"vboxsf rw":                           "not known to hold",
		"gfs2 rw":                             "",
		"gfs2 localflocks":                    "localflocks hides",
		"ocfs2 heartbeat=local":               "cluster stack",
		"lustre localflock":                   "localflock hides",
		"ext4 rw":                             "",
		"nfs vers=3,hard,local_lock=none":     "vers=3",
		"nfs4 vers=4.1,soft,local_lock=none":  "soft lets",
		"nfs4 vers=4.1,softerr":               "softerr lets",
		"nfs4 vers=4.2,hard,nocto":            "nocto lets",
		"nfs vers=3,nolock,local_lock=all":    "nolock hides",
		"nfs4 vers=4.2,hard,local_lock=posix": "local_lock=posix",
		"nfs4 vers=4.2,hard,local_lock=flock": "local_lock=flock",
	} {
		kind, options, _ := strings.Cut(line, " ")
		m := Mount{Point: "/share", Type: kind, Options: map[string]string{}}
		for option := range strings.SplitSeq(options, ",") {
			key, value, _ := strings.Cut(option, "=")
			m.Options[key] = value
		}
		switch err := m.Check(); {
		case want == "" && err == nil:
		case want == "" || err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), RightOptions):
			t.Errorf("%s gave %v", line, err)
		}
	}
}

const mountStats = "device /dev/vda mounted on / with fstype ext4\n" +
	"device s:/ mounted on /share2 with fstype nfs4 statvers=1.1\n\tnfsv4:\tsessions,lease_time=20,lease_expired=0\n" +
	"device s:/ mounted on /old with fstype nfs4 statvers=1.1\n\tnfsv4:\tsessions\n" +
	"device s:/ mounted on /share with fstype nfs4 statvers=1.1\n\tnfsv4:\tsessions,lease_time=90,lease_expired=0\n"

func TestLeaseOfAMount(t *testing.T) {
	for point, want := range map[string]time.Duration{"/share": 90 * time.Second, "/share2": 20 * time.Second,
		"/old": shortestLease} {
		if got := leaseIn(mountStats, point); got != want {
			t.Errorf("%s has a lease of %v", point, got)
		}
	}
}

func TestConcurrentWritesNoticesLostWrites(t *testing.T) {
	d := &writeTest{dir: t.TempDir()}
	slot, err := open(newDir(t), activeName, 0)
	must(t, err)
	defer slot.Close()
	d.slots = [2]*lockFile{slot, slot}
	must(t, os.WriteFile(filepath.Join(d.dir, "lines"), []byte(expectedText(3)[len(expectedText(1)):]), 0o600))
	if _, err := d.turn(); err == nil || !strings.Contains(err.Error(), "does not hold") {
		t.Errorf("a missing line gave %v", err)
	}
}

func FuzzDecoders(f *testing.F) {
	f.Add(mountStats)
	f.Add(`{"version":1,"host":"a","permitsStandby":true}` + "\x00\x00")
	f.Fuzz(func(t *testing.T, text string) {
		decodeHolder([]byte(text))
		if lease := leaseIn(text, "/share"); lease < shortestLease {
			t.Errorf("a lease of %v", lease)
		}
	})
}
