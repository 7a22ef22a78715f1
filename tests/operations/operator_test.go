// Package operations follows each runbook of docs/operate/operations.md with real processes.
package operations

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

const queue = "PAYMENTS"

// smallLog has extents of 256 KB, so that a few messages fill several.
var smallLog = []string{"-lf", "64"}

func startGroup(t *testing.T) *rig.Group { return start(t, rig.Options{CreateFlags: smallLog}) }
func startSingle(t *testing.T) *rig.Group {
	return start(t, rig.Options{CreateFlags: smallLog, Single: true})
}

func start(t *testing.T, options rig.Options) *rig.Group {
	t.Helper()
	g := rig.Start(t, options)
	g.MQSC("DEFINE QLOCAL(" + queue + ") DEFPSIST(YES)")
	return g
}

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
func try(t *testing.T, host *rig.Instance, input, line string) (output string, code int) {
	t.Helper()
	output, err := host.Instance.Run(patient(t), input, strings.Fields(line)...)
	if exit := (*exec.ExitError)(nil); errors.As(err, &exit) {
		return output, exit.ExitCode()
	}
	must(t, err)
	return output, 0
}

// run fails the test unless the command line gives this exit code and prints all that is wanted.
func run(t *testing.T, host *rig.Instance, line string, code int, wanted ...string) string {
	t.Helper()
	output, got := try(t, host, "", line)
	if got != code {
		t.Fatalf("%s on %s: exit code %d, want %d:\n%s", line, host.Name, got, code, output)
	}
	contains(t, output, wanted...)
	return output
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

// logged waits until the instance's error log has the text.
func logged(t *testing.T, host *rig.Instance, text string) {
	t.Helper()
	rig.Eventually(t, fmt.Sprintf("the error log of %s says %q", host.Name, text), func() bool {
		content, _ := os.ReadFile(host.Paths.ErrorLog())
		return strings.Contains(string(content), text)
	})
}

// A view is the output of "troika ha status --json", as a script reads it.
type view struct {
	Health, Active, Waiting string
	Restored                struct {
		BackupTime time.Time
		Held       bool
	}
	Instances []struct{ Name, State, Address string }
	Elections []struct {
		Time          time.Time
		From, To, Why string
	}
}

func statusOn(t *testing.T, host *rig.Instance) (v view) {
	t.Helper()
	output, _ := try(t, host, "", "ha status QM1 --json")
	if err := json.Unmarshal([]byte(output), &v); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	return v
}

func awaitHealth(t *testing.T, host *rig.Instance, health string) (v view) {
	t.Helper()
	rig.Eventually(t, host.Name+" says "+health, func() bool {
		v = statusOn(t, host)
		return v.Health == health
	})
	return v
}

func remote(g *rig.Group) client.Options {
	return client.Options{ConnName: g.ConnName(), Channel: rig.Channel, WaitForActive: true}
}

func open(t *testing.T, options client.Options) (*client.Conn, *client.Queue) {
	t.Helper()
	conn, err := client.Connect(patient(t), "QM1", options)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	q, err := conn.Open(patient(t), queue, client.OpenOptions{Input: true, Output: true})
	must(t, err)
	return conn, q
}

// payments returns n distinct bodies of at least size bytes.
func payments(n, size int) (bodies []string) {
	for i := range n {
		bodies = append(bodies, fmt.Sprintf("%0*d", size, i))
	}
	return bodies
}

func put(t *testing.T, options client.Options, bodies ...string) {
	t.Helper()
	conn, q := open(t, options)
	defer conn.Close()
	for _, body := range bodies {
		_, err := q.Put(patient(t), &client.Message{Body: []byte(body)}, client.PutOptions{})
		must(t, err)
	}
}

func drain(t *testing.T, options client.Options) (bodies []string) {
	t.Helper()
	conn, q := open(t, options)
	defer conn.Close()
	for ctx := patient(t); ; {
		m, err := q.Get(ctx, client.GetOptions{})
		if errors.Is(err, client.ErrNoMessage) {
			return bodies
		}
		must(t, err)
		bodies = append(bodies, string(m.Body))
	}
}

// holds empties the queue, which must have held exactly these messages.
func holds(t *testing.T, options client.Options, want ...string) {
	t.Helper()
	if got := drain(t, options); !slices.Equal(got, want) {
		t.Errorf("the queue held %d messages, want %d: %.20q", len(got), len(want), got[:min(len(got), 10)])
	}
}

// editIni replaces text in the instance's qm.ini.
func editIni(t *testing.T, host *rig.Instance, old, text string) {
	t.Helper()
	content := readFile(t, host.Paths.Ini())
	contains(t, content, old)
	must(t, os.WriteFile(host.Paths.Ini(), []byte(strings.Replace(content, old, text, 1)), 0o640))
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}
