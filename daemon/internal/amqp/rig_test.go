package amqp

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/daemon/internal/listener"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/tests/rig/wait"
)

const patience = 60 * time.Second

// A rig is a queue manager on the real log, with the channel APP and the persistent queue Q. These
// tests send bare frames; tests/amqp uses a client.
type rig struct {
	testing.TB
	qm      *qmgr.QueueManager
	server  *Server
	address string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRig(t testing.TB) *rig { return newRigThatSettlesIn(t, 2*patience) }

func newRigThatSettlesIn(t testing.TB, settleTimeout time.Duration) *rig {
	r, root, st := &rig{TB: t}, t.TempDir(), store.New()
	log := ha.Config{QueueManager: "QM1", Dir: filepath.Join(root, "log"), ExtentPages: 256, PrimaryExtents: 3,
		SecondaryExtents: 60}
	r.ok(ha.Create(log))
	node := must(ha.Open(log, st))
	r.qm = must(qmgr.New(t.Context(), st, must(node.Await(t.Context())), qmgr.Options{Name: "QM1", DataRoot: root}))
	r.server = New(r.qm, Config{
		Logger: slog.New(slog.DiscardHandler), Settings: &config.QueueManager{}, Acceptor: listener.New(listener.Config{}),
	})
	r.server.leaveTimeout, r.server.settleTimeout = 2*patience, settleTimeout
	t.Cleanup(func() {
		_ = node.Close()
		r.server.Wait()
	})
	r.alter(catalog.QMgr.Key("QM1"), "CHLAUTH", "DISABLED")
	r.alter(catalog.QMgr.Key("QM1"), "CONNAUTH")
	channel := catalog.New(catalog.AMQP, "APP").With("LOCLADDR", "127.0.0.1").With("PORT", "0").With("MAXMSGL", "100000")
	r.ok(r.qm.Define(t.Context(), channel.WithStarted(true), false))
	r.ok(r.qm.Define(t.Context(),
		catalog.New(catalog.QLocal, "Q").With("DEFPSIST", "YES").With("MAXDEPTH", "9999999"), false))
	r.server.Open()
	r.address = r.server.ports["APP"].listener.Addr().String()
	return r
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) alter(key catalog.Key, attr string, items ...string) {
	r.Helper()
	r.ok(r.qm.Update(r.Context(), key,
		func(old *catalog.Object) (*catalog.Object, error) { return old.With(attr, items...), nil }))
}

func (r *rig) eventually(what string, condition func() bool) {
	r.Helper()
	wait.Within(r, patience, what, condition)
}

// holds empties Q, which must have had these bodies.
func (r *rig) holds(want ...string) {
	r.Helper()
	conn := must(r.qm.Connect(qmgr.Identity{}))
	defer conn.Close()
	q := must(conn.Open(qmgr.Target{Type: mq.ObjectQueue, Name: "Q"}, mq.OpenInputShared))
	var got []string
	for {
		request := qmgr.GetRequest{MaxLength: 100}
		if len(got) < len(want) { // it may be on its way back from a link that has ended
			request.Options, request.Wait = mq.GetWait, patience
		}
		m, err := q.Get(context.Background(), request)
		if errors.Is(err, mq.NoMsgAvailable) {
			break
		}
		r.ok(err)
		got = append(got, string(m.Body))
	}
	if strings.Join(got, "|") != strings.Join(want, "|") {
		r.Fatalf("Q holds %q, want %q", got, want)
	}
}

// A peer is a client with one session.
type peer struct {
	*rig
	socket *net.TCPConn
	in     *bufio.Reader
	nextID uint32
}

func frame(performative codec.Descriptor, fields ...any) []byte {
	return codec.AppendFrame(nil, codec.TypeAMQP, 0, codec.Composite(performative, fields...))
}

func (r *rig) dial(first string) *peer {
	p := &peer{rig: r, socket: must(net.Dial("tcp", r.address)).(*net.TCPConn)}
	r.Cleanup(func() { _ = p.socket.Close() })
	r.ok(p.socket.SetDeadline(time.Now().Add(patience)))
	p.in = bufio.NewReaderSize(p.socket, maxFrameSize)
	p.write([]byte(first))
	return p
}

const putLink, coordinatorLink, getLink uint32 = 0, 1, 2

// connect returns a peer that says it is Qpid JMS, and has putLink to Q and coordinatorLink.
func (r *rig) connect() *peer { return r.connectAs(qpidJMS) }

func (r *rig) connectAs(product string) *peer {
	p := r.dial(codec.HeaderAMQP)
	must(io.ReadFull(p.in, make([]byte, len(codec.HeaderAMQP))))
	p.write(frame(codec.Open, "app", nil, nil, nil, nil, nil, nil, nil, nil, codec.Map{codec.Symbol("product"), product}),
		frame(codec.Begin, nil, uint32(0), window, window),
		frame(codec.Attach, "put", putLink, asSender, nil, nil, nil, codec.Composite(codec.Target, "Q")),
		frame(codec.Attach, "coordinator", coordinatorLink, asSender, nil, nil, nil, codec.Composite(codec.Coordinator)))
	p.expect(codec.Flow)
	p.expect(codec.Flow)
	return p
}

func (p *peer) write(parts ...[]byte) {
	p.Helper()
	_, err := (*net.Buffers)(&parts).WriteTo(p.socket)
	p.ok(err)
}

// expect passes over frames until one of this kind, which must come before a close.
func (p *peer) expect(kind codec.Descriptor) *codec.Frame {
	p.Helper()
	for {
		f, err := codec.ReadFrame(p.in)
		if p.ok(err); f.Descriptor == kind {
			return &f
		}
		if f.Descriptor == codec.Close {
			p.Fatalf("waiting for %#x, got a close: %q", uint64(kind), f.Fields.Next())
		}
	}
}

// says checks the names in the rest of a frame.
func (p *peer) says(f *codec.Frame, texts ...string) {
	p.Helper()
	var all []byte
	for range 8 {
		all = append(all, f.Fields.Next()...)
	}
	for _, text := range texts {
		if !strings.Contains(string(all), text) {
			p.Fatalf("%q is missing from %q", text, all)
		}
	}
}

func value(v any) []byte {
	return codec.Append(nil, codec.Described{Descriptor: codec.AMQPValue, Value: v})
}

func within(transaction []byte, outcome any) any {
	if transaction == nil {
		return outcome
	}
	return codec.Composite(codec.TransactionalState, transaction, outcome)
}

func (p *peer) transfer(handle uint32, transaction, payload []byte) []byte {
	p.nextID++
	return codec.AppendFrame(nil, codec.TypeAMQP, 0,
		codec.Composite(codec.Transfer, handle, p.nextID-1, []byte{0}, uint32(0), false, false, nil,
			within(transaction, nil)), payload)
}

// outcome waits for the answer to the last transfer.
func (p *peer) outcome() (codec.Descriptor, codec.Fields) {
	p.Helper()
	for {
		in := &p.expect(codec.Disposition).Fields
		in.Skip(1)
		if in.Uint("last", in.Required("first")) == p.nextID-1 {
			in.Skip(1)
			return in.Next().Composite()
		}
	}
}

func (p *peer) declare() []byte {
	p.Helper()
	p.write(p.transfer(coordinatorLink, nil, value(codec.Composite(codec.Declare))))
	_, declared := p.outcome()
	return []byte(declared.Text("txn-id"))
}

func (p *peer) discharge(transaction []byte, commit bool) codec.Descriptor {
	p.Helper()
	p.write(p.transfer(coordinatorLink, nil, value(codec.Composite(codec.Discharge, transaction, !commit))))
	kind, _ := p.outcome()
	return kind
}

func (p *peer) put(transaction []byte, body string) {
	p.Helper()
	p.write(p.transfer(putLink, transaction, value(body)))
	p.outcome()
}

// take receives one message on getLink, whose delivery id is 0.
func (p *peer) take() {
	p.Helper()
	p.write(frame(codec.Attach, "get", getLink, asReceiver, nil, nil, codec.Composite(codec.Source, "Q")),
		frame(codec.Flow, nil, window, uint32(0), window, getLink, nil, uint32(1)))
	p.expect(codec.Transfer)
}

func acceptFirst(transaction []byte) []byte {
	return frame(codec.Disposition, asReceiver, uint32(0), nil, true, within(transaction, accepted))
}
