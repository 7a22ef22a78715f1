// Package localgroup runs real queue managers on this host: single, multi-instance or Native HA, alone
// or in a uniform cluster. Each instance is a child process with its own data root and loopback ports.
// It uses the commands that an administrator would, needs no privileges, and leaves no process behind
// even if its own is killed.
package localgroup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/layout"
)

// The channels that Start defines: for server connections, and with Options.AMQP.
const (
	Channel     = "APP.SVRCONN"
	AMQPChannel = "APP.AMQP"
)

// pollInterval is how often a wait asks the instances for their status.
const pollInterval = 10 * time.Millisecond

// InstanceNames name the instances, and their data roots below Options.Dir.
var InstanceNames = []string{"alpha", "beta", "gamma"}

// Options describe a queue manager. Binary and Dir are required.
type Options struct {
	// Binary is the path of the troika program.
	Binary string
	// Dir receives a data root for each instance. The caller removes it.
	Dir string
	// Name is the queue manager's name. Empty means QM1.
	Name string
	// Single asks for one instance rather than a Native HA group of three.
	Single bool
	// Shared asks for an active instance and a standby, whose data lies in Dir/share.
	Shared bool
	// Web gives each instance an HTTP port. A Web stanza in Ini adds to its settings.
	Web bool
	// AMQP gives each instance a port for AMQPChannel, and has it tell clients of all three.
	AMQP bool
	// CreateFlags are added to each crtmqm, such as "-lf", "64".
	CreateFlags []string
	// Ini is appended to each qm.ini.
	Ini string
	// Env is added to the environment of each process, as KEY=value.
	Env []string
	// Hosts, if set, has a Host for each instance. Without it all use the loopback address.
	// They replicate in plain text unless Ini has a KeyRepository.
	Hosts []Host
}

// A Host is the place of an instance that has a network of its own.
type Host struct {
	// Address is its IP address.
	Address string
	// Enter is the command line that runs a program there, such as "nsenter", "--net=/run/netns/a".
	Enter []string
	// OutputFile, if set, takes what the instance prints, in place of a file in its data root.
	OutputFile string
}

// A Group is one queue manager. Its methods, and those of its instances, are safe for concurrent
// use.
type Group struct {
	Name      string
	Instances []*Instance
	options   Options
	ports     []*Port
}

// Start creates a queue manager, starts its instances, waits until all are in sync, and opens
// Channel to clients.
func Start(ctx context.Context, options Options) (*Group, error) {
	g, err := Create(ctx, options)
	if err != nil {
		return nil, err
	}
	if err := g.Start(ctx); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

// Create creates a queue manager and starts nothing.
func Create(ctx context.Context, options Options) (*Group, error) {
	g := &Group{Name: cmp.Or(options.Name, "QM1"), options: options}
	if err := g.reserve(); err != nil {
		g.Close()
		return nil, err
	}
	if err := g.create(ctx); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

// reserve gives each instance its directory and ports.
func (g *Group) reserve() error {
	names := InstanceNames
	if g.options.Single {
		names = names[:1]
	} else if g.options.Shared {
		names = names[:2]
	}
	for _, name := range names {
		if err := g.addInstance(name); err != nil {
			return err
		}
	}
	return nil
}

func (g *Group) create(ctx context.Context) error {
	for _, instance := range g.Instances {
		if err := instance.Create(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (g *Group) addInstance(name string) error {
	dir, err := filepath.Abs(filepath.Join(g.options.Dir, name))
	if err != nil {
		return err
	}
	paths, err := layout.Root(dir).QueueManager(g.Name)
	if err != nil {
		return err
	}
	instance := &Instance{Name: name, Dir: dir, Paths: paths, group: g, host: Host{Address: "127.0.0.1"}}
	if g.options.Hosts != nil {
		instance.host = g.options.Hosts[len(g.Instances)]
	}
	numbers := []*int{&instance.Port, &instance.ReplicationPort}
	if g.options.Web {
		numbers = append(numbers, &instance.webPort)
	}
	if g.options.AMQP {
		numbers = append(numbers, &instance.amqpPort)
	}
	for _, number := range numbers {
		port, err := ReservePort()
		if err != nil {
			return err
		}
		g.ports, *number = append(g.ports, port), port.Number
	}
	g.Instances = append(g.Instances, instance)
	if g.options.Shared {
		g.sharePaths(instance)
		err = os.MkdirAll(filepath.Dir(instance.Paths.LogDir), 0o755)
	}
	return errors.Join(err, os.MkdirAll(dir, 0o755))
}

func (g *Group) replicated() bool { return !g.options.Single && !g.options.Shared }

// stanzas returns what an administrator appends to an instance's qm.ini.
func (g *Group) stanzas(local *Instance) string {
	var text strings.Builder
	fmt.Fprintf(&text, "InstanceListener:\n   IPAddress=%s\n", local.host.Address)
	if g.replicated() {
		for _, i := range g.Instances {
			fmt.Fprintf(&text, "NativeHAInstance:\n   Name=%s\n   ReplicationAddress=%s(%d)\n",
				i.Name, i.host.Address, i.ReplicationPort)
		}
		if g.options.Hosts != nil && !strings.Contains(g.options.Ini, "KeyRepository") {
			text.WriteString("NativeHALocalInstance:\n   CipherSpec=NULL\n")
		}
	}
	if g.options.Web {
		fmt.Fprintf(&text, "Web:\n   Address=%s(%d)\n", local.host.Address, local.webPort)
	}
	if g.options.AMQP {
		var servers []string
		for _, i := range g.Instances {
			servers = append(servers, fmt.Sprintf("%s(%d)", i.host.Address, i.amqpPort))
		}
		fmt.Fprintf(&text, "AMQPChannel:\n   Name=%s\n   Port=%d\n   FailoverServers=%s\n",
			AMQPChannel, local.amqpPort, strings.Join(servers, ","))
	}
	return text.String() + g.options.Ini
}

// Start starts the instances that are down, waits until all are in sync, and opens Channel to
// clients.
func (g *Group) Start(ctx context.Context) error {
	for _, instance := range g.Instances {
		if instance.PID() != 0 {
			continue
		}
		if err := instance.Start(); err != nil {
			return err
		}
	}
	if _, err := g.WaitQuorum(ctx, len(g.Instances)); err != nil {
		return err
	}
	script := "ALTER QMGR CHLAUTH(DISABLED) CONNAUTH(' ')\nDEFINE CHANNEL(" + Channel + ") CHLTYPE(SVRCONN) REPLACE\n"
	if g.options.AMQP {
		script += "DEFINE CHANNEL(" + AMQPChannel + ") CHLTYPE(AMQP) LOCLADDR('127.0.0.1') REPLACE\nSTART CHANNEL(" +
			AMQPChannel + ")\n"
	}
	_, err := g.MQSC(ctx, script)
	return err
}

// Active waits until an instance takes applications, and returns it.
func (g *Group) Active(ctx context.Context) (*Instance, error) { return g.WaitQuorum(ctx, 0) }

// WaitQuorum waits until the active instance counts at least n instances in sync, and returns it.
// It gives up at once when too many instances have ended by themselves.
func (g *Group) WaitQuorum(ctx context.Context, n int) (*Instance, error) {
	for {
		var seen []string
		var failures []error
		for _, instance := range g.Instances {
			status := instance.Status(ctx)
			if status.State == control.Running && (!g.replicated() || status.Quorum >= n) {
				return instance, nil
			}
			seen = append(seen,
				strings.TrimSpace(fmt.Sprintf("%s: %s, quorum %d %s", instance.Name, status.State, status.Quorum, status.Waiting)))
			if err := instance.Failure(); err != nil {
				failures = append(failures, err)
			}
		}
		if len(g.Instances)-len(failures) < max(n, len(g.Instances)/2+1) {
			return nil, errors.Join(failures...)
		}
		if err := pause(ctx); err != nil {
			return nil, fmt.Errorf("no active instance with a quorum of %d (%s): %w", n, strings.Join(seen, "; "), err)
		}
	}
}

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pollInterval):
		return nil
	}
}

// MQSC runs a script on the active instance and returns runmqsc's output. A command that fails is
// an error.
func (g *Group) MQSC(ctx context.Context, script string) (string, error) {
	active, err := g.Active(ctx)
	if err != nil {
		return "", err
	}
	return active.Run(ctx, script, "runmqsc", g.Name)
}

// ConnName lists the client ports of all instances, as a CONNAME.
func (g *Group) ConnName() string {
	var names []string
	for _, instance := range g.Instances {
		names = append(names, instance.ConnName())
	}
	return strings.Join(names, ",")
}

// MQServer is the value of MQSERVER that reaches the queue manager.
func (g *Group) MQServer() string { return Channel + "/TCP/" + g.ConnName() }

// ConnName is the instance's client port, as a CONNAME.
func (i *Instance) ConnName() string { return i.host.Address + "(" + strconv.Itoa(i.Port) + ")" }

// WebAddress is the HTTP port that Options.Web asks for, as host:port.
func (i *Instance) WebAddress() string { return i.host.Address + ":" + strconv.Itoa(i.webPort) }

// AMQPAddress is the port that Options.AMQP asks for, as host:port.
func (i *Instance) AMQPAddress() string { return i.host.Address + ":" + strconv.Itoa(i.amqpPort) }

// WebURL is the root of that port, if it has no TLS.
func (i *Instance) WebURL() string { return "http://" + i.WebAddress() }

// Close kills the instances and gives up their ports. The data stays.
func (g *Group) Close() {
	for _, instance := range g.Instances {
		instance.Kill()
	}
	for _, port := range g.ports {
		port.Release()
	}
}
