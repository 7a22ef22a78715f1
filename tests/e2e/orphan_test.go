package e2e

import (
	"context"
	"io"
	"os"
	"os/exec"
	"testing"

	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tools/localgroup"
)

// parentVariable makes the test binary the parent of a queue manager instead.
const parentVariable = "TROIKA_TEST_PARENT"

// beParent runs an instance under dir until standard input ends.
func beParent(binary, dir string) {
	group, err := localgroup.Start(context.Background(),
		localgroup.Options{Binary: binary, Dir: dir, Single: true, CreateFlags: []string{"-lf", "64"}})
	if err != nil {
		panic(err)
	}
	defer group.Close()
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func TestALocalGroupDiesWithItsParent(t *testing.T) {
	dir := t.TempDir()
	parent := exec.Command(os.Args[0], rig.Binary(t), dir)
	parent.Env = append(os.Environ(), parentVariable+"=1")
	input, err := parent.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	defer input.Close()
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	qm, _ := layout.Root(dir + "/alpha").QueueManager("QM1")
	state := func() control.State { return control.Inspect(t.Context(), qm).State }
	rig.Eventually(t, "the instance runs", func() bool { return state() == control.Running })
	if err := parent.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = parent.Wait() // It reports the kill.
	rig.Eventually(t, "the instance is dead", func() bool { return state() == control.EndedUnexpectedly })
}
