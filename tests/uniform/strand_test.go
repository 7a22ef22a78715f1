package uniform

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/ledger"
	"github.com/troika-mq/troika/tests/rig"
)

// traffic is a producer on the first member, and consumers that are balanced.
type traffic struct {
	*world
	producers, consumers *crew
	sent, got            atomic.Int64

	mu       sync.Mutex
	outcomes map[ledger.Message][]ledger.Outcome // of the gets
}

func (w *world) traffic(consumers int) *traffic {
	tr := &traffic{world: w, producers: w.crew(), consumers: w.crew(), outcomes: map[ledger.Message][]ledger.Outcome{}}
	for range consumers {
		tr.consume(w.connect("app", patient))
	}
	q := w.open(w.at(w.Members[0]), "Q1", output)
	tr.producers.repeat("the producer", func(ctx context.Context, round int) error {
		m := ledger.Message{Queue: "Q1", Number: round}
		_, err := q.Put(ctx, numbered(m), client.PutOptions{})
		w.ledger.Put(m, ledger.Confirmed)
		tr.sent.Add(1)
		return err
	})
	return tr
}

// consume takes a commit whose member is killed, and which another cannot speak for, as unknown.
func (tr *traffic) consume(conn *client.Conn) {
	q := tr.open(conn, "Q1", input)
	tr.consumers.repeat("a consumer", func(ctx context.Context, _ int) error {
		got, err := q.Get(ctx, client.GetOptions{Syncpoint: true, Wait: time.Second})
		if errors.Is(err, client.ErrNoMessage) {
			return nil
		} else if err != nil {
			return err
		}
		m, _ := ledger.Parse(got.Body) // a damaged one shows as never put
		outcome, known := map[client.Reason]ledger.Outcome{0: ledger.Confirmed, client.ErrBackedOut: ledger.Undone,
			client.ErrCallInterrupted: ledger.Unknown}[client.ReasonOf(conn.Commit(ctx))]
		if !known {
			return errors.New("a commit has failed")
		}
		tr.mu.Lock()
		defer tr.mu.Unlock()
		tr.outcomes[m] = append(tr.outcomes[m], outcome)
		tr.got.Add(1)
		return nil
	})
}

func (tr *traffic) flows() {
	tr.t.Helper()
	want := tr.got.Load() + 30
	rig.Eventually(tr.t, "messages flow", func() bool { return tr.got.Load() >= want })
}

// finish checks that the consumers alone get every message once.
func (tr *traffic) finish() {
	tr.t.Helper()
	tr.producers.stop()
	rig.Eventually(tr.t, "every message has reached a consumer", func() bool {
		tr.mu.Lock()
		defer tr.mu.Unlock()
		return len(tr.outcomes) == int(tr.sent.Load())
	})
	for _, member := range tr.Members {
		tr.shows(member, "DISPLAY QSTATUS(Q1) CURDEPTH UNCOM", "CURDEPTH(0)", "UNCOM(NO)")
	}
	tr.consumers.stop()
	for m, outcomes := range tr.outcomes {
		// A consumer that was cut off may learn its outcome after the next has taken the message.
		for _, kind := range []ledger.Outcome{ledger.Undone, ledger.Unknown, ledger.Confirmed} {
			for _, outcome := range outcomes {
				if outcome == kind {
					tr.ledger.Got(m, outcome)
				}
			}
		}
	}
	tr.audit()
}

// The table lists three hosts, of which two run.
func TestNoMessageStrandsOnAMemberThatReturns(t *testing.T) {
	w := create(t, 3, "")
	w.Members = w.Members[:2]
	for _, member := range w.Members {
		member.Start()
	}
	tr := w.traffic(8)
	w.Spread("app", 4, 4, 0)
	tr.flows()
	w.Members[1].Instances[0].Stop()
	w.Spread("app", 8, 0, 0)
	tr.flows()
	w.Members[1].Start()
	w.Spread("app", 4, 4, 0)
	tr.flows()
	tr.finish()
}

func TestAFailoverWithinANativeHAMember(t *testing.T) {
	w := &world{Uniform: rig.StartUniform(t, rig.UniformOptions{Members: 3, MQSC: script}), t: t}
	tr := w.traffic(6)
	w.Spread("app", 2, 2, 2)
	tr.flows()
	w.Members[1].Active().Kill()
	tr.flows()
	w.shows(w.Members[1], "DISPLAY APSTATUS('app')", " COUNT(6)", "BALANCED(YES)")
	w.Spread("app", 2, 2, 2)
	tr.flows()
	tr.finish()
}

func TestSteeringBringsUnboundMessagesToTheOneConsumer(t *testing.T) {
	w := start(t, 3, "   SteerQueues=Q*\n")
	ctx, producer := t.Context(), w.at(w.Members[0])
	unbound := w.open(producer, "Q1", output)
	w.shows(w.Members[0], "DISPLAY QCLUSTER(Q1)", "CLUSQMGR(QM2)", "CLUSQMGR(QM3)")
	const count = 30
	send := func() {
		for range count {
			_, err := unbound.Put(ctx, &client.Message{Body: []byte("unbound"), Properties: map[string]any{"kept": true}},
				client.PutOptions{})
			w.check(err)
		}
	}
	for _, name := range []string{"QM1", "QM2"} {
		_, err := producer.Put1(ctx, "Q1", name, &client.Message{Body: []byte("bound"), Persistence: client.Persistent},
			client.PutOptions{})
		w.check(err)
	}
	send() // with no consumer anywhere, they spread
	w.shows(w.Members[0], "DISPLAY QSTATUS(SYSTEM.CLUSTER.TRANSMIT.QUEUE) CURDEPTH UNCOM", "CURDEPTH(0)", "UNCOM(NO)")
	w.Members[1].Instances[0].Stop()
	w.Members[1].Start()

	consumer := w.open(w.at(w.Members[2]), "Q1", input)
	receive := func() {
		for range count {
			m, err := consumer.Get(ctx, client.GetOptions{Wait: rig.Patience})
			if w.check(err); string(m.Body) != "unbound" || m.Flags != 0 || m.Properties["kept"] != true {
				t.Fatalf("got %+v", m)
			}
		}
	}
	receive()
	rig.Eventually(t, "new messages pass the other two over", func() bool {
		return strings.Count(w.run(w.Members[0], "DISPLAY ROUTE(Q1)"), "open for input") == 2
	})
	send()
	receive()
	for _, member := range w.Members[:2] {
		w.shows(member, "DISPLAY QLOCAL(Q1) CURDEPTH", "CURDEPTH(1)")
	}
}

func TestSteeringLosesNothingAtAFullQueueAndHoldsUpNoOther(t *testing.T) {
	w := start(t, 2, "   SteerQueues=Q1\n")
	ctx, first, second := t.Context(), w.Members[0], w.Members[1]
	w.shows(first, "DISPLAY QCLUSTER(Q1)", "CLUSQMGR(QM2)")
	w.run(first, "ALTER QLOCAL(Q1) CLWLUSEQ(LOCAL)")
	w.run(second, "ALTER QLOCAL(Q1) MAXDEPTH(5)")
	producer := w.at(first)
	q, sent := w.open(producer, "Q1", output), 0
	send := func(count int, opts client.PutOptions) {
		for range count {
			sent++
			m := ledger.Message{Queue: "Q1", Number: sent}
			_, err := q.Put(ctx, &client.Message{Body: m.Body(64), Persistence: client.NotPersistent}, opts)
			w.check(err)
			w.ledger.Put(m, ledger.Confirmed)
		}
	}
	send(8, client.PutOptions{})
	consumer := w.open(w.at(second), "Q1", input)
	w.shows(second, "DISPLAY QLOCAL(Q1) CURDEPTH", "CURDEPTH(5)")
	w.shows(first, "DISPLAY QLOCAL(Q1) CURDEPTH", "CURDEPTH(3)")

	// These are steered while there is room, and arrive when there is none.
	w.run(second, "ALTER QLOCAL(Q1) MAXDEPTH(9)")
	w.shows(second, "DISPLAY QLOCAL(Q1) CURDEPTH", "CURDEPTH(8)")
	w.shows(first, "DISPLAY ROUTE(Q1)", "QM1 (the local instance) is passed over")
	send(6, inUnit)
	w.check(producer.Commit(ctx))
	_, err := producer.Put1(ctx, "LOCAL", "QM2", &client.Message{}, client.PutOptions{})
	w.check(err)
	w.shows(second, "DISPLAY QLOCAL(LOCAL) CURDEPTH", "CURDEPTH(1)")
	w.shows(second, "DISPLAY QLOCAL(SYSTEM.CLUSTER.TRANSMIT.QUEUE) CURDEPTH", "CURDEPTH(5)")
	w.shows(first, "DISPLAY ROUTE(Q1)", "QM1 (the local instance) is chosen")

	w.run(second, "ALTER QLOCAL(Q1) PUT(DISABLED)")
	w.shows(first, "DISPLAY QLOCAL(Q1) CURDEPTH", "CURDEPTH(5)")
	w.run(second, "ALTER QLOCAL(Q1) PUT(ENABLED)")

	for range sent {
		m, err := consumer.Get(ctx, client.GetOptions{Wait: rig.Patience})
		w.check(err)
		w.check(w.received(m))
	}
	w.audit()
}
