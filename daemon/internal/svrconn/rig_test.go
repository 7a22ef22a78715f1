package svrconn

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/daemon/internal/listener"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/mqsc"
	"github.com/troika-mq/troika/tests/rig/relay"
	"github.com/troika-mq/troika/tests/rig/wait"
)

const patience = 30 * time.Second

// A rig is a queue manager on the real log, with two servers that take turns at being active.
type rig struct {
	testing.TB
	ctx     context.Context
	config  ha.Config
	node    *ha.Node
	qm      *qmgr.QueueManager
	servers [2]*Server
	address [2]string
	active  int
	root    string
	id      string // the QMID from the next start on
	log     lockedBuffer
}

type lockedBuffer struct {
	mu sync.Mutex
	bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.Buffer.Write(p)
}

func (b *lockedBuffer) has(text string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return strings.Contains(b.String(), text)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newRig returns an open queue manager with the channel APP and the persistent queue Q.
func newRig(t testing.TB) *rig { return newLimitedRig(t, 0, 0) }

// newLimitedRig is newRig with limits on all connections and on those not yet admitted.
func newLimitedRig(t testing.TB, sockets, pending int) *rig {
	ctx, cancel := context.WithTimeout(context.Background(), 4*patience)
	t.Cleanup(cancel)
	r := &rig{TB: t, ctx: ctx, root: t.TempDir(), id: "QM1_ID"}
	r.config = ha.Config{QueueManager: "QM1", Dir: filepath.Join(r.root, "log"), ExtentPages: 256, PrimaryExtents: 3,
		SecondaryExtents: 60}
	r.ok(ha.Create(r.config))
	for i := range r.servers {
		config := listener.Config{Logger: slog.New(slog.NewTextHandler(&r.log, nil)), MaxSockets: sockets,
			MaxPending: pending}
		s := New(Config{DataRoot: r.root, Acceptor: listener.New(config)})
		l := must(net.Listen("tcp", "127.0.0.1:0"))
		r.servers[i], r.address[i] = s, l.Addr().String()
		go s.Serve(l) //nolint:errcheck // it returns only nil
		t.Cleanup(s.Close)
	}
	r.start()
	t.Cleanup(r.crash)
	r.alter(catalog.QMgr.Key("QM1"), "CHLAUTH", "DISABLED")
	r.alter(catalog.QMgr.Key("QM1"), "CONNAUTH")
	r.ok(r.qm.Define(ctx, catalog.New(catalog.SvrConn, "APP"), false))
	r.ok(r.qm.Define(ctx, catalog.New(catalog.QLocal, "Q").With("DEFPSIST", "YES").With("MAXDEPTH", "999999"), false))
	return r
}

func (r *rig) start() {
	st := store.New()
	r.node = must(ha.Open(r.config, st))
	r.qm = must(qmgr.New(r.ctx, st, must(r.node.Await(r.ctx)), qmgr.Options{Name: "QM1", ID: r.id, DataRoot: r.root}))
	r.server().Activate(r.qm, func(_ context.Context, caller *access.Caller, command string) *mqsc.Result {
		if command == "FAIL" {
			return mqsc.Failure("AMQ0001E", "It failed.")
		}
		return mqsc.Success("AMQ0000I", caller.User()+" ran "+command)
	})
}

func (r *rig) crash() {
	_ = r.node.Close()
	<-r.qm.Done()
}

// failOver ends the tenure without warning, and begins the next on the other server.
func (r *rig) failOver() {
	r.crash()
	r.active = 1 - r.active
	r.start()
}

func (r *rig) server() *Server { return r.servers[r.active] }

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) fails(err, want error) {
	r.Helper()
	if !errors.Is(err, want) {
		r.Fatalf("got %v, want %v", err, want)
	}
}

func (r *rig) alter(key catalog.Key, attr string, items ...string) {
	r.Helper()
	r.ok(r.qm.Update(r.ctx, key,
		func(old *catalog.Object) (*catalog.Object, error) { return old.With(attr, items...), nil }))
}

func (r *rig) eventually(what string, condition func() bool) {
	r.Helper()
	wait.Within(r, patience, what, condition)
}

func (r *rig) status() qmgr.QueueStatus {
	status, _ := r.qm.QueueStatus("Q")
	return status
}

// awaitWaits waits until the active server holds that many waiting calls.
func (r *rig) awaitWaits(want int) {
	r.Helper()
	s := r.server()
	r.eventually("the calls are waiting", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		count := 0
		for k := range s.sockets {
			for _, v := range k.connected {
				v.tasks.mu.Lock()
				count += len(v.tasks.running)
				v.tasks.mu.Unlock()
			}
		}
		return count == want
	})
}

func connName(addresses ...string) string {
	var names []string
	for _, address := range addresses {
		names = append(names, config.FormatAddress(address))
	}
	return strings.Join(names, ",")
}

// An app is a client connection with Q open.
type app struct {
	*rig
	*client.Conn
	q      *client.Queue
	events chan client.Event
}

var everything = client.OpenOptions{Input: true, Output: true, Browse: true, Inquire: true}

// connect uses both servers unless the options name addresses.
func (r *rig) connect(opts client.Options) *app {
	r.Helper()
	a := &app{rig: r, events: make(chan client.Event, 10000)}
	if opts.ConnName == "" && !opts.Local {
		opts.ConnName = connName(r.address[:]...)
	}
	if opts.SilenceLimit == 0 {
		opts.SilenceLimit = patience
	}
	opts.Channel, opts.OnEvent = "APP", func(e client.Event) { a.events <- e }
	var err error
	a.Conn, err = client.Connect(r.ctx, "QM1", opts)
	r.ok(err)
	r.Cleanup(func() { _ = a.Close() })
	a.q, err = a.Open(r.ctx, "Q", everything)
	r.ok(err)
	return a
}

var inUnit = client.PutOptions{Syncpoint: true}

func text(s string) *client.Message { return &client.Message{Body: []byte(s)} }

func (a *app) put(opts client.PutOptions, bodies ...string) {
	a.Helper()
	for _, body := range bodies {
		_, err := a.q.Put(a.ctx, text(body), opts)
		a.ok(err)
	}
}

// holds empties Q and checks what was on it.
func (a *app) holds(want ...string) {
	a.Helper()
	var got []string
	for {
		m, err := a.q.Get(a.ctx, client.GetOptions{})
		if errors.Is(err, client.ErrNoMessage) {
			break
		}
		a.ok(err)
		got = append(got, string(m.Body))
	}
	if strings.Join(got, "|") != strings.Join(want, "|") {
		a.Fatalf("the queue held %.200q, want %.200q", got, want)
	}
}

func (a *app) awaitEvent(kind client.EventKind) client.Event {
	a.Helper()
	for {
		select {
		case e := <-a.events:
			if e.Kind == kind {
				return e
			}
		case <-time.After(patience):
			a.Fatalf("no event of kind %d", kind)
		}
	}
}

// background runs a call and delivers its error.
func background(call func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- call() }()
	return done
}

func (r *rig) relay() *relay.Relay { return relay.New(r, r.address[r.active]) }
