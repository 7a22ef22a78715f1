//go:build jms && jmslab

package jms

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/rig/wait"
)

const (
	paymentQueues = "DEFINE QLOCAL(PAYMENTS) DEFPSIST(YES) REPLACE\nDEFINE QLOCAL(RECEIPTS) DEFPSIST(YES) REPLACE\n"
	// tolerant keeps a JVM that is starting on the same processors from causing elections.
	tolerant = "NativeHALocalInstance:\n   HeartbeatTimeout=3000\n"
	// unanswered is how many payments may be without a receipt. It outnumbers those that can be in doubt.
	unanswered = 100
	// labPatience allows for the start of a server on a busy machine.
	labPatience = 2 * patience
)

// A payer keeps a service that is built on payments/Books.java busy, and checks what it has done.
type payer struct {
	t                  *testing.T
	g                  *rig.Group
	payments, receipts *client.Queue
	stop               atomic.Bool
	inquiry            *client.Queue
	done               chan struct{}
	answered           atomic.Int64
	// These belong to work until done is closed.
	sent     int
	received []string
}

func startPaying(t *testing.T, g *rig.Group) *payer {
	conn := connect(t, g)
	p := &payer{t: t, g: g, payments: open(t, conn, "PAYMENTS"), receipts: open(t, conn, "RECEIPTS"),
		done: make(chan struct{})}
	p.inquiry = must(connect(t, g).Open(t.Context(), "RECEIPTS", client.OpenOptions{Inquire: true}))
	go func() {
		defer close(p.done)
		if err := p.work(); err != nil && t.Context().Err() == nil {
			t.Error(err)
		}
	}()
	t.Cleanup(func() { <-p.done })
	return p
}

// work pays until it is told to stop, and then until it has as many receipts as it has made payments.
func (p *payer) work() error {
	for !p.stop.Load() || len(p.received) < p.sent {
		if !p.stop.Load() && p.sent-len(p.received) < unanswered {
			p.sent++
			if err := p.send(fmt.Sprint("payment ", p.sent)); err != nil {
				return err
			}
			continue
		}
		receipt, err := p.receive()
		if err != nil {
			return err
		}
		p.received = append(p.received, receipt)
		p.answered.Add(1)
	}
	return nil
}

func (p *payer) send(text string) error {
	_, err := p.payments.Put(p.t.Context(), &client.Message{Format: "MQSTR", Body: []byte(text)}, client.PutOptions{})
	return err
}

func (p *payer) receive() (string, error) {
	m, err := p.receipts.Get(p.t.Context(), client.GetOptions{Wait: labPatience})
	if err != nil {
		return "", fmt.Errorf("with %d receipts for %d payments: %w", len(p.received), p.sent, err)
	}
	return string(m.Body), nil
}

// awaitWork waits until the service has answered more than can have been on the queue already.
func (p *payer) awaitWork() {
	p.t.Helper()
	enough := p.answered.Load() + int64(must(p.inquiry.Inquire(p.t.Context())).Depth) + 10
	wait.Within(p.t, labPatience, "the service is at work", func() bool { return p.answered.Load() >= enough })
}

// failOver kills the active instance while the service is at work.
func (p *payer) failOver() {
	p.awaitWork()
	p.g.Active().Kill()
	p.g.Active()
	p.g.Start()
}

// inDoubt returns the number of the queue manager's branches that are in doubt.
func inDoubt(t *testing.T, g *rig.Group) int {
	const none = 102
	output, err := g.Active().Instance.Run(t.Context(), "", "dspmqtrn", "-m", g.Name)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != none {
		check(t, err)
	}
	return strings.Count(output, "AMQ7056I")
}

// audit stops paying. Each payment must have one receipt and one booking, and no branch may stay in doubt.
func (p *payer) audit() {
	p.awaitWork()
	p.stop.Store(true)
	if <-p.done; p.t.Failed() {
		p.t.FailNow()
	}
	wait.Within(p.t, labPatience, "no branch is in doubt", func() bool { return inDoubt(p.t, p.g) == 0 })
	p.requireEachOnce("receipts", p.received)
	check(p.t, p.send("audit"))
	bookings, err := p.receive()
	check(p.t, err)
	p.requireEachOnce("bookings", strings.Split(bookings, "\n"))
	rig.Eventually(p.t, "both queues are empty", func() bool {
		return strings.Count(p.g.MQSC("DISPLAY QLOCAL(PAYMENTS) CURDEPTH\nDISPLAY QLOCAL(RECEIPTS) CURDEPTH"),
			"CURDEPTH(0)") == 2
	})
	p.t.Logf("%d payments", p.sent)
}

func (p *payer) requireEachOnce(what string, found []string) {
	counts := map[string]int{}
	for _, payment := range found {
		counts[payment]++
	}
	for n := 1; n <= p.sent; n++ {
		if count := counts[fmt.Sprint("payment ", n)]; count != 1 {
			p.t.Fatalf("payment %d has %d %s", n, count, what)
		}
	}
	if len(found) != p.sent {
		p.t.Fatalf("there are %d %s for %d payments", len(found), what, p.sent)
	}
}

// labClassPath returns a class path that the Makefile has had Maven write.
func labClassPath(name string) string { return string(must(os.ReadFile(dist("jms-lab/" + name)))) }

// A service is a third party's Java process, with a directory that outlasts it.
type service struct {
	t   *testing.T
	dir string
	cmd *exec.Cmd
}

func newService(t *testing.T) *service {
	if interfaces := must(net.InterfaceAddrs()); len(interfaces) > 2 {
		t.Fatalf("the addresses here are %v: use the make target, which leaves only loopback", interfaces)
	}
	s := &service{t: t, dir: t.TempDir()}
	t.Cleanup(func() {
		s.kill()
		if output, _ := os.ReadFile(s.path("output")); t.Failed() {
			t.Logf("the service's output ends:\n%s", output[max(0, len(output)-20_000):])
		}
	})
	return s
}

func (s *service) path(name string) string { return filepath.Join(s.dir, name) }

// createBooks makes the database.
func (s *service) createBooks(classPath string) {
	run(s.t, javaWith(classPath, "-Dderby.system.home="+s.dir, "payments.Books", s.path("books"))...)
}

func (s *service) start(env []string, line ...string) {
	output := must(os.OpenFile(s.path("output"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600))
	defer output.Close()
	s.cmd = exec.Command(line[0], line[1:]...)
	s.cmd.Dir, s.cmd.Env, s.cmd.Stdout, s.cmd.Stderr = s.dir, append(os.Environ(), env...), output, output
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	check(s.t, s.cmd.Start())
}

// signal also reaches what a start script has started.
func (s *service) signal(signal syscall.Signal) { _ = syscall.Kill(-s.cmd.Process.Pid, signal) }

func (s *service) kill() {
	if s.cmd != nil {
		s.signal(syscall.SIGKILL)
		_ = s.cmd.Wait()
		s.cmd = nil
	}
}
