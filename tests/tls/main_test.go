// Package tls runs real queue managers with TLS on their channels and between their instances.
package tls

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

// replicationIni has each instance use one repository for replication and, by default, for channels.
const replicationIni = "NativeHALocalInstance:\n   KeyRepository=ssl/key\n"

func repository(i *rig.Instance) string { return filepath.Join(i.Paths.DataDir, "ssl", "key") }

var buildTool sync.Once

// troikaTLS runs troika-tls, which must succeed.
func troikaTLS(t *testing.T, args ...string) string {
	t.Helper()
	buildTool.Do(func() {
		_, _ = os.ReadDir("../../cmd/internal/tlscmd") // so that the test cache sees a change to it
		if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", rig.BinDir(t),
			"../../cmd/troika-tls").CombinedOutput(); err != nil {
			t.Fatalf("building troika-tls: %v\n%s", err, output)
		}
	})
	return execute(t, filepath.Join(rig.BinDir(t), "troika-tls"), args...)
}

func execute(t *testing.T, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	var complaints strings.Builder
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s%s", program, args, err, output, &complaints)
	}
	return string(output)
}

func errorLog(i *rig.Instance) string {
	output, _ := os.ReadFile(i.OutputFile()) // An instance that has not run has none.
	return string(output)
}

// logs runs action, and waits until the instance has logged every text since.
func logs(t *testing.T, i *rig.Instance, action func(), texts ...string) {
	t.Helper()
	before := len(errorLog(i))
	action()
	for _, text := range texts {
		rig.Eventually(t, i.Name+" logs "+text,
			func() bool { return t.Failed() || strings.Contains(errorLog(i)[before:], text) })
	}
}

func contains(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("%q is missing from:\n%s", text, output)
		}
	}
}

// connect returns a connection that lasts until the test ends, at most.
func connect(t *testing.T, g *rig.Group, options client.Options) (*client.Conn, error) {
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	if options.ConnName == "" {
		options.ConnName = g.ConnName()
	}
	conn, err := client.Connect(ctx, g.Name, options)
	if err == nil {
		t.Cleanup(func() { _ = conn.Close() })
	}
	return conn, err
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
