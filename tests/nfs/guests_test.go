//go:build nfs

// Package nfs runs a multi-instance queue manager on a real NFSv4 server and two real clients, each
// an emulated machine, and treats them badly while applications work. "make lab-nfs" runs it by way
// of run.sh.
package nfs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/rig/wait"
)

const (
	// labDir comes from enter.sh.
	labDir = "/run/lab"
	// leaseTime is the shortest that Linux grants.
	leaseTime = 10 * time.Second
	// patience bounds every wait and command. It is only reached by a test that fails.
	patience = 6 * time.Minute
)

// image holds the guests' kernel and disk.
var image = os.Getenv("LAB_GUEST")

func TestMain(m *testing.M) {
	if _, err := os.Stat(labDir + "/ssh_config"); err != nil || image == "" {
		fmt.Fprintln(os.Stderr, `these tests need a lab: run "make lab-nfs"`)
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// try runs a command beside the guests, and returns all its output and its exit code.
func try(input string, args ...string) (string, int) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stdin, cmd.WaitDelay = strings.NewReader(input), patience
	output, _ := cmd.CombinedOutput() // The code tells.
	return strings.TrimSpace(string(output)), cmd.ProcessState.ExitCode()
}

func run(t *testing.T, input string, args ...string) string {
	t.Helper()
	output, code := try(input, args...)
	if code != 0 {
		t.Fatalf("%s: exit code %d\n%s", strings.Join(args, " "), code, output)
	}
	return output
}

// buildPayload makes the disk that holds the guests' first process and troika, which has traps.
func buildPayload(t *testing.T) string {
	dir, work := t.TempDir(), t.TempDir()
	t.Setenv("CGO_ENABLED", "0")
	t.Setenv("GOARCH", "amd64")
	must(t, rig.Build(dir, "-overlay", trapOverlay(t, work)))
	run(t, "", "cp", "testdata/init", labDir+"/key.pub", dir)
	run(t, "", "mkfs.ext4", "-q", "-d", dir, work+"/payload.raw", "128M")
	return work + "/payload.raw"
}

// trapOverlay adds to the fence a way to stop the process at each kind of write.
func trapOverlay(t *testing.T, dir string) string {
	fenced, err := filepath.Abs("../../ha/internal/epoch/fenced.go")
	must(t, err)
	content, err := os.ReadFile(fenced)
	trap, trapErr := os.ReadFile("testdata/trap.go.txt")
	must(t, errors.Join(err, trapErr))
	source := string(content) + string(trap)
	for before, text := range map[string]string{
		`"io/fs"`:                   `"os"; "runtime"; "strings"; "syscall"; `,
		"n, err = f.file.WriteAt(":  `trap("append", offset > 0 && f.named(".LOG")); trap("recycle", offset == 0 && f.named(".LOG")); trap("extent", f.named(".tmp")); `,
		"return d.DB.Update(values": `trap("checkpoint", values["checkpoint"] != nil); `,
		"return f.fs.Remove(path)":  `trap("delete", true); `,
		"return f.fs.Rename(from":   `trap("rename", true); `,
	} {
		if strings.Count(source, before) != 1 {
			t.Fatalf("%s no longer holds %q once", fenced, before)
		}
		source = strings.Replace(source, before, text+before, 1)
	}
	overlay, err := json.Marshal(map[string]any{"Replace": map[string]string{fenced: dir + "/fenced.go"}})
	must(t, errors.Join(err, os.WriteFile(dir+"/fenced.go", []byte(source), 0o600),
		os.WriteFile(dir+"/overlay.json", overlay, 0o600)))
	return dir + "/overlay.json"
}

// A guest is one machine.
type guest struct {
	t            *testing.T
	name         string
	number       int
	dir, payload string
	qemu         *exec.Cmd // nil while it is off
	boots        int
}

func newGuest(t *testing.T, name string, number int, payload string) *guest {
	g := &guest{t: t, name: name, number: number, dir: t.TempDir(), payload: payload}
	run(t, "", "qemu-img", "create", "-q", "-f", "qcow2", "-b", image+"/disk.raw", "-F", "raw", g.dir+"/disk")
	run(t, fmt.Sprintf("tuntap add %[1]s mode tap\nlink set %[1]s master bridge0 up\n", name), "ip", "-batch", "-")
	g.powerOn()
	t.Cleanup(g.finish)
	return g
}

func (g *guest) address() string { return fmt.Sprintf("192.0.2.%d", g.number) }

func (g *guest) powerOn() {
	g.t.Helper()
	g.boots++
	g.qemu = exec.Command("qemu-system-x86_64", "-accel", "tcg", "-machine", "q35", "-m", "512", "-nodefaults",
		"-display", "none",
		"-serial", "file:"+g.dir+"/console", "-kernel", image+"/vmlinuz", "-initrd", image+"/initrd", "-device",
		"virtio-rng-pci",
		"-drive", "if=virtio,file="+g.dir+"/disk", "-drive", "if=virtio,format=raw,readonly=on,file="+g.payload,
		"-nic", fmt.Sprintf("tap,ifname=%s,script=no,downscript=no,model=virtio-net-pci,mac=52:54:00:00:00:%d",
			g.name, g.number),
		"-append", fmt.Sprintf(
			`root=/dev/vda rw console=ttyS0 quiet net.ifnames=0 mitigations=off no_timer_check GUEST=%s NUMBER=%d LEASE=%.0f `+
				`init=/bin/sh -- -c "mount -r /dev/vdb /opt && exec /opt/init"`, g.name, g.number, leaseTime.Seconds()))
	// In a session of its own, as a daemon would be, it is scheduled apart from the applications.
	g.qemu.Stderr, g.qemu.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Setsid: true}
	must(g.t, g.qemu.Start())
}

// powerOff loses all that the guest has not synced.
func (g *guest) powerOff() {
	g.t.Helper()
	must(g.t, g.qemu.Process.Kill())
	_ = g.qemu.Wait() // It was killed.
	g.qemu = nil
}

func (g *guest) awaitBoot() {
	g.t.Helper()
	wait.Within(g.t, patience, g.name+" has booted", func() bool { return g.succeeds("true") })
}

// ssh keeps one connection for each boot, since a handshake takes an emulated guest seconds.
func (g *guest) ssh(script string) []string {
	return []string{"ssh", "-F", labDir + "/ssh_config", "-o", "ControlMaster=auto", "-o", "ControlPersist=1h", "-o",
		"ConnectTimeout=60",
		"-o", fmt.Sprintf("ControlPath=%s/%s.%d", labDir, g.name, g.boots), g.address(), "set -e\n" + script}
}

func (g *guest) run(script string) string {
	g.t.Helper()
	return run(g.t, "", g.ssh(script)...)
}

func (g *guest) succeeds(script string) bool {
	_, code := try("", g.ssh(script)...)
	return code == 0
}

// exits runs a script that must end with that code, and say those words.
func (g *guest) exits(want int, words, script string) {
	g.t.Helper()
	if output, code := try("", g.ssh(script)...); code != want || !strings.Contains(output, words) {
		g.t.Fatalf("%s on %s: exit code %d, not %d with %q:\n%s", script, g.name, code, want, words, output)
	}
}

// cutOff parts the guest from the other guests, and not from the applications, until the result is called.
func (g *guest) cutOff() (heal func()) {
	g.t.Helper()
	run(g.t,
		fmt.Sprintf(
			`table bridge cut { chain f { type filter hook forward priority 0; iifname "%[1]s" drop; oifname "%[1]s" drop; }; }`,
			g.name), "nft", "-f", "-")
	return func() { run(g.t, "", "nft", "delete", "table", "bridge", "cut") }
}

// finish shows what the guest has logged if the test has failed.
func (g *guest) finish() {
	if g.qemu == nil {
		return
	}
	if g.t.Failed() {
		console, _ := os.ReadFile(g.dir + "/console") // It is shown if it is there.
		log, _ := try("", g.ssh("tail -n 60 "+errorLog+"; dmesg | tail -n 5")...)
		g.t.Logf("%s:\n%s\n%s", g.name, console[max(0, len(console)-1000):], log)
	}
	g.powerOff()
}
