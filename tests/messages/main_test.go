// Package messages uses the queueing features through the client, and the message tools as
// commands, against real processes.
package messages

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

// An app is a queue manager and an application's connection to it. Any failure fails the test.
type app struct {
	*testing.T
	group *rig.Group
	conn  *client.Conn
}

// start runs a single instance with the given definitions.
func start(t *testing.T, script string) *app {
	t.Parallel()
	return startGroup(t, true, script)
}

func startGroup(t *testing.T, single bool, script string) *app {
	a := &app{T: t, group: rig.Start(t, rig.Options{Single: single, CreateFlags: []string{"-lf", "64"}})}
	a.group.MQSC(script)
	return a.another()
}

// another returns a second application.
func (a *app) another() *app {
	a.Helper()
	conn, err := client.Connect(a.Context(), a.group.Name,
		client.Options{ConnName: a.group.ConnName(), Channel: rig.Channel, AppName: "tester"})
	a.check(err)
	a.Cleanup(func() { conn.Close() })
	return &app{a.T, a.group, conn}
}

func (a *app) check(err error) {
	a.Helper()
	if err != nil {
		a.Fatal(err)
	}
}

func (a *app) refused(err error, want client.Reason) {
	a.Helper()
	if !errors.Is(err, want) {
		a.Fatalf("got %v, want %v", err, want)
	}
}

var both = client.OpenOptions{Input: true, Output: true, Browse: true, Inquire: true}

func (a *app) open(name string, options client.OpenOptions) *client.Queue {
	a.Helper()
	q, err := a.conn.Open(a.Context(), name, options)
	a.check(err)
	return q
}

func text(body string) *client.Message {
	return &client.Message{Body: []byte(body), Format: client.FormatString, Persistence: client.Persistent}
}

func with(m *client.Message, change func(*client.Message)) *client.Message {
	change(m)
	return m
}

func (a *app) put(queue string, messages ...*client.Message) (last client.ID) {
	a.Helper()
	for _, m := range messages {
		var err error
		last, err = a.conn.Put1(a.Context(), queue, "", m, client.PutOptions{})
		a.check(err)
	}
	return last
}

func (a *app) get(q *client.Queue, options client.GetOptions) *client.Message {
	a.Helper()
	options.Wait = rig.Patience
	m, err := q.Get(a.Context(), options)
	a.check(err)
	return m
}

// browse returns all that is on a queue.
func (a *app) browse(queue string) (messages []*client.Message) {
	a.Helper()
	q := a.open(queue, client.OpenOptions{Browse: true})
	for {
		m, err := q.Get(a.Context(), client.GetOptions{Browse: client.BrowseNext})
		if errors.Is(err, client.ErrNoMessage) {
			a.check(q.Close(a.Context()))
			return messages
		}
		a.check(err)
		messages = append(messages, m)
	}
}

// holds checks the bodies on a queue, behind any dead-letter header.
func (a *app) holds(queue string, want ...string) {
	a.Helper()
	var got []string
	for _, m := range a.browse(queue) {
		if _, original, err := m.DeadLetter(); err == nil {
			m = original
		}
		got = append(got, string(m.Body))
	}
	if !slices.Equal(got, want) {
		a.Fatalf("%s holds %.40q, want %.40q", queue, got, want)
	}
}

func (a *app) contains(output string, wanted ...string) {
	a.Helper()
	for _, want := range wanted {
		if !strings.Contains(output, want) {
			a.Fatalf("no %q in:\n%s", want, output)
		}
	}
}

// run runs a command to its end, checks its exit code and returns its output.
func (a *app) run(code int, input string, args ...string) string {
	a.Helper()
	return a.spawn(input, args...).wait(code)
}

// A command is a running tool.
type command struct {
	a   *app
	cmd *exec.Cmd

	mu     sync.Mutex
	output bytes.Buffer
}

func (a *app) spawn(input string, args ...string) *command {
	a.Helper()
	c := &command{a: a, cmd: a.group.Instances[0].Command(a.Context(), args...)}
	c.cmd.Stdin, c.cmd.Stdout, c.cmd.Stderr = strings.NewReader(input), c, c
	a.check(c.cmd.Start())
	return c
}

func (c *command) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.output.Write(p)
}

func (c *command) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.output.String()
}

func (c *command) await(want string) {
	c.a.Helper()
	defer func() {
		if c.a.Failed() {
			c.a.Log(c)
		}
	}()
	rig.Eventually(c.a, "the output has "+want, func() bool { return strings.Contains(c.String(), want) })
}

func (c *command) wait(code int) string {
	c.a.Helper()
	if err := c.cmd.Wait(); c.cmd.ProcessState.ExitCode() != code {
		c.a.Fatalf("%v: %v, want exit code %d\n%s", c.cmd.Args[1:], err, code, c)
	}
	return c.String()
}

func (c *command) stop() string {
	c.a.Helper()
	c.a.check(c.cmd.Process.Signal(syscall.SIGTERM))
	return c.wait(0)
}
