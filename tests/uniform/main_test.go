// Package uniform runs uniform clusters of real queue managers, with applications that are moved.
package uniform

import (
	"context"
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/ledger"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tools/localgroup"
)

var wantedMoves = flag.Int("moves", 6, "how many moves each kind of application makes under load")

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

const (
	group   = "*" + localgroup.ClusterName
	suspend = "SUSPEND QMGR CLUSTER(" + localgroup.ClusterName + ")"
	resume  = "RESUME QMGR CLUSTER(" + localgroup.ClusterName + ")"
	script  = `DEFINE QLOCAL(Q1) CLUSTER('+AUTOCL+') DEFBIND(NOTFIXED) CLWLUSEQ(ANY) DEFPSIST(YES) MAXDEPTH(1000000) REPLACE
DEFINE QLOCAL(LOCAL) DEFPSIST(YES) MAXDEPTH(1000000) REPLACE
DEFINE QLOCAL(REQUESTS) REPLACE
DEFINE QLOCAL(REPLIES) REPLACE
`
)

// A world is a cluster and its applications. Any failure fails the test.
type world struct {
	*rig.Uniform
	t      *testing.T
	ledger ledger.Ledger
	moves  sync.Map // of *atomic.Int64, by application
}

func create(t *testing.T, members int, keys string) *world {
	t.Parallel()
	options := rig.UniformOptions{Options: rig.Options{Single: true}, Members: members, Keys: keys, MQSC: script}
	return &world{Uniform: rig.CreateUniform(t, options), t: t}
}

func start(t *testing.T, members int, keys string) *world {
	w := create(t, members, keys)
	for _, member := range w.Members {
		member.Start()
	}
	return w
}

// startFirst leaves the second of two members down, so that every instance begins on the first.
func startFirst(t *testing.T) *world {
	w := create(t, 2, "")
	w.Members[0].Start()
	return w
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// moved counts the moves that an application's first connections have begun.
func (w *world) moved(app string) *atomic.Int64 {
	count, _ := w.moves.LoadOrStore(app, new(atomic.Int64))
	return count.(*atomic.Int64)
}

// connect starts an instance, on any member that is up.
func (w *world) connect(app string, balancing client.Balancing) *client.Conn {
	w.t.Helper()
	var founder atomic.Pointer[client.Conn]
	conn := w.dial(group, client.Options{CCDTURL: w.Table, AppName: app, Balancing: balancing,
		OnEvent: func(e client.Event) {
			if e.MovingTo != "" && e.Conn == founder.Load() {
				w.moved(app).Add(1)
			}
		}})
	founder.Store(conn)
	return conn
}

// at connects to one member, for good.
func (w *world) at(member *rig.Group) *client.Conn {
	w.t.Helper()
	return w.dial(member.Name,
		client.Options{ConnName: member.ConnName(), Channel: rig.Channel, AppName: "fixed", WaitForActive: true})
}

// dial makes a connection that a slow machine does not drive away.
func (w *world) dial(name string, options client.Options) *client.Conn {
	w.t.Helper()
	options.SilenceLimit = rig.Patience
	conn, err := client.Connect(w.t.Context(), name, options)
	w.check(err)
	w.t.Cleanup(func() { conn.Close() })
	return conn
}

func (w *world) session(conn *client.Conn) *client.Conn {
	w.t.Helper()
	session, err := conn.Session(w.t.Context())
	w.check(err)
	return session
}

func (w *world) open(conn *client.Conn, queue string, options client.OpenOptions) *client.Queue {
	w.t.Helper()
	q, err := conn.Open(w.t.Context(), queue, options)
	w.check(err)
	return q
}

var (
	input  = client.OpenOptions{Input: true}
	output = client.OpenOptions{Output: true}
	both   = client.OpenOptions{Input: true, Output: true}
	// patient instances are never interrupted, however slow the machine.
	patient = client.Balancing{Timeout: client.NeverInterrupt}
)

func (w *world) run(member *rig.Group, command string) string {
	w.t.Helper()
	text, err := member.Display(w.t.Context(), command)
	w.check(err)
	return text
}

// shows waits until a command's output has each of some texts.
func (w *world) shows(member *rig.Group, command string, texts ...string) {
	w.t.Helper()
	var output string
	defer func() {
		if w.t.Failed() {
			w.t.Log(output)
		}
	}()
	rig.Eventually(w.t, fmt.Sprintf("%s on %s shows %q", command, member.Name, texts), func() bool {
		output, _ = member.Display(w.t.Context(), command)
		for _, text := range texts {
			if !strings.Contains(output, text) {
				return false
			}
		}
		return true
	})
}

func (w *world) reaches(member *rig.Group, conns ...*client.Conn) {
	w.t.Helper()
	for _, conn := range conns {
		rig.Eventually(w.t, "a connection is at "+member.Name, func() bool { return conn.QueueManager() == member.Name })
	}
}

var lastHeard = regexp.MustCompile(`LMSGTIME\(\S+\)\s+QMNAME\(QM2\)`)

// beats waits until QM1 has heard from QM2 at so many different seconds.
func (w *world) beats(app string, count int) {
	w.t.Helper()
	seen := map[string]bool{}
	rig.Eventually(w.t, "more reports have come", func() bool {
		seen[lastHeard.FindString(w.run(w.Members[0], "DISPLAY APSTATUS('"+app+"') TYPE(QMGR)"))] = true
		return len(seen) > count
	})
}

// A crew repeats steps of work until it is stopped. A step that fails fails the test.
type crew struct {
	t       *testing.T
	stopped atomic.Bool
	tasks   sync.WaitGroup
}

func (w *world) crew() *crew {
	c := &crew{t: w.t}
	w.t.Cleanup(c.stop)
	return c
}

func (c *crew) repeat(name string, step func(ctx context.Context, round int) error) {
	c.tasks.Go(func() {
		for round := 1; !c.stopped.Load(); round++ {
			if err := step(c.t.Context(), round); err != nil {
				if c.t.Context().Err() == nil {
					c.t.Errorf("%s: %v", name, err)
				}
				return
			}
		}
	})
}

func (c *crew) stop() {
	c.stopped.Store(true)
	c.tasks.Wait()
}

func numbered(m ledger.Message) *client.Message {
	return &client.Message{Body: m.Body(64), Persistence: client.Persistent}
}

// received enters a message whose get has taken effect.
func (w *world) received(got *client.Message) error {
	m, err := ledger.Parse(got.Body)
	w.ledger.Got(m, ledger.Confirmed)
	return err
}

// audit checks the ledger, but not the order: each member has a queue of its own.
func (w *world) audit() {
	w.t.Helper()
	report := w.ledger.Check()
	report.Reordered = nil
	w.check(report.Err())
	if w.t.Logf("%d messages were confirmed", report.Confirmed); report.Confirmed == 0 {
		w.t.Error("so nothing was checked")
	}
}
