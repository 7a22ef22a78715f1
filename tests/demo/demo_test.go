// Package demo runs troika demo and troika bench as a user does.
package demo

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/troika-mq/troika/tests/rig"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

// A program is a running command whose output is read as it comes.
type program struct {
	*exec.Cmd
	t      *testing.T
	lines  *bufio.Scanner
	output string
}

func patience(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 5*rig.Patience)
	t.Cleanup(cancel)
	return ctx
}

func start(t *testing.T, cmd *exec.Cmd) *program {
	t.Helper()
	// A pipe with room for one packet keeps the program within two writes of what the test has read.
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_DIRECT|unix.O_CLOEXEC); err != nil {
		t.Fatal(err)
	}
	if _, err := unix.FcntlInt(uintptr(ends[1]), unix.F_SETPIPE_SZ, 1); err != nil {
		t.Fatal(err)
	}
	out, in := os.NewFile(uintptr(ends[0]), "out"), os.NewFile(uintptr(ends[1]), "in")
	defer in.Close()
	t.Cleanup(func() { _ = out.Close() })
	cmd.Stdout, cmd.Stderr = in, in
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // The end of its context has killed it.
	return &program{Cmd: cmd, t: t, lines: bufio.NewScanner(bufio.NewReaderSize(out, 1<<20))}
}

// await reads up to a line that matches pattern.
func (p *program) await(pattern string) {
	p.t.Helper()
	for re := regexp.MustCompile(pattern); p.lines.Scan(); {
		p.output += p.lines.Text() + "\n"
		if re.MatchString(p.lines.Text()) {
			return
		}
	}
	p.t.Fatalf("no %s in:\n%s", pattern, p.output)
}

func (p *program) interrupt() {
	p.t.Helper()
	if err := p.Process.Signal(os.Interrupt); err != nil {
		p.t.Fatal(err)
	}
}

// end waits for the exit code, and checks that the whole output matches the patterns.
func (p *program) end(code int, patterns ...string) {
	p.t.Helper()
	for p.lines.Scan() {
		p.output += p.lines.Text() + "\n"
	}
	if err := p.Wait(); p.ProcessState.ExitCode() != code {
		p.t.Fatalf("ended with %v, want exit code %d:\n%s", err, code, p.output)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(p.output) {
			p.t.Errorf("no %s in:\n%s", pattern, p.output)
		}
	}
}

// startDemo returns the demo, and a check that it has left nothing behind.
func startDemo(t *testing.T, args ...string) (p *program, checkClean func()) {
	t.Helper()
	tmp := filepath.Join(t.TempDir(), "it's here")
	if err := os.Mkdir(tmp, 0o700); err != nil {
		t.Fatal(err)
	}
	binary := rig.Binary(t)
	cmd := exec.CommandContext(patience(t), binary, append([]string{"demo"}, args...)...)
	cmd.Env = []string{"TMPDIR=" + tmp}
	p = start(t, cmd)
	return p, func() {
		t.Helper()
		if left, err := os.ReadDir(tmp); err != nil || len(left) > 0 {
			t.Errorf("left behind: %v, %v", left, err)
		}
		pids := pidsIn(p.output)
		if len(pids) < 3 {
			t.Errorf("fewer than three processes in:\n%s", p.output)
		}
		for _, pid := range pids {
			if exe, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid)); exe != "" {
				t.Errorf("process %d (%s) is left", pid, exe)
			}
		}
	}
}

func pidsIn(output string) (pids []int) {
	for _, match := range regexp.MustCompile(`pid (\d+)`).FindAllStringSubmatch(output, -1) {
		pid, _ := strconv.Atoi(match[1])
		pids = append(pids, pid)
	}
	return pids
}

func TestDemoSurvivesTheKillAndCleansUp(t *testing.T) {
	t.Parallel()
	p, checkClean := startDemo(t)
	p.end(0, `gap between two confirms was \d+ ms`,
		`confirmed 1000, unknown 0, received 1000: lost 0, repeated 0, out of order 0`)
	names := regexp.MustCompile(`(?s)Kill (\w+) with SIGKILL.*elected (\w+)`).FindStringSubmatch(p.output)
	if names == nil || names[1] == names[2] {
		t.Errorf("no other instance took over:\n%s", p.output)
	}
	checkClean()
}

func TestDemoCleansUpWhenInterrupted(t *testing.T) {
	t.Parallel()
	p, checkClean := startDemo(t)
	p.await(`^2\. `)
	p.interrupt()
	p.end(130)
	checkClean()
}

func TestDemoCleansUpWhenItFails(t *testing.T) {
	t.Parallel()
	p, checkClean := startDemo(t)
	p.await(`^2\. `)
	// Without its settings, the killed instance cannot start again.
	inis, _ := filepath.Glob(strings.TrimPrefix(p.Env[0], "TMPDIR=") + "/*/*/qmgrs/QM1/qm.ini")
	for _, ini := range inis {
		if err := os.Remove(ini); err != nil {
			t.Fatal(err)
		}
	}
	p.end(1, `qm\.ini`)
	checkClean()
}

func TestKeptDemoPrintsCommandsThatWork(t *testing.T) {
	t.Parallel()
	p, checkClean := startDemo(t, "--keep")
	p.await(`Paste this`)
	checkConsoleLogin(t, p.output)
	before := len(p.output)
	p.await(`amqsgetc`)
	script := strings.Join(regexp.MustCompile(`(?m)^   .*$`).FindAllString(p.output[before:], -1), "\n")
	cmd := exec.CommandContext(patience(t), "/bin/sh", "-ec", script)
	cmd.Env = []string{"PATH=/usr/bin:/bin"}
	// The last command waits long for more messages, so the shell's whole group is ended early.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	shell := start(t, cmd)
	for _, pattern := range []string{`QUORUM\(3/3\)`, `messages/s`, `CURDEPTH\(1\)`, `<hello>`} {
		shell.await(pattern)
	}
	p.await(`is now active`)
	p.await(`is started again`)
	p.interrupt()
	p.end(0)
	checkClean()
}

func checkConsoleLogin(t *testing.T, output string) {
	t.Helper()
	printed := regexp.MustCompile(`address +(\S+)\s+user +(\S+)\s+password +(\S+)`).FindStringSubmatch(output)
	if printed == nil {
		t.Fatalf("there is no login in:\n%s", output)
	}
	request, err := http.NewRequestWithContext(patience(t), http.MethodGet, printed[1]+"api/overview", nil)
	if err != nil {
		t.Fatal(err)
	}
	request.SetBasicAuth(printed[2], printed[3])
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Errorf("the console answers the printed login with %s", response.Status)
	}
}
