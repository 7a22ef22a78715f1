package cluster

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/ledger"
	"github.com/troika-mq/troika/tests/rig"
)

var failovers = flag.Int("failovers", 2, "how often TestPutsThatLeaveKnowTheirOutcomes kills the active instance")

// A putter puts one message in some way. Its error must say whether that had an effect.
type putter func(ctx context.Context, conn *client.Conn, q *client.Queue, m *client.Message) error

var putters = []putter{
	func(ctx context.Context, _ *client.Conn, q *client.Queue, m *client.Message) error {
		_, err := q.Put(ctx, m, client.PutOptions{})
		return err
	},
	func(ctx context.Context, conn *client.Conn, q *client.Queue, m *client.Message) error {
		_, err := conn.Put1(ctx, q.Name(), "", m, client.PutOptions{})
		return err
	},
	func(ctx context.Context, conn *client.Conn, q *client.Queue, m *client.Message) error {
		if _, err := q.Put(ctx, m, client.PutOptions{Syncpoint: true}); err != nil {
			return errors.Join(err, conn.Backout(ctx))
		}
		return conn.Commit(ctx)
	},
}

// The messages are persistent only by the default of a remote queue, an alias or a cluster's queue.
func TestPutsThatLeaveKnowTheirOutcomes(t *testing.T) {
	t.Parallel()
	host, from := start(t, "HOST"), startWith(t, rig.Options{Name: "FROM"})
	host.MQSC("ALTER QMGR REPOS(C)\nDEFINE QLOCAL(Q) CLUSTER(C) DEFPSIST(YES) MAXDEPTH(999999)")
	from.MQSC(`DEFINE QREMOTE(REMOTE) RNAME(Q) RQMNAME(HOST) DEFPSIST(YES) REPLACE
		DEFINE QALIAS(ALIAS) TARGET(Q) DEFBIND(NOTFIXED) DEFPSIST(YES) REPLACE`)
	host.join("C", host)
	// so that the last batch is still open when the producers stop
	host.MQSC("ALTER CHANNEL(C.HOST) CHLTYPE(CLUSRCVR) BATCHINT(500)")
	from.join("C", host)
	from.knows("Q", 1)

	var book ledger.Ledger
	var stopped atomic.Bool
	var tasks sync.WaitGroup
	stop := func() { stopped.Store(true); tasks.Wait() }
	t.Cleanup(stop)
	queues := []string{"Q", "REMOTE", "ALIAS"}
	confirmed := make([]atomic.Int64, len(queues)*len(putters))
	for producer := range confirmed {
		conn, err := from.conn.Session(t.Context())
		from.check(err)
		q, err := conn.Open(t.Context(), queues[producer/len(putters)], client.OpenOptions{Output: true})
		from.check(err)
		tasks.Go(func() {
			for number := 1; !stopped.Load(); number++ {
				m := ledger.Message{Queue: "Q", Producer: producer, Number: number}
				switch err := putters[producer%len(putters)](t.Context(), conn, q, &client.Message{Body: m.Body(64)}); {
				case err == nil:
					book.Put(m, ledger.Confirmed)
					confirmed[producer].Add(1)
				case errors.Is(err, client.ErrBackedOut):
					book.Put(m, ledger.Undone)
				default:
					if t.Context().Err() == nil {
						t.Errorf("%s, way %d: %v", q.Name(), producer%len(putters), err)
					}
					return
				}
			}
		})
	}
	flows := func() {
		for i := range confirmed {
			was := confirmed[i].Load()
			rig.Eventually(t, "each producer goes on", func() bool { return t.Failed() || confirmed[i].Load() > was+1 })
		}
	}
	for range *failovers {
		active := from.Settled()[0]
		flows()
		active.Kill()
		flows()
		active.Start()
	}
	stop()
	from.drained()
	for _, got := range host.take("Q", host.depth("Q")) {
		m, err := ledger.Parse(got.Body)
		host.check(err)
		book.Got(m, ledger.Confirmed)
	}
	report := book.Check()
	host.check(report.Err())
	t.Logf("%d messages were confirmed", report.Confirmed)
}

func TestAHandleStaysBoundThroughAReconnection(t *testing.T) {
	from, to := hosts(t)
	from.MQSC("DEFINE QLOCAL(Q) CLUSTER(C) CLWLUSEQ(ANY)\nDEFINE QALIAS(ALIAS) TARGET(Q)")
	var handles []*client.Queue
	for _, name := range []string{"Q", "ALIAS", "Q", "ALIAS", "Q"} { // the turns would not come round the same way
		handles = append(handles, from.open(name, client.BindOnOpen))
	}
	const rounds = 3
	for round := range rounds {
		if round > 0 {
			from.Instances[0].Kill()
			from.Start()
		}
		for i, q := range handles {
			_, err := q.Put(t.Context(), text(i), client.PutOptions{})
			from.check(err)
		}
	}
	for _, share := range collect(t, "Q", rounds*len(handles), append(to, from)...) {
		for i := range handles {
			if got := strings.Count(bodies(share), fmt.Sprint(i)); got != 0 && got != rounds {
				t.Errorf("an instance has %d of the %d messages of handle %d", got, rounds, i)
			}
		}
	}
}
