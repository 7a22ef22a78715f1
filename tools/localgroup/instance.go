package localgroup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/layout"
)

// An Instance is one member of a Group, up or down.
type Instance struct {
	Name string
	// Dir is its data root, the value of MQ_OVERRIDE_DATA_PATH.
	Dir   string
	Paths layout.QueueManager
	// Port takes clients, and ReplicationPort its peers.
	Port, ReplicationPort int

	group             *Group
	host              Host
	webPort, amqpPort int

	mu      sync.Mutex
	process *process // the latest; nil before the first start
}

type process struct {
	*os.Process
	ended chan struct{}
	err   error // how it ended; set before ended is closed

	frozen, killed bool // guarded by Instance.mu
}

func (p *process) running() bool {
	if p == nil {
		return false
	}
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// Command prepares a command, such as "dspmq", "-o", "nativeha", for the instance's data root.
func (i *Instance) Command(ctx context.Context, args ...string) *exec.Cmd {
	line := slices.Concat(i.host.Enter, []string{i.group.options.Binary}, args)
	cmd := exec.CommandContext(ctx, line[0], line[1:]...)
	cmd.Env = append(os.Environ(), layout.RootVariable+"="+i.Dir, "MQSERVER="+i.group.MQServer())
	cmd.Env = append(cmd.Env, i.group.options.Env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// Run runs a Command with the given input, and returns all its output.
func (i *Instance) Run(ctx context.Context, input string, args ...string) (string, error) {
	// The kernel sends the death signal when the starting thread ends, so keep that thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd := i.Command(ctx, args...)
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s on %s: %w\n%s", strings.Join(args, " "), i.Name, err, output)
	}
	return string(output), err
}

// Create runs crtmqm and appends the group's stanzas to qm.ini. The Group has done so once; after a
// dltmqm it makes the instance again, blank.
func (i *Instance) Create(ctx context.Context) error {
	args := append([]string{"crtmqm", "-p", strconv.Itoa(i.Port)}, i.group.options.CreateFlags...)
	switch {
	case i.group.options.Shared && i != i.group.Instances[0]:
		return i.join(ctx)
	case i.group.options.Shared:
		args = append(args, "-md", filepath.Dir(i.Paths.DataDir), "-ld", filepath.Dir(i.Paths.LogDir))
	case i.group.replicated():
		args = append(args, "-lr", i.Name)
	}
	if _, err := i.Run(ctx, "", append(args, i.group.Name)...); err != nil {
		return err
	}
	ini, err := os.OpenFile(i.Paths.Ini(), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = ini.WriteString(i.group.stanzas(i))
	return errors.Join(err, ini.Sync(), ini.Close())
}

// OutputFile holds what all runs of the instance have printed.
func (i *Instance) OutputFile() string {
	return cmp.Or(i.host.OutputFile, filepath.Join(i.Dir, "output.log"))
}

// Start starts the instance's process, and does not wait for it to be ready.
func (i *Instance) Start() error {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.process.running() {
		return fmt.Errorf("instance %s is running already", i.Name)
	}
	output, err := os.OpenFile(i.OutputFile(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer output.Close()
	cmd := i.Command(context.Background(), "run", i.group.Name)
	cmd.Stdout, cmd.Stderr = output, output
	cmd.SysProcAttr.Setpgid = true // A Ctrl-C at the terminal is for the parent to act on.
	p, started := &process{ended: make(chan struct{})}, make(chan error)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			p.err = cmd.Wait()
			close(p.ended)
		}
	}()
	if err := <-started; err != nil {
		return err
	}
	p.Process, i.process = cmd.Process, p
	return nil
}

// PID returns the instance's process id, or zero while it is down.
func (i *Instance) PID() int {
	i.mu.Lock()
	defer i.mu.Unlock()
	if !i.process.running() {
		return 0
	}
	return i.process.Pid
}

// Kill ends the instance with SIGKILL, if it is up, and waits until it is gone.
func (i *Instance) Kill() {
	if p, err := i.signal(syscall.SIGKILL); err == nil {
		<-p.ended
	}
}

// Freeze suspends the instance with SIGSTOP, and waits until it stands still.
func (i *Instance) Freeze() error {
	p, err := i.signal(syscall.SIGSTOP)
	if err == nil {
		AwaitFrozen(p.Pid)
	}
	return err
}

// Thaw lets a frozen instance go on.
func (i *Instance) Thaw() error {
	_, err := i.signal(syscall.SIGCONT)
	return err
}

// Stop ends the instance with SIGTERM, on which an active one hands over, and waits for it.
func (i *Instance) Stop(ctx context.Context) error {
	if _, err := i.signal(syscall.SIGTERM); err != nil {
		return err
	}
	return i.Wait(ctx)
}

// Wait waits until the instance's process has ended, and returns its Failure.
func (i *Instance) Wait(ctx context.Context) error {
	for i.PID() != 0 {
		if err := pause(ctx); err != nil {
			return fmt.Errorf("instance %s has not ended: %w", i.Name, err)
		}
	}
	return i.Failure()
}

// Failure is nil unless the instance's latest process has ended badly other than by Kill.
func (i *Instance) Failure() error {
	i.mu.Lock()
	defer i.mu.Unlock()
	p := i.process
	if p == nil || p.running() || p.killed || p.err == nil {
		return nil
	}
	output, _ := os.ReadFile(i.OutputFile()) // The failure is worth reporting without it.
	return fmt.Errorf("instance %s ended: %w\n%s", i.Name, p.err, output[max(0, len(output)-2000):])
}

func (i *Instance) signal(signal syscall.Signal) (*process, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	p := i.process
	if !p.running() {
		return nil, fmt.Errorf("instance %s is not running", i.Name)
	}
	if err := p.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return nil, err
	}
	switch signal {
	case syscall.SIGKILL:
		p.killed = true
	case syscall.SIGSTOP, syscall.SIGCONT:
		p.frozen = signal == syscall.SIGSTOP
	}
	return p, nil
}

// Status asks the instance how it is. A frozen one is not asked.
func (i *Instance) Status(ctx context.Context) control.Status {
	i.mu.Lock()
	frozen := i.process.running() && i.process.frozen
	i.mu.Unlock()
	if frozen {
		return control.Status{State: control.NotAvailable}
	}
	return control.Inspect(ctx, i.Paths)
}
