// Package e2e runs the real commands as an administrator would. Each file in testdata is a script
// of commands and the output and exit codes that they must give; commands_test.go has the words that
// the scripts use beyond testscript's own.
package e2e

import (
	"context"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/tests/rig"
)

func TestMain(m *testing.M) {
	if os.Getenv(parentVariable) != "" {
		beParent(os.Args[1], os.Args[2])
		return
	}
	os.Exit(rig.Main(m))
}

func TestScripts(t *testing.T) { runScripts(t, "testdata") }

func runScripts(t *testing.T, dir string, variables ...string) {
	bin := rig.BinDir(t)
	testscript.Run(t, testscript.Params{
		Dir:  dir,
		Cmds: commands,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, variables...)
			env.Setenv("PATH", bin+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Setenv(layout.RootVariable, filepath.Join(env.WorkDir, "hosts", "local"))
			env.Defer(func() { endInstances(t, env.WorkDir) })
			return nil
		},
	})
}

// instances returns every queue manager on every one of a script's hosts.
func instances(work string) []layout.QueueManager {
	var all []layout.QueueManager
	roots, _ := filepath.Glob(filepath.Join(work, "hosts", "*"))
	for _, root := range roots {
		list, _ := installer.List(layout.Root(root)) // A script may have broken mqs.ini on purpose.
		all = append(all, list...)
	}
	return all
}

// endInstances kills what a script has left running, and fails the test if an instance has crashed.
func endInstances(t *testing.T, work string) {
	for _, qm := range instances(work) {
		if status := control.Inspect(context.Background(), qm); !status.State.Ended() && status.PID != 0 {
			if err := syscall.Kill(status.PID, syscall.SIGKILL); err != nil {
				t.Errorf("killing %s: %v", qm.DataDir, err)
			}
			rig.Eventually(t, "the instance is gone",
				func() bool { return control.Inspect(context.Background(), qm).State.Ended() })
		}
		if crash, _ := os.ReadFile(filepath.Join(filepath.Dir(qm.ErrorLog()), "stderr.log")); len(crash) > 0 {
			t.Errorf("%s printed:\n%.6000s", qm.DataDir, crash)
		}
	}
}
