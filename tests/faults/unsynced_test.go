//go:build faults

package faults

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troika-mq/troika/tests/rig"
)

// buildUnsynced builds a troika that takes a flag without effect for O_DSYNC. Its log still goes
// straight to the drive, but stays in the drive's cache.
func buildUnsynced(dir string) error {
	source, err := filepath.Abs("../../internal/disk/os.go")
	if err != nil {
		return err
	}
	text, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	changed, overlay := filepath.Join(dir, "os.go"), filepath.Join(dir, "overlay.json")
	replacements, err := json.Marshal(map[string]any{"Replace": map[string]string{source: changed}})
	err = errors.Join(err,
		os.WriteFile(changed, bytes.ReplaceAll(text, []byte("unix.O_DSYNC"), []byte("unix.O_NOCTTY")), 0o600),
		os.WriteFile(overlay, replacements, 0o600))
	if err != nil {
		return err
	}
	return rig.Build(dir, "-overlay", overlay)
}

func TestPowerCutBreaksTheLedgerWithoutSync(t *testing.T) {
	dir := t.TempDir()
	if err := buildUnsynced(dir); err != nil {
		t.Fatal(err)
	}
	l := startLab(t, filepath.Join(dir, "troika"), mustSetting(t, "SEED", 1))
	// The definitions must survive, or there would be no ledger to check.
	for _, i := range l.group.Instances {
		l.must(newDisk(i.Name).sync())
	}
	// A checkpoint flushes the drive, so one cut that comes right after it may lose nothing.
	for range 4 {
		l.traffic.AwaitWork(0)
		l.cutPowerToAll(l.cast(anyone))
		if err := l.awaitEndOrQuorum(); err != nil {
			t.Logf("as it should be, an instance has seen committed entries lost: %.60v", err)
			return
		}
		l.recover()
	}
	r := l.traffic.Drain()
	if len(r.Lost) == 0 {
		t.Fatal("a log that is never synced lost nothing: the lab's power cuts prove nothing")
	}
	t.Logf("as it should be, %v", r.Err())
}

// awaitEndOrQuorum returns the failure of an instance that has kept committed entries which both
// others have lost, and so ends. Otherwise it waits until all three are in sync.
func (l *lab) awaitEndOrQuorum() error {
	ctx, cancel := context.WithTimeout(l.t.Context(), rig.Patience)
	defer cancel()
	_, err := l.group.Group.WaitQuorum(ctx, len(l.group.Instances))
	if err != nil && strings.Contains(err.Error(), "which have been applied") {
		return err
	}
	l.must(err)
	return nil
}
