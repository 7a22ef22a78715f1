//go:build netns

// Package floating moves a real floating IP between three hosts, each a network namespace on a
// bridge that leads nowhere else. "make netns" runs it, as root.
//
// The test starts itself again in private mount, network and pid namespaces, which the kernel clears
// away when it ends.
package floating

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tools/localgroup"
)

const insideVariable = "TROIKA_FLOATING_LAB"

func TestMain(m *testing.M) {
	var err error
	if os.Getenv(insideVariable) == "" || os.Getpid() != 1 {
		lab := exec.Command("unshare",
			append([]string{"--mount", "--net", "--pid", "--fork", "--kill-child", "--mount-proc", "--propagation=private"},
				os.Args...)...)
		lab.Env, lab.Stdout, lab.Stderr = append(os.Environ(), insideVariable+"=1"), os.Stdout, os.Stderr
		lab.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		runtime.LockOSThread() // The death signal follows the thread.
		err = lab.Run()
	} else if err = unix.Mount("lab", "/run", "tmpfs", 0, ""); err == nil {
		os.Exit(rig.Main(m))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "the floating IP's lab, which needs root, iproute2 and util-linux:", err)
		os.Exit(1)
	}
}

// ip runs lines of ip(8) on a host, or for "" on the bridges, where the clients are.
func ip(t *testing.T, host, lines string) string {
	t.Helper()
	cmd := exec.Command("ip", "-batch", "-")
	if host != "" {
		cmd = exec.Command("ip", "-netns", host, "-batch", "-")
	}
	cmd.Stdin = strings.NewReader(lines + "\n")
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", lines, err, output)
	}
	return string(output)
}

func macOf(place int) string { return fmt.Sprintf("02:00:00:00:00:%02d", place+1) }

// buildNetwork gives each host an eth0 for clients, and an eth1 for replication.
func buildNetwork(t *testing.T) (hosts []localgroup.Host) {
	ip(t, "", `link set lo up
link add front address 02:00:00:00:01:01 type bridge
link add back address 02:00:00:00:01:02 type bridge
address add 192.0.2.1/24 dev front
address add 2001:db8::1/64 dev front nodad
address add 198.51.100.1/24 dev back
link set front up
link set back up`)
	t.Cleanup(func() { ip(t, "", "link delete front\nlink delete back") })
	for place, name := range localgroup.InstanceNames {
		ip(t, "", fmt.Sprintf(`netns add %s
link add front-%[1]s type veth peer name eth0 netns %[1]s
link add back-%[1]s type veth peer name eth1 netns %[1]s
link set front-%[1]s master front up
link set back-%[1]s master back up`, name))
		t.Cleanup(func() {
			ip(t, "", fmt.Sprintf("link delete front-%s\nlink delete back-%[1]s\nnetns delete %[1]s", name))
		})
		ip(t, name, fmt.Sprintf(`link set lo up
link set eth0 address %s up
link set eth1 up
address add 192.0.2.%d/24 dev eth0
address add 2001:db8::%[2]d/64 dev eth0 nodad
address add 198.51.100.%[2]d/24 dev eth1`, macOf(place), 11+place))
		hosts = append(hosts, localgroup.Host{Address: fmt.Sprintf("198.51.100.%d", 11+place),
			Enter: []string{"nsenter", "--net=/run/netns/" + name}})
	}
	return hosts
}
