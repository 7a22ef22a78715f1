package host

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tools/localgroup"
)

// A supervisor stands in for systemd's notification socket.
type supervisor struct {
	address string
	mu      sync.Mutex
	notices []string
}

func supervise(t *testing.T) *supervisor {
	s := &supervisor{address: fmt.Sprintf("@troika-notify-%d-%s", os.Getpid(), t.Name())}
	socket, err := net.ListenPacket("unixgram", s.address)
	must(t, err)
	var reading sync.WaitGroup
	t.Cleanup(func() { _ = socket.Close(); reading.Wait() })
	reading.Go(func() {
		for notice := make([]byte, 4096); ; {
			n, _, err := socket.ReadFrom(notice)
			if err != nil {
				return
			}
			s.mu.Lock()
			s.notices = append(s.notices, string(notice[:n]))
			s.mu.Unlock()
		}
	})
	return s
}

// hears waits until count notices have had the text.
func (s *supervisor) hears(t *testing.T, count int, text string) {
	t.Helper()
	rig.Eventually(t, fmt.Sprintf("systemd has heard %q %d times", text, count), func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return strings.Count(strings.Join(s.notices, "\x00"), text) >= count
	})
}

// openWeb gives an instance that is down an HTTP port, and returns its URL.
func openWeb(t *testing.T, host *rig.Instance) string {
	port, err := localgroup.ReservePort()
	must(t, err)
	t.Cleanup(port.Release)
	appendIni(t, host, fmt.Sprintf("Web:\n Address=127.0.0.1(%d)\n", port.Number))
	return fmt.Sprintf("http://127.0.0.1:%d", port.Number)
}

// health returns the codes of /healthz, /readyz and /syncz.
func health(url string) string {
	var codes []int
	for _, path := range []string{"/healthz", "/readyz", "/syncz"} {
		response, err := http.Get(url + path)
		if err != nil {
			return err.Error()
		}
		_, _ = io.Copy(io.Discard, response.Body)
		_ = response.Body.Close()
		codes = append(codes, response.StatusCode)
	}
	return fmt.Sprint(codes)
}

func TestSystemdAndLoadBalancersFollowTheRoles(t *testing.T) {
	t.Parallel()
	systemd := supervise(t)
	g := rig.Create(t, rig.Options{CreateFlags: smallLog, Env: []string{"NOTIFY_SOCKET=" + systemd.address}})
	urls := map[*rig.Instance]string{}
	for _, i := range g.Instances {
		urls[i] = openWeb(t, i)
	}
	// One that waits for its peers has started and is healthy, or a host could not boot alone.
	alpha := g.Instances[0]
	alpha.Start()
	systemd.hears(t, 1, "READY=1")
	systemd.hears(t, 2,
		"WATCHDOG=1\nSTATUS=ROLE(Unknown) INSTANCE(alpha) INSYNC(no) QUORUM(0/3) STATUS(Replica) waiting: "+
			"a new group forms only")
	if got := health(urls[alpha]); got != "[200 503 503]" {
		t.Errorf("an instance without a group answers %s", got)
	}

	g.Start()
	systemd.hears(t, 3, "READY=1")
	systemd.hears(t, 1, "QUORUM(3/3) STATUS(Running)")
	systemd.hears(t, 1, "INSYNC(yes) QUORUM(3/3) STATUS(Replica)")
	for _, to := range g.Instances[:2] {
		rig.Eventually(t, "only "+to.Name+" is ready", func() bool {
			try(t, alpha, "ha switch QM1 --to "+to.Name)
			others := g.Others(to)
			return health(urls[to]) == "[200 200 200]" && health(urls[others[0]]) == "[200 503 200]" &&
				health(urls[others[1]]) == "[200 503 200]"
		})
	}

	// All three hosts are shut down together, with an application connected.
	conn, err := client.Connect(patient(t), "QM1",
		client.Options{ConnName: g.ConnName(), Channel: rig.Channel, WaitForActive: true})
	must(t, err)
	defer conn.Close()
	for _, i := range g.Instances {
		must(t, syscall.Kill(pidOf(t, i), syscall.SIGTERM))
	}
	for _, i := range g.Instances {
		must(t, i.Wait(patient(t)))
	}
	systemd.hears(t, 3, "STOPPING=1")
}

// pidOf never returns zero, which would signal the whole process group.
func pidOf(t *testing.T, i *rig.Instance) int {
	t.Helper()
	pid := i.PID()
	if pid <= 0 {
		t.Fatalf("%s is not running", i.Name)
	}
	return pid
}

func TestSystemdIsToldWhyAStartFailed(t *testing.T) {
	t.Parallel()
	systemd := supervise(t)
	only := rig.Create(t,
		rig.Options{CreateFlags: smallLog, Single: true, Env: []string{"NOTIFY_SOCKET=" + systemd.address}}).Instances[0]
	appendIni(t, only, fmt.Sprintf("Web:\n Address=127.0.0.1(%d)\n", only.Port))
	await(t, only, "run QM1", 71, "the HTTP port cannot be opened")
	systemd.hears(t, 1, "the HTTP port cannot be opened")
}
