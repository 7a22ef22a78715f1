// Package rig gives a test a real queue manager of one to three processes. Whatever goes wrong
// fails the test, so call it from the test's own goroutine; other goroutines use the embedded
// localgroup types. When the test ends the processes are killed, a crash or a data race in one of
// them fails it, and a failed test shows their logs.
package rig

import (
	"bytes"
	"context"
	"os"
	"testing"

	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/tests/rig/wait"
	"github.com/troika-mq/troika/tools/localgroup"
)

// Channel is the server-connection channel that Start opens to clients.
const Channel = localgroup.Channel

// Patience bounds every wait. It is only reached by a test that fails.
const Patience = wait.Patience

// Options describe the queue manager. The rig fills in Binary and Dir where they are empty.
type Options = localgroup.Options

// A Group is a queue manager under test.
type Group struct {
	*localgroup.Group
	Instances []*Instance
	t         testing.TB
}

// An Instance is one process of a Group.
type Instance struct {
	*localgroup.Instance
	t testing.TB
}

// Start returns a running queue manager that has all its instances in sync and takes clients.
func Start(t testing.TB, options Options) *Group {
	t.Helper()
	g := Create(t, options)
	g.Start()
	return g
}

// Create returns a queue manager whose instances have never run.
func Create(t testing.TB, options Options) *Group {
	t.Helper()
	if options.Binary == "" {
		options.Binary = Binary(t)
	}
	if options.Dir == "" {
		options.Dir = t.TempDir()
	}
	options.Env = append([]string{"GORACE=atexit_sleep_ms=0"}, options.Env...)
	group, err := localgroup.Create(patient(t), options)
	check(t, err)
	return adopt(t, group)
}

func adopt(t testing.TB, group *localgroup.Group) *Group {
	g := &Group{Group: group, t: t}
	for _, instance := range group.Instances {
		g.Instances = append(g.Instances, &Instance{instance, t})
	}
	t.Cleanup(g.finish)
	return g
}

func (g *Group) finish() {
	g.Close()
	outputs := make([][]byte, len(g.Instances))
	for n, instance := range g.Instances {
		outputs[n], _ = os.ReadFile(instance.OutputFile()) // An instance that never ran has none.
		for _, mark := range []string{"WARNING: DATA RACE", "\npanic: ", "\nfatal error: "} {
			if at := bytes.Index(outputs[n], []byte(mark)); at >= 0 {
				g.t.Errorf("instance %s:\n%.6000s", instance.Name, outputs[n][at:])
			}
		}
	}
	if g.t.Failed() {
		for n, output := range outputs {
			g.t.Logf("the log of instance %s ends:\n%s", g.Instances[n].Name, output[max(0, len(output)-8000):])
		}
	}
}

// Start starts the instances that are down, waits until all are in sync, and opens Channel.
func (g *Group) Start() {
	g.t.Helper()
	check(g.t, g.Group.Start(patient(g.t)))
}

// Active waits until an instance takes applications, and returns it.
func (g *Group) Active() *Instance {
	g.t.Helper()
	return g.WaitQuorum(0)
}

// WaitQuorum waits until the active instance counts at least n in sync, and returns it.
func (g *Group) WaitQuorum(n int) *Instance {
	g.t.Helper()
	active, err := g.Group.WaitQuorum(patient(g.t), n)
	check(g.t, err)
	for _, instance := range g.Instances {
		if instance.Instance == active {
			return instance
		}
	}
	panic("the active instance is not in its group")
}

// Settled waits until one of three instances in sync is active and the others know that they are
// not, which one that has just thawed may not. It returns the active one first.
func (g *Group) Settled() (instances []*Instance) {
	g.t.Helper()
	replica := func(i *Instance) bool {
		status := i.Status(g.t.Context())
		return status.State == control.Replica && status.InSync
	}
	Eventually(g.t, "an active instance and two replicas", func() bool {
		active := g.WaitQuorum(3)
		instances = append([]*Instance{active}, g.Others(active)...)
		return replica(instances[1]) && replica(instances[2])
	})
	return instances
}

// Others returns the instances other than the given one.
func (g *Group) Others(than *Instance) []*Instance {
	var others []*Instance
	for _, instance := range g.Instances {
		if instance != than {
			others = append(others, instance)
		}
	}
	return others
}

// MQSC runs a script, which must succeed, on the active instance and returns the output.
func (g *Group) MQSC(script string) string {
	g.t.Helper()
	output, err := g.Group.MQSC(patient(g.t), script)
	check(g.t, err)
	return output
}

// Run runs a command, which must succeed, in the instance's data root and returns the output.
func (i *Instance) Run(input string, args ...string) string {
	i.t.Helper()
	output, err := i.Instance.Run(patient(i.t), input, args...)
	check(i.t, err)
	return output
}

// Start starts the instance's process, and does not wait for it to be ready.
func (i *Instance) Start() {
	i.t.Helper()
	check(i.t, i.Instance.Start())
}

// Freeze suspends the instance.
func (i *Instance) Freeze() {
	i.t.Helper()
	check(i.t, i.Instance.Freeze())
}

// Thaw lets a frozen instance go on.
func (i *Instance) Thaw() {
	i.t.Helper()
	check(i.t, i.Instance.Thaw())
}

// Stop ends the instance with SIGTERM, and waits for a clean exit.
func (i *Instance) Stop() {
	i.t.Helper()
	check(i.t, i.Instance.Stop(patient(i.t)))
}

// Eventually waits until condition holds, and fails the test with what if it never does.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	wait.Until(t, what, condition)
}

func patient(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	t.Cleanup(cancel)
	return ctx
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
