//go:build faults

// Package faults runs a Native HA group in a lab of network namespaces and loop devices, and deals
// it a seeded schedule of faults while applications work. "make faults" runs it, as root.
//
// Nothing outlives a run, even one that is killed. The test starts itself again as a warden, in
// private mount and network namespaces, and the warden starts the lab in a private pid namespace.
// The kernel clears all of that away but for a frozen file system, on which processes cannot die:
// that is what the warden is for.
package faults

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tools/localgroup"
)

const (
	stageVariable = "TROIKA_FAULTS_STAGE"
	// logsVariable names the directory that receives each test's evidence, which a pass removes.
	logsVariable = "FAULTS_LOGS"
	// labDir is in memory, and only the lab sees it.
	labDir = "/run/lab"
)

// tools maps the programs that the lab needs to their Debian packages.
var tools = map[string]string{
	"ip": "iproute2", "nft": "nftables", "mkfs.ext4": "e2fsprogs", "mount": "mount", "unshare": "util-linux",
	"nsenter": "util-linux",
}

func TestMain(m *testing.M) {
	var err error
	switch stage := os.Getenv(stageVariable); {
	case stage == "lab" && os.Getpid() == 1:
		unix.CloseOnExec(3) // the pipe that the warden watches
		if err = unix.Mount("proc", "/proc", "proc", 0, ""); err == nil {
			os.Exit(rig.Main(m))
		}
	case stage == "warden":
		err = guardLab()
	default:
		err = startLabs()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "the fault lab:", err)
		os.Exit(1)
	}
}

func startLabs() error {
	if os.Geteuid() != 0 {
		return errors.New("it needs root, for namespaces and loop devices")
	}
	for tool, pkg := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			return fmt.Errorf("it needs %s: install the package %s", tool, pkg)
		}
	}
	labs, err := setting("LABS", 1)
	if err != nil {
		return err
	}
	if labs > 1 {
		return runSideBySide(labs)
	}
	return runWarden(os.Stdout, nil)
}

// runWarden runs one lab, with further variables and test flags.
func runWarden(out io.Writer, env []string, flags ...string) error {
	warden := exec.Command("unshare",
		slices.Concat([]string{"--mount", "--net", "--propagation=private"}, os.Args, flags)...)
	warden.Env = slices.Concat(os.Environ(), env, []string{stageVariable + "=warden"})
	warden.Stdout, warden.Stderr = out, out
	// No signal to this process group reaches the warden. It learns of the end from its input.
	warden.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if _, err := warden.StdinPipe(); err != nil {
		return err
	}
	return warden.Run()
}

// guardLab runs the lab as the first process of a pid namespace, until it ends or is not wanted.
func guardLab() error {
	unwanted, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	if err := errors.Join(unix.Mount("lab", "/run", "tmpfs", 0, ""), os.Mkdir(labDir, 0o755)); err != nil {
		return err
	}
	alive, held, err := os.Pipe()
	if err != nil {
		return err
	}
	lab := exec.CommandContext(unwanted, os.Args[0], os.Args[1:]...)
	lab.Env = append(os.Environ(), stageVariable+"=lab", "TMPDIR="+labDir,
		logsVariable+"="+cmp.Or(os.Getenv(logsVariable), os.TempDir()))
	lab.Stdout, lab.Stderr, lab.ExtraFiles = os.Stdout, os.Stderr, []*os.File{held}
	lab.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID, Pdeathsig: syscall.SIGKILL}
	runtime.LockOSThread() // The death signal follows the thread.
	if err := errors.Join(lab.Start(), held.Close()); err != nil {
		return err
	}
	// The lab's end shows on the pipe even while its children cannot die, which Wait waits for.
	_, _ = io.Copy(io.Discard, alive)
	for _, name := range localgroup.InstanceNames {
		_ = newDisk(name).thaw() // Most often it is not frozen, or not there.
	}
	return lab.Wait()
}
