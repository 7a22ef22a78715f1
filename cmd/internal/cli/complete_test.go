package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/layout"
)

func TestCompletion(t *testing.T) {
	root := t.TempDir()
	t.Setenv(layout.RootVariable, root)
	ini := "QueueManager:\r\n  name = QM1\r\nQueueManager:\r\n  Name=PAY\r\n"
	if err := os.WriteFile(filepath.Join(root, "mqs.ini"), []byte(ini), 0o600); err != nil {
		t.Fatal(err)
	}
	status := Command{Name: "status", Usage: "[QMGR]", Run: probe.Run}
	commands := []Command{probe, Jobs("ha", "", 0, []Command{status, {Name: "switch"}})}
	for line, want := range map[string]string{
		"":               "probe ha",
		"pr":             "probe",
		"-":              "",
		"ha s":           "status switch",
		"ha status --r":  "--rate",
		"ha status ":     "QM1 PAY",
		"ha status -x Q": "QM1",
		"probe -":        "-n -rate -t -tp -x",
		"probe fail ":    "",
	} {
		var output strings.Builder
		args := append([]string{completeFlag}, strings.Split(line, " ")...)
		code := dispatch("troika", commands, &Call{Args: args, Stdout: &output, Stderr: &output})
		if got := strings.Join(strings.Fields(output.String()), " "); code != 0 || got != want {
			t.Errorf("%q: got %d %q, want %q", line, code, got, want)
		}
	}
}
