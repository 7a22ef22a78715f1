package client_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/rig/relay"
	"github.com/troika-mq/troika/tools/localgroup"
)

const patience = 30 * time.Second

// A server is a real single instance with the persistent queue Q. It listens on one of two addresses, and fails over by
// starting again on the other.
type server struct {
	testing.TB
	ctx     context.Context
	group   *localgroup.Group
	address [2]string
	active  int
}

func newServer(t testing.TB) *server {
	ctx, cancel := context.WithTimeout(context.Background(), 4*patience)
	t.Cleanup(cancel)
	r := &server{TB: t, ctx: ctx,
		group: rig.Start(t, rig.Options{Single: true, CreateFlags: []string{"-lf", "256", "-ls", "60"}}).Group}
	second := must(localgroup.ReservePort())
	t.Cleanup(second.Release)
	for i, port := range []int{r.group.Instances[0].Port, second.Number} {
		r.address[i] = fmt.Sprint("127.0.0.1:", port)
	}
	r.mqsc("DEFINE CHANNEL(APP) CHLTYPE(SVRCONN)")
	r.mqsc("DEFINE QLOCAL(Q) DEFPSIST(YES) MAXDEPTH(999999)")
	return r
}

func (r *server) crash() { r.group.Instances[0].Kill() }

// start and failOver panic on a failure, since they also run outside the test's goroutine.
func (r *server) start() {
	instance := r.group.Instances[0]
	_, port, _ := net.SplitHostPort(r.address[r.active])
	ini := append(must(os.ReadFile(instance.Paths.Ini())), "InstanceListener:\n Port="+port+"\n"...)
	if err := errors.Join(os.WriteFile(instance.Paths.Ini(), ini, 0o600), instance.Start()); err != nil {
		panic(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), rig.Patience)
	defer cancel()
	must(r.group.Active(ctx))
}

func (r *server) failOver() {
	r.crash()
	r.active = 1 - r.active
	r.start()
}

func (r *server) mqsc(command string) client.MQSCResult {
	r.Helper()
	conn, err := client.Connect(r.ctx, "QM1", client.Options{Local: true, DataPath: r.group.Instances[0].Dir})
	r.ok(err)
	defer conn.Close()
	result, err := conn.MQSC(r.ctx, command)
	r.ok(err)
	return result
}

func (r *server) alter(attr, value string) {
	r.mqsc(fmt.Sprintf("ALTER QLOCAL(Q) %s(%s)", attr, value))
}

func (r *server) depth() int {
	return must(strconv.Atoi(r.mqsc("DISPLAY QSTATUS(Q) CURDEPTH").Objects[0]["CURDEPTH"][0]))
}

func (r *server) relay() *relay.Relay { return relay.New(r, r.address[r.active]) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *server) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *server) fails(err, want error) {
	r.Helper()
	if !errors.Is(err, want) {
		r.Fatalf("got %v, want %v", err, want)
	}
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
	*server
	*client.Conn
	q      *client.Queue
	events chan client.Event
}

var everything = client.OpenOptions{Input: true, Output: true, Browse: true, Inquire: true}

// connect uses both addresses unless the options name addresses.
func (r *server) connect(opts client.Options) *app {
	r.Helper()
	a := &app{server: r, events: make(chan client.Event, 10000)}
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

func (r *server) cutter() *relay.Cutter {
	return relay.NewCutter(r, func() string { return r.address[r.active] }, r.failOver)
}
