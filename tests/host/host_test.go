// Package host follows docs/start/native-ha.md with real processes: systemd's side of an instance, health
// checks, upgrades and troika doctor.
package host

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/troika-mq/troika/tests/rig"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

// smallLog has extents of 256 KB, which are quick to make.
var smallLog = []string{"-lf", "64"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	t.Cleanup(cancel)
	return ctx
}

// try runs a command line, split at spaces, on an instance's host.
func try(t *testing.T, host *rig.Instance, line string) (output string, code int) {
	t.Helper()
	output, err := host.Instance.Run(patient(t), "", strings.Fields(line)...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return output, exit.ExitCode()
	}
	must(t, err)
	return output, 0
}

// await repeats a command line until it gives this exit code and prints all that is wanted, since
// an election can come at any time.
func await(t *testing.T, host *rig.Instance, line string, code int, wanted ...string) (output string) {
	t.Helper()
	got, done := 0, false
	defer func() {
		if !done {
			t.Logf("wanted exit code %d and %q; the last was %d:\n%s", code, wanted, got, output)
		}
	}()
	rig.Eventually(t, line+" on "+host.Name+" answers as wanted", func() bool {
		output, got = try(t, host, line)
		done = got == code
		for _, want := range wanted {
			done = done && strings.Contains(output, want)
		}
		return done
	})
	return output
}

func appendIni(t *testing.T, host *rig.Instance, text string) {
	t.Helper()
	content, err := os.ReadFile(host.Paths.Ini())
	must(t, err)
	must(t, os.WriteFile(host.Paths.Ini(), append(content, text...), 0o640))
}
