//go:build ldap || netns

package security

import (
	"net"
	"os/exec"
	"strings"
	"testing"
)

// elsewhere is an address in the test's own namespace that the queue manager takes for another host's.
const elsewhere = "192.0.2.1"

// isolate readies the empty network namespace that the test has been started in.
func isolate(t *testing.T) {
	t.Helper()
	interfaces, err := net.Interfaces()
	for _, i := range interfaces {
		if err != nil || i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			t.Fatal("this test needs a network namespace of its own: run it by its make target")
		}
	}
	for _, command := range []string{"link set lo up", "address replace " + elsewhere + "/32 dev lo"} {
		if output, err := exec.Command("ip", strings.Fields(command)...).CombinedOutput(); err != nil {
			t.Fatalf("ip %s: %v\n%s", command, err, output)
		}
	}
}
