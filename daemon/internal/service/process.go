package service

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/troika-mq/troika/internal/layout"
)

// A process leads a process group of its own.
type process struct {
	pid      int
	started  time.Time
	done     chan struct{} // closed when the leader has ended
	killPipe killPipe
}

// launch starts a program, and calls ended when it has ended.
func launch(program program, ended func(pid int, outcome string)) (*process, error) {
	account, err := serviceAccount()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(program.path, program.args...)
	cmd.Dir, cmd.Env = "/", environment(program.root, account)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL, Credential: account.credential}
	stdout, err := account.create(program.stdout)
	if err != nil {
		return nil, fmt.Errorf("STDOUT: %w", err)
	}
	defer stdout.Close()
	stderr, err := account.create(program.stderr)
	if err != nil {
		return nil, fmt.Errorf("STDERR: %w", err)
	}
	defer stderr.Close()
	cmd.Stdout, cmd.Stderr = stdout, stderr

	p, outcome := &process{started: time.Now(), done: make(chan struct{})}, make(chan error)
	go func() {
		// Pdeathsig covers the moment before the kill pipe exists. It is sent when the thread that started the program ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.done)
		// The capabilities that systemd grants for the floating IP are not for programs. Only a
		// kernel that has no ambient ones fails.
		_ = unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)
		err := p.start(cmd)
		outcome <- err
		if err == nil {
			_ = cmd.Wait() // ProcessState says the same.
			ended(p.pid, cmd.ProcessState.String())
		}
	}()
	return p, <-outcome
}

func (p *process) start(cmd *exec.Cmd) (err error) {
	if err := cmd.Start(); errors.Is(err, syscall.ENOEXEC) {
		return fmt.Errorf("%w: a script must start with a line such as #!/bin/sh", err)
	} else if err != nil {
		return err
	}
	p.pid = cmd.Process.Pid
	if p.killPipe, err = newKillPipe(p.pid); err != nil {
		_ = unix.Kill(-p.pid, unix.SIGKILL) // It may have ended by itself.
		_ = cmd.Wait()
		return fmt.Errorf("the program cannot be tied to this instance: %w", err)
	}
	return nil
}

// environment leaves out what is meant for the instance alone.
func environment(root layout.Root, account account) []string {
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return slices.ContainsFunc([]string{"TROIKA_DETACH=", "NOTIFY_SOCKET=", "WATCHDOG_", "JOURNAL_STREAM="},
			func(prefix string) bool {
				return strings.HasPrefix(entry, prefix)
			})
	})
	return slices.Concat(inherited, account.environment, []string{layout.RootVariable + "=" + string(root)})
}

func (p *process) exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// signal reaches the group only while its leader lives: after that the number may be another's.
func (p *process) signal(signal syscall.Signal) {
	if !p.exited() {
		_ = unix.Kill(-p.pid, signal) // It may have ended this instant.
	}
}

func (p *process) terminate() { p.signal(unix.SIGTERM) }

func (p *process) kill() {
	p.signal(unix.SIGKILL)
	p.killPipe.cut()
}

// releaseIfGone frees what is held for a group that has no process left, and reports whether it did.
func (p *process) releaseIfGone() bool {
	if !p.exited() || !errors.Is(unix.Kill(-p.pid, 0), unix.ESRCH) {
		return false
	}
	p.killPipe.cut()
	return true
}

// A killPipe makes the kernel kill a process group when this process closes it, or dies. It is a pipe whose ends
// both have signal-driven I/O, with SIGKILL as the signal and the group as its receiver: whichever end closes
// first raises it through the other. Unlike Pdeathsig, that reaches the children of a script too.
type killPipe [2]int

func newKillPipe(group int) (killPipe, error) {
	var t killPipe
	if err := unix.Pipe2(t[:], unix.O_CLOEXEC); err != nil {
		return t, err
	}
	for _, end := range t {
		for _, setting := range [][2]int{{unix.F_SETOWN, -group}, {unix.F_SETSIG, int(unix.SIGKILL)},
			{unix.F_SETFL, unix.O_ASYNC}} {
			if _, err := unix.FcntlInt(uintptr(end), setting[0], setting[1]); err != nil {
				t.cut()
				return t, err
			}
		}
	}
	return t, nil
}

func (t killPipe) cut() {
	for _, end := range t {
		_ = unix.Close(end) // Closing a pipe does not fail.
	}
}
