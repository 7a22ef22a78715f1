package mca

import (
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/daemon/internal/qmgrtest"
	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
	"github.com/troika-mq/troika/tests/rig/wait"
)

// A rig runs one end of a channel on queue manager QM1. The test plays the other end, segment by segment.
type rig struct {
	*testing.T
	*Channels
	channel *catalog.Object
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRig(t *testing.T, channel *catalog.Object, queues ...*catalog.Object) *rig {
	qm, stop := qmgrtest.Start(t, "QM1")
	r := &rig{t, New(qm, Config{Logger: slog.New(slog.DiscardHandler), Held: func() bool { return false }}), channel}
	t.Cleanup(func() { stop(); r.Close() })
	r.ok(qm.Update(t.Context(), catalog.QMgr.Key("QM1"), func(o *catalog.Object) (*catalog.Object, error) {
		return o.With("CHLAUTH", "DISABLED"), nil
	}))
	for _, o := range append(queues, channel) {
		r.ok(qm.Define(t.Context(), o, false))
	}
	return r
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) depth(queue string) int {
	status, _ := r.qm.QueueStatus(queue)
	return status.Depth
}

func persistent() mq.Descriptor {
	md := mq.NewDescriptor()
	md.Persistence, md.Priority = mq.Persistent, 0
	return md
}

func (r *rig) batchFrom(l *link, segment wire.Type) (batch wire.Batch) {
	r.Helper()
	_, err := l.expect(segment, &batch)
	r.ok(err)
	return batch
}

// callReceiver binds as a sender, and returns the receiver's last batch.
func (r *rig) callReceiver() (*link, wire.Batch) {
	ours, theirs := net.Pipe()
	r.Cleanup(func() { _ = ours.Close() })
	go r.Answer(Call{
		Conn: theirs, In: theirs, Out: wire.NewWriter(theirs), Definition: r.channel,
		Offer:   wire.ID{QueueManager: "PEER", MessageSize: 1 << 20},
		Partner: access.Partner{Channel: "C", QueueManager: "PEER", Address: netip.MustParseAddr("127.0.0.1")},
		Report:  func(string, ...any) {}, Admitted: func() {},
	})
	l := newLink(ours, ours, wire.NewWriter(ours))
	must(l.expect(wire.TypeID, new(wire.ID)))
	bind := r.bindOf(catalog.New(catalog.Sender, "C"), wire.ToCarry)
	l.send(wire.TypeBind, &bind, nil)
	must(l.expect(wire.TypeBind, &bind))
	return l, r.batchFrom(l, wire.TypePosition)
}

func transfer(l *link, sequences ...uint32) {
	for _, sequence := range sequences {
		head := wire.Transfer{Sequence: sequence, Address: wire.Address{Queue: "Q", QMgr: "QM1"}, Descriptor: persistent()}
		l.send(wire.TypeTransfer, &head, []byte("m"))
	}
}

func TestAReceiverCommitsOnlyWhatIsConfirmed(t *testing.T) {
	r := newRig(t, catalog.New(catalog.Receiver, "C"), catalog.New(catalog.QLocal, "Q").With("MAXDEPTH", "2"))
	l, first := r.callReceiver()
	transfer(l, 1)
	l.send(wire.TypePrepare, &wire.Batch{ID: 5, Sequence: 1, Count: 1}, nil)
	r.batchFrom(l, wire.TypePrepare)

	// A new connection replaces the old one, whose batch is backed out.
	l, position := r.callReceiver()
	if position != first || r.depth("Q") != 0 {
		t.Fatalf("an unconfirmed batch left position %+v and %d messages", position, r.depth("Q"))
	}
	transfer(l, 1, 2, 3)
	l.send(wire.TypePrepare, &wire.Batch{ID: 7, Sequence: 3, Count: 3}, nil)
	if accepted := r.batchFrom(l, wire.TypePrepare); accepted.Count != 2 {
		t.Fatalf("a queue with room for 2 accepted %d", accepted.Count)
	}
	batch := wire.Batch{ID: 7, Sequence: 2, Count: 2}
	l.send(wire.TypeConfirm, &batch, nil)
	r.batchFrom(l, wire.TypePosition)

	l, position = r.callReceiver()
	if position != batch || r.depth("Q") != 2 {
		t.Fatalf("a confirmed batch left position %+v and %d messages", position, r.depth("Q"))
	}
	transfer(l, 2)
	if err := l.next(new(wire.Frame)); err == nil || !strings.Contains(err.Error(), "AMQ9526E") {
		t.Fatalf("a repeated sequence number gave %v", err)
	}
}

// answerSender accepts the sender's next call, and tells it of this last batch.
func (r *rig) answerSender(port net.Listener, position wire.Batch) *link {
	conn := must(port.Accept())
	r.Cleanup(func() { _ = conn.Close() })
	l := newLink(conn, conn, wire.NewWriter(conn))
	var id wire.ID
	must(l.expect(wire.TypeID, &id))
	id.QueueManager = "PEER"
	l.send(wire.TypeID, &id, nil)
	var bind wire.Bind
	must(l.expect(wire.TypeBind, &bind))
	l.send(wire.TypeBind, &bind, nil)
	l.send(wire.TypePosition, &position, nil)
	return l
}

// takeMessage accepts a batch of one message, and returns its body before the commit is answered.
func (r *rig) takeMessage(l *link) (string, wire.Batch) {
	body := string(must(l.expect(wire.TypeTransfer, new(wire.Transfer))))
	batch := r.batchFrom(l, wire.TypePrepare)
	l.send(wire.TypePrepare, &batch, nil)
	return body, r.batchFrom(l, wire.TypeConfirm)
}

func TestASenderInDoubtResendsOnlyWhatDidNotArrive(t *testing.T) {
	port := must(net.Listen("tcp", "127.0.0.1:0"))
	defer port.Close()
	sender := catalog.New(catalog.Sender, "C").With("XMITQ", "PEER").With("BATCHSZ", "1").
		With("CONNAME", config.FormatAddress(port.Addr().String()))
	r := newRig(t, sender, catalog.New(catalog.QLocal, "PEER").With("USAGE", "XMITQ"))
	conn := must(r.qm.Connect(qmgr.Identity{}))
	defer conn.Close()
	put := func(body string) {
		target := qmgr.Target{Type: mq.ObjectQueue, Name: "Q", QMgr: "PEER"}
		r.ok(conn.Put1(t.Context(), target, new(persistent()), mq.PutNoSyncpoint, []byte(body)))
	}
	put("first")
	r.ok(r.Start(t.Context(), sender))

	var bodies []string
	position := wire.Batch{ID: 9}
	for _, committed := range []bool{false, true} {
		l := r.answerSender(port, position)
		body, batch := r.takeMessage(l)
		bodies = append(bodies, body)
		if !r.inDoubt("C") {
			t.Fatal("the commit was asked for before the batch was logged as in doubt")
		}
		if committed {
			position = batch
		}
		l.out.Close()
	}
	l := r.answerSender(port, position)
	put("second")
	body, batch := r.takeMessage(l)
	l.send(wire.TypePosition, &batch, nil)
	wait.Until(t, "the last batch is settled", func() bool { return !r.inDoubt("C") && r.depth("PEER") == 0 })
	if bodies = append(bodies, body); !slices.Equal(bodies, []string{"first", "first", "second"}) {
		t.Fatalf("the sender sent %q", bodies)
	}
	if err := r.Resolve(t.Context(), sender, true); !errors.Is(err, ErrActive) {
		t.Fatalf("RESOLVE on a running channel gave %v", err)
	}
}

func TestANewSenderLeavesWhatARestoreHoldsForAnother(t *testing.T) {
	port := must(net.Listen("tcp", "127.0.0.1:0"))
	defer port.Close()
	r := newRig(t, catalog.New(catalog.Sender, "OLD").With("XMITQ", "PEER"),
		catalog.New(catalog.QLocal, "PEER").With("USAGE", "XMITQ"))
	conn := must(r.qm.Connect(qmgr.Identity{}))
	defer conn.Close()
	target := qmgr.Target{Type: mq.ObjectQueue, Name: "Q", QMgr: "PEER"}
	r.ok(conn.Put1(t.Context(), target, new(persistent()), mq.PutNoSyncpoint, []byte("paid")))
	r.ok(r.qm.HoldSenders())

	sender := catalog.New(catalog.Sender, "C").With("XMITQ", "PEER").With("SHORTTMR", "1").
		With("CONNAME", config.FormatAddress(port.Addr().String()))
	r.ok(r.qm.Define(t.Context(), sender, false))
	r.ok(r.Start(t.Context(), sender))
	l := r.answerSender(port, wire.Batch{ID: 9})
	if err := l.next(new(wire.Frame)); err == nil || !strings.Contains(err.Error(), "TRK9410W") {
		t.Fatalf("the new sender was not held: %v", err)
	}
	must(r.qm.ChannelStates().Update(qmgr.SenderKey("OLD"), func(state *store.Channel) { state.Flags = 0 }))
	if body, _ := r.takeMessage(r.answerSender(port, wire.Batch{ID: 9})); body != "paid" {
		t.Fatalf("it then sent %q", body)
	}
}
