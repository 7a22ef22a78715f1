package installer

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/layout"
)

var small = Options{Template: config.Template{Log: config.Log{FilePages: 64, PrimaryFiles: 2, SecondaryFiles: 1}}}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func create(t *testing.T, root layout.Root, name string) layout.QueueManager {
	t.Helper()
	qm, err := root.QueueManager(name)
	must(t, err)
	must(t, Create(qm, small))
	return qm
}

func remains(qm layout.QueueManager) []string {
	paths, _ := filepath.Glob(filepath.Join(string(qm.Root), "*", "*"))
	return paths
}

// Create and Delete pass through the same states, in opposite orders.
func TestACrashLeavesRemainsThatAreSweptAway(t *testing.T) {
	for steps := range 5 {
		for _, again := range []string{"create", "delete"} {
			t.Run(fmt.Sprint(steps, again), func(t *testing.T) {
				qm := create(t, layout.Root(t.TempDir()), "QM1")
				must(t, setMark(qm))
				for _, path := range []string{qm.Root.MQSIni(), qm.LogDir, qm.RunDir, qm.DataDir}[:steps] {
					must(t, os.RemoveAll(path))
				}
				if _, err := Claim(qm); !errors.Is(err, ErrNotFound) {
					t.Fatalf("starting the remains gave %v", err)
				}
				if list, err := List(qm.Root); err != nil || len(list) != 0 {
					t.Fatalf("the list is %v, %v", list, err)
				}
				if again == "create" {
					must(t, Create(qm, small))
					must(t, Check(qm))
				}
				must(t, Delete(qm))
				if left := remains(qm); len(left) != 0 {
					t.Fatalf("%q are left", left)
				}
			})
		}
	}
}

func TestDataSurvivesTheLossOfMQSIni(t *testing.T) {
	qm := create(t, layout.Root(t.TempDir()), "QM1")
	must(t, os.Remove(qm.Root.MQSIni()))
	if err := Create(qm, small); !errors.Is(err, ErrExists) {
		t.Errorf("creating gave %v", err)
	}
	if err := Delete(qm); !errors.Is(err, ErrNotFound) {
		t.Errorf("deleting gave %v", err)
	}
	if !present(qm.Ini()) {
		t.Error("the data is gone")
	}
}

func TestAClaimKeepsOthersOut(t *testing.T) {
	qm := create(t, layout.Root(t.TempDir()), "QM1")
	lock, err := Claim(qm)
	must(t, err)
	if err := Delete(qm); !errors.Is(err, ErrRunning) {
		t.Errorf("deleting gave %v", err)
	}
	must(t, lock.Close())
	must(t, Delete(qm))
}

func TestConcurrentCreatesAreAllListed(t *testing.T) {
	root := layout.Root(filepath.Join(t.TempDir(), "new", "root"))
	const n = 8
	var creating sync.WaitGroup
	for i := range n {
		creating.Go(func() {
			qm, _ := root.QueueManager(fmt.Sprint("QM", i))
			if err := Create(qm, small); err != nil {
				t.Error(err)
			}
		})
	}
	creating.Wait()
	if list, err := List(root); err != nil || len(list) != n {
		t.Errorf("%d are listed, %v", len(list), err)
	}
}

func TestAFailedCreateLeavesNothing(t *testing.T) {
	root := layout.Root(t.TempDir())
	must(t, os.MkdirAll(filepath.Join(root.MQSIni()+".new", "obstacle"), 0o755))
	qm, _ := root.QueueManager("QM1")
	if err := Create(qm, small); err == nil {
		t.Fatal("it was created though mqs.ini cannot be written")
	}
	if present(qm.DataDir) || present(qm.LogDir) || incomplete(qm) {
		t.Errorf("%q are left", remains(qm))
	}
}

func TestDataIsClosedToOthers(t *testing.T) {
	qm := create(t, layout.Root(t.TempDir()), "QM1")
	for path, want := range map[string]os.FileMode{qm.LogDir: 0o700, qm.DataDir: 0o750, qm.RunDir: 0o755} {
		info, err := os.Stat(path)
		must(t, err)
		if got := info.Mode().Perm(); got != want {
			t.Errorf("%s has mode %o, want %o", path, got, want)
		}
	}
}
