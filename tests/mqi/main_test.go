//go:build mqiclients

// Package mqi runs programs on the MQI library: our own in C, Go and COBOL, and other people's bindings for Python and
// Node.js. It uses the library in dist, and the bindings that clients.sh has built. "make mqiclients" does it all.
package mqi

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

var (
	dist   = must(filepath.Abs("../../dist"))
	python = dist + "/mqi-clients/venv/bin/python"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A shell is the variables that a program gets beyond the test's own. Later ones win.
type shell []string

// reaching returns the shell of a client of the queue manager.
func reaching(g *rig.Group) shell { return shell{"MQSERVER=" + g.MQServer()} }

func (s shell) with(variables ...string) shell { return slices.Concat(s, variables) }

func (s shell) command(ctx context.Context, line ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, line[0], line[1:]...)
	cmd.Env = slices.Concat(os.Environ(), []string{"LD_LIBRARY_PATH=" + dist + "/lib64", "PYTHONDONTWRITEBYTECODE=1",
		"NODE_PATH=" + dist + "/mqi-clients/node_modules", "PKG_CONFIG_PATH=" + dist + "/lib64/pkgconfig"}, s)
	cmd.WaitDelay = time.Second
	return cmd
}

// run returns all the output of a program, which must succeed.
func (s shell) run(t testing.TB, line ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*rig.Patience)
	defer cancel()
	output, err := s.command(ctx, line...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(line, " "), err, output)
	}
	return string(output)
}

// compile builds a program of that name from C files and flags, for the library below root.
func compile(t testing.TB, compiler, root, name string, arguments ...string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), name)
	shell{}.run(t, slices.Concat([]string{compiler, "-o", program, "-g", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror",
		"-pthread", "-I" + root + "/inc"}, arguments, []string{"-L" + root + "/lib64", "-lmqm_r"})...)
	return program
}

// program builds c/NAME.c.
func program(t testing.TB, name string) string {
	t.Helper()
	return compile(t, "cc", dist, name, "-O2", "c/"+name+".c", "c/check.c")
}

// A process is a program that runs until its input ends.
type process struct {
	input io.WriteCloser
	ended chan struct{}
	err   error

	mu    sync.Mutex
	lines []string
}

func (s shell) start(t testing.TB, line ...string) *process {
	cmd := s.command(t.Context(), line...)
	p := &process{input: must(cmd.StdinPipe()), ended: make(chan struct{})}
	output := bufio.NewScanner(must(cmd.StdoutPipe()))
	cmd.Stderr = cmd.Stdout
	check(t, cmd.Start())
	go func() {
		defer close(p.ended)
		for output.Scan() {
			p.mu.Lock()
			p.lines = append(p.lines, output.Text())
			p.mu.Unlock()
		}
		p.err = cmd.Wait()
	}()
	t.Cleanup(func() { <-p.ended })
	return p
}

// printed returns the lines so far. It fails the test if the program has failed.
func (p *process) printed(t testing.TB) []string {
	t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	select {
	case <-p.ended:
		if p.err != nil {
			t.Fatalf("%v, after:\n%s", p.err, strings.Join(p.lines[max(0, len(p.lines)-10):], "\n"))
		}
	default:
	}
	return p.lines
}

// finish ends the program's input, and returns all that it has printed.
func (p *process) finish(t testing.TB) []string {
	t.Helper()
	check(t, p.input.Close())
	select {
	case <-p.ended:
	case <-time.After(rig.Patience):
		t.Fatal("a program does not end")
	}
	return p.printed(t)
}

func connect(t testing.TB, g *rig.Group) *client.Conn {
	t.Helper()
	conn, err := client.Connect(t.Context(), g.Name, client.Options{ConnName: g.ConnName(), Channel: rig.Channel})
	check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func open(t testing.TB, conn *client.Conn, name string) *client.Queue {
	t.Helper()
	q, err := conn.Open(t.Context(), name, client.OpenOptions{Input: true, Output: true})
	check(t, err)
	return q
}
