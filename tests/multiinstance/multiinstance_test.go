// Package multiinstance runs an active instance and a standby on one local file system, under load.
// tests/nfs does the like on a real NFS server.
package multiinstance

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/lease"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/traffic"
	"github.com/troika-mq/troika/tools/localgroup"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type pair struct {
	*rig.Group
	t               testing.TB
	active, standby *rig.Instance
}

func startPair(t testing.TB, options rig.Options) *pair {
	options.Shared = true
	g := rig.Create(t, options)
	p := &pair{g, t, g.Instances[0], g.Instances[1]}
	p.active.Start()
	p.await(p.active, control.Running)
	g.Start()
	p.await(p.standby, control.Standby)
	return p
}

func (p *pair) await(i *rig.Instance, state control.State) {
	p.t.Helper()
	rig.Eventually(p.t, fmt.Sprintf("%s is %s", i.Name, state),
		func() bool { return i.Status(p.t.Context()).State == state })
}

// swap waits for the standby to take over and for the old active instance to end, and makes that the standby.
func (p *pair) swap() {
	p.t.Helper()
	p.await(p.standby, control.Running)
	p.active, p.standby = p.standby, p.active
	rig.Eventually(p.t, "the old instance has ended", func() bool { return p.standby.PID() == 0 })
	p.standby.Start()
	p.await(p.standby, control.Standby)
}

var smallLog = []string{"-lf", "64"}

func TestLedgerHolds(t *testing.T) {
	t.Parallel()
	p := startPair(t, rig.Options{CreateFlags: smallLog})
	load := traffic.Start(t, p.Group, 1, traffic.Light)
	for _, fault := range []func(){
		func() { p.active.Run("", "endmqm", "-s", "-w", p.Name) },
		func() { p.active.Kill() },
		func() { p.active.Stop() },
		// The old instance runs on, with a lock that shuts nobody out.
		func() {
			fresh := t.TempDir()
			must(t, lease.Create(fresh))
			for _, name := range []string{"active", "standby"} {
				must(t, os.Rename(filepath.Join(fresh, name), filepath.Join(p.active.Paths.DataDir, name)))
			}
		},
	} {
		load.AwaitWork(10)
		fault()
		p.swap()
	}
	load.AwaitWork(10)
	load.Check()
	p.active.Run("", "verify", p.Name)
	if output, _ := os.ReadFile(p.standby.OutputFile()); !strings.Contains(string(output), "lost its hold") {
		t.Error("the deposed instance has not said why it ended")
	}
}

// No thread of a frozen process runs, as none may when storage hangs.
func TestKernelEndsAnActiveThatStandsStill(t *testing.T) {
	t.Parallel()
	g := rig.Create(t, rig.Options{Shared: true, CreateFlags: smallLog, Ini: "SharedStorage:\n   HangTimeout=5\n"})
	active := g.Instances[0]
	// On a machine that stalls, the limit may end the instance before the test does.
	rig.Eventually(t, "it is active and frozen", func() bool {
		if active.PID() == 0 {
			active.Start()
		}
		return active.Status(t.Context()).State == control.Running && active.Instance.Freeze() == nil
	})
	rig.Eventually(t, "the kernel has killed it", func() bool { return active.PID() == 0 })
}

func TestStandbyAnswersHealthChecks(t *testing.T) {
	t.Parallel()
	port, err := localgroup.ReservePort()
	must(t, err)
	defer port.Release()
	p := startPair(t, rig.Options{CreateFlags: smallLog})
	// The active instance has read qm.ini already, so the port is the standby's alone.
	p.standby.Stop()
	ini, err := os.OpenFile(p.standby.Paths.Ini(), os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	_, err = fmt.Fprintf(ini, "Web:\n   Address=127.0.0.1(%d)\n", port.Number)
	must(t, errors.Join(err, ini.Close()))
	p.standby.Start()
	want := func(path, text string) {
		t.Helper()
		rig.Eventually(t, path+" says "+text, func() bool {
			response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d%s", port.Number, path))
			if err != nil {
				return false
			}
			defer response.Body.Close()
			body, _ := io.ReadAll(response.Body)
			return strings.TrimSpace(string(body)) == text
		})
	}
	want("/healthz", "ok")
	want("/syncz", "ok")
	want("/readyz", "not active: Running as standby")
	p.active.Kill()
	want("/readyz", "ok")
}

func TestCommandsAdviseWhatWorksForAPair(t *testing.T) {
	t.Parallel()
	p := startPair(t, rig.Options{CreateFlags: smallLog})
	says := func(i *rig.Instance, want string, args ...string) {
		t.Helper()
		if output, _ := i.Instance.Run(t.Context(), "", append(args, p.Name)...); !strings.Contains(output, want) {
			t.Errorf("%v says:\n%s", args, output)
		}
	}
	says(p.active, "run endmqm -s", "ha", "switch")
	says(p.standby, "This host's instance of queue manager", "ha", "safe-to-stop")
	p.standby.Stop()
	says(p.standby, "Remedy: run strmqm -x "+p.Name+".", "doctor")
	if output, _ := p.standby.Instance.Run(t.Context(), "", "doctor", p.Name); strings.Contains(output,
		"another program") {
		t.Errorf("doctor does not know its partner's port:\n%s", output)
	}
}

// BenchmarkSwitch times a planned switch, with the default log, from the start of endmqm -s until a
// connected client has had a put confirmed by the other instance.
func BenchmarkSwitch(b *testing.B) {
	p := startPair(b, rig.Options{})
	p.MQSC("DEFINE QLOCAL(Q)")
	conn, err := client.Connect(b.Context(), p.Name, traffic.Options(p.Group))
	must(b, err)
	defer conn.Close()
	q, err := conn.Open(b.Context(), "Q", client.OpenOptions{Output: true})
	must(b, err)
	var total, worst time.Duration
	for range b.N {
		began := time.Now()
		p.active.Run("", "endmqm", "-s", "-w", p.Name)
		_, err := q.Put(b.Context(), &client.Message{Persistence: client.Persistent}, client.PutOptions{})
		must(b, err)
		total, worst = total+time.Since(began), max(worst, time.Since(began))
		p.swap()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(total.Seconds()*1000/float64(b.N), "mean-ms")
	b.ReportMetric(worst.Seconds()*1000, "worst-ms")
}
