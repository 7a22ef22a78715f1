//go:build filesystems

// Package filesystems runs queue managers on real file systems of unusual kinds, on loop devices.
// "make filesystems" runs it as root, in a mount namespace that takes the mounts with it.
package filesystems

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/tests/rig"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, line ...string) string {
	t.Helper()
	output, err := exec.Command(line[0], line[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(line, " "), err, output)
	}
	return strings.TrimSpace(string(output))
}

// mount makes a file system on a disk with sectors of a given size, and returns its directory.
func mount(t *testing.T, sector string, mkfs ...string) string {
	image, dir := filepath.Join(t.TempDir(), "image"), t.TempDir()
	run(t, "truncate", "--size=400M", image)
	device := run(t, "losetup", "--find", "--show", "--sector-size", sector, image)
	defer run(t, "losetup", "--detach", device) // It stays for as long as it is mounted.
	run(t, append(mkfs, device)...)
	run(t, "mount", device, dir)
	t.Cleanup(func() { must(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	return dir
}

func syncAll(t *testing.T, dir string) { run(t, "sync", "--file-system", dir) }

// fill takes all free space, also what an instance frees meanwhile, and returns a way to give it back.
func fill(t *testing.T, dir string) (free func()) {
	file, err := os.Create(filepath.Join(dir, "ballast"))
	must(t, err)
	defer file.Close()
	for _, size := range []int{1 << 20, 4096, 4096} {
		for piece := make([]byte, size); !errors.Is(err, unix.ENOSPC); {
			must(t, err)
			_, err = file.Write(piece)
		}
		err = nil
		syncAll(t, dir)
	}
	return func() {
		must(t, os.Remove(file.Name()))
		syncAll(t, dir)
	}
}

func startWithMessages(t *testing.T, options rig.Options) *rig.Group {
	g := rig.Start(t, options)
	g.MQSC("DEFINE QLOCAL(Q) DEFPSIST(YES)")
	g.Active().Run(strings.Repeat("payment\n", 300), "amqsput", "Q", g.Name)
	return g
}

func expectDepth(t *testing.T, g *rig.Group, depth string) {
	t.Helper()
	if output := g.MQSC("DISPLAY QLOCAL(Q) CURDEPTH"); !strings.Contains(output, "CURDEPTH("+depth+")") {
		t.Fatalf("the depth is not %s:\n%s", depth, output)
	}
}

func drain(g *rig.Group) {
	g.Active().Run("", "dmpmqmsg", "-m", g.Name, "-I", "Q", "-f", "stdout", "-t", "1")
}

func TestFullBtrfsRestartsAndDrains(t *testing.T) {
	dir := mount(t, "512", "mkfs.btrfs", "-q")
	g := startWithMessages(t, rig.Options{Dir: dir, Single: true, CreateFlags: []string{"-lf", "256"}})
	fill(t, dir)
	g.Instances[0].Kill()
	g.Instances[0].Start()
	expectDepth(t, g, "300")
	drain(g)
	expectDepth(t, g, "0")
}

func TestFullBtrfsUnderASnapshotWaitsForRoom(t *testing.T) {
	dir := mount(t, "512", "mkfs.btrfs", "-q")
	g := startWithMessages(t, rig.Options{Dir: dir, Single: true, CreateFlags: []string{"-lf", "256"}})
	i := g.Instances[0]
	run(t, "btrfs", "subvolume", "snapshot", dir, filepath.Join(dir, "snapshot"))
	free := fill(t, dir)
	rig.Eventually(t, "a write finds no room", func() bool {
		_, _ = i.Instance.Run(t.Context(), "DEFINE QLOCAL(OTHER) REPLACE", "runmqsc", g.Name) // It fails in the end.
		return i.Status(t.Context()).State != control.Running
	})
	free()
	expectDepth(t, g, "300")
	must(t, i.Failure())
}

func TestLargeSectors(t *testing.T) {
	for name, options := range map[string]rig.Options{"single": {Single: true}, "shared": {Shared: true}, "group": {}} {
		t.Run(name, func(t *testing.T) {
			options.Dir = mount(t, "16384", "mkfs.xfs", "-q", "-b", "size=16384", "-s", "size=16384")
			options.CreateFlags = []string{"-lf", "255"} // An extent ends in the middle of a sector.
			g := startWithMessages(t, options)
			active := g.Active()
			active.Kill()
			active.Start()
			expectDepth(t, g, "300")
			g.Active().Run("", "verify", g.Name)
			drain(g)
			expectDepth(t, g, "0")
		})
	}
}

func TestLogMovesToLargeSectors(t *testing.T) {
	dir := t.TempDir()
	g := startWithMessages(t, rig.Options{Dir: dir, Single: true, CreateFlags: []string{"-lf", "64"}})
	i := g.Instances[0]
	i.Stop()
	large := mount(t, "16384", "mkfs.xfs", "-q", "-b", "size=16384", "-s", "size=16384")
	run(t, "cp", "-a", i.Paths.LogDir+"/.", large)
	run(t, "mount", "--bind", large, i.Paths.LogDir)
	defer func() { must(t, unix.Unmount(i.Paths.LogDir, unix.MNT_DETACH)) }()
	i.Start()
	expectDepth(t, g, "300")
	drain(g)
	i.Kill()
	i.Start()
	expectDepth(t, g, "0")
	i.Stop()
}

// copiedExtents returns how many extents lack the attribute of "chattr +C".
func copiedExtents(t *testing.T, i *rig.Instance) (n int) {
	const noCopyOnWrite = 0x00800000
	paths, err := filepath.Glob(filepath.Join(i.Paths.LogDir, "active", "*.LOG"))
	must(t, err)
	for _, path := range paths {
		file, err := os.Open(path)
		if errors.Is(err, os.ErrNotExist) {
			return len(paths) // It has just been recycled, so nothing is known yet.
		}
		must(t, err)
		flags, err := unix.IoctlGetUint32(int(file.Fd()), unix.FS_IOC_GETFLAGS)
		must(t, errors.Join(err, file.Close()))
		if flags&noCopyOnWrite == 0 {
			n++
		}
	}
	return n
}

func TestExtentsThatBtrfsCopiesAreReplaced(t *testing.T) {
	g := startWithMessages(t,
		rig.Options{Dir: mount(t, "512", "mkfs.btrfs", "-q"), Single: true, CreateFlags: []string{"-lf", "64"}})
	i := g.Instances[0]
	i.Stop()
	if n := copiedExtents(t, i); n > 0 {
		t.Fatalf("%d new extents are copied on write", n)
	}
	log := i.Paths.LogDir
	must(t, os.Rename(log, log+".old"))
	run(t, "cp", "-r", "--reflink=never", log+".old", log)
	if copiedExtents(t, i) == 0 {
		t.Fatal("the copy has kept the attribute")
	}
	i.Start()
	rig.Eventually(t, "all extents are overwritten in place", func() bool {
		g.MQSC(strings.Repeat("DEFINE QLOCAL(OTHER) REPLACE\n", 100))
		return copiedExtents(t, i) == 0
	})
	expectDepth(t, g, "300")
}
