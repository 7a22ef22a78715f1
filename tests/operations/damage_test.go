package operations

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/troika-mq/troika/tests/rig"
)

const marked = "the payment that the disk spoils"

// putMarked leaves the marked message well behind the log's last write, where damage cannot pass for
// a power cut.
func putMarked(t *testing.T, g *rig.Group) []string {
	t.Helper()
	sent := append([]string{marked}, payments(5, 5000)...)
	put(t, remote(g), sent...)
	return sent
}

// filesOf returns the content of each file of the instance's log.
func filesOf(t *testing.T, host *rig.Instance) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, filepath.WalkDir(host.Paths.LogDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content, _ := os.ReadFile(path) // A running instance may have renamed it.
			files[path] = string(content)
		}
		return err
	}))
	return files
}

// spoil flips a bit of the marked message, and returns the file that holds it.
func spoil(t *testing.T, host *rig.Instance) (spoiled string) {
	t.Helper()
	rig.Eventually(t, "the marked message is on disk", func() bool {
		for path, content := range filesOf(t, host) {
			if at := bytes.Index([]byte(content), []byte(marked)); at >= 0 {
				file, err := os.OpenFile(path, os.O_WRONLY, 0)
				must(t, err)
				_, err = file.WriteAt([]byte{marked[0] ^ 1}, int64(at))
				must(t, err)
				must(t, file.Close())
				spoiled = path
			}
		}
		return spoiled != ""
	})
	return spoiled
}

func TestDamageOnASingleInstance(t *testing.T) {
	g := startSingle(t)
	host := g.Instances[0]
	sent := putMarked(t, g)
	backup := filepath.Join(t.TempDir(), "backup")
	run(t, host, "backup QM1 "+backup, 0)
	run(t, host, "verify QM1", 0, "is sound")
	host.Stop()
	run(t, host, "verify QM1", 0, "is sound")

	host.Start()
	g.Active()
	file := spoil(t, host)
	named := []string{"AMQ7017S", file + " is damaged", "Nothing has been deleted", "troika restore"}
	run(t, host, "verify QM1", 23, named...)
	if err := host.Wait(patient(t)); err == nil {
		t.Fatal("the damaged instance has ended as if all were well")
	}
	before := filesOf(t, host)
	must(t, os.Remove(host.Paths.ErrorLog()))
	run(t, host, "strmqm QM1", 23, named...)
	contains(t, readFile(t, host.Paths.ErrorLog()), named...)
	run(t, host, "verify QM1", 23, named...)
	run(t, host, "backup QM1 "+backup+"2", 23, named...)
	if !maps.Equal(filesOf(t, host), before) {
		t.Error("the damaged log has been changed")
	}

	restoreOnto(t, host, backup)
	host.Start()
	run(t, g.Active(), "release QM1", 0)
	holds(t, remote(g), sent...)
}

func TestDamageInAGroupIsRepaired(t *testing.T) {
	g := startGroup(t)
	sent := putMarked(t, g)
	for _, role := range []int{2, 0} { // a replica, and then the active
		host := g.Settled()[role]
		must(t, os.Remove(host.Paths.ErrorLog())) // The same host has both roles in turn.
		file := spoil(t, host)
		run(t, host, "verify QM1", 23, file+" is damaged", "repairs itself")
		logged(t, host, file+" is damaged")
		logged(t, host, "is repaired and in sync")
		awaitHealth(t, host, "healthy")
		run(t, host, "verify QM1", 0, "is sound")
		run(t, host, "ha switch QM1 --to "+host.Name, 0)
	}
	holds(t, remote(g), sent...)
}
