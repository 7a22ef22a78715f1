package channels

import (
	"context"
	"flag"
	"strconv"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/ledger"
	"github.com/troika-mq/troika/tests/rig"
)

var rounds = flag.Int("rounds", 1, "how often to kill each end at each step of a batch")

func await(t *testing.T, what string, done <-chan struct{}) {
	t.Helper()
	select {
	case <-done:
	case <-time.After(rig.Patience):
		t.Fatalf("gave up waiting until %s", what)
	}
}

func TestKillingEitherActiveAtEveryStepOfABatchNeedsNoCommand(t *testing.T) {
	t.Parallel()
	group := func(name string) *site {
		return adopt(t, rig.Start(t, rig.Options{Name: name, CreateFlags: []string{"-lf", "1024"}}))
	}
	a, b := group("A"), group("B")
	wiretap := newTap(t, b)
	link(a, b, wiretap.connName, "BATCHSZ(7) SEQWRAP(100)")
	b.do("DEFINE QLOCAL(IN) MAXDEPTH(999999999)\nALTER CHANNEL(A.B) CHLTYPE(RCVR) SEQWRAP(100)")
	a.do("DEFINE QREMOTE(OUT) RNAME(IN) RQMNAME(B)\nSTART CHANNEL(A.B)")

	var book ledger.Ledger
	put := 0
	produce := func(count int) {
		for range count {
			put++
			m := ledger.Message{Queue: "IN", Number: put}
			a.send("OUT", "", &client.Message{Body: m.Body(100), Persistence: client.Persistent})
			book.Put(m, ledger.Confirmed)
		}
	}
	for range *rounds {
		for _, victim := range []*site{a, b} {
			for _, s := range steps {
				wiretap.closed.Store(true) // so that full batches gather
				produce(20)
				sprung := wiretap.at(s, victim.WaitQuorum(3).Kill)
				wiretap.closed.Store(false)
				await(t, s.name, sprung)
				victim.Active()
				b.await("DISPLAY QLOCAL(IN) CURDEPTH", "CURDEPTH("+strconv.Itoa(put)+")")
				a.status("A.B", "STATUS(RUNNING)", "INDOUBT(NO)", "XQMSGSA(0)")
				victim.Start()
			}
		}
	}
	produce(1)
	in, err := b.conn.Open(b.patient(), "IN", client.OpenOptions{Input: true})
	must(t, err)
	for last := 0; last != put; {
		got, err := in.Get(context.Background(), client.GetOptions{Wait: rig.Patience})
		must(t, err)
		m, err := ledger.Parse(got.Body)
		must(t, err)
		book.Got(m, ledger.Confirmed)
		last = m.Number
	}
	report := book.Check()
	must(t, report.Err())
	t.Logf("%d messages arrived in order through %d kills", report.Received, *rounds*2*len(steps))
}

func TestABatchInDoubtIsHeldUntilItIsResolved(t *testing.T) {
	t.Parallel()
	a, b := start(t, "A"), start(t, "B")
	wiretap := newTap(t, b)
	link(a, b, wiretap.connName, "")
	a.do("DEFINE QREMOTE(OUT) RNAME(IN) RQMNAME(B)")
	b.do("DEFINE QLOCAL(IN)")
	for _, c := range []struct {
		step
		action string
	}{{afterCommit, "COMMIT"}, {beforeCommit, "BACKOUT"}} {
		a.put("OUT", "1", "2")
		sprung := wiretap.at(c.step, func() { wiretap.closed.Store(true) })
		a.do("START CHANNEL(A.B)")
		await(t, c.name, sprung)
		a.do("STOP CHANNEL(A.B)")
		for _, s := range []*site{a, b} { // so that each reads its state from a checkpoint
			s.Instances[0].Run("", "rcdmqimg", "-m", s.Name, "-t", "all", "*")
			s.Instances[0].Stop()
			s.Start()
		}
		a.status("A.B", "INDOUBT(YES)", "CURMSGS(2)", "XQMSGSA(0)")
		contains(t, a.says("CLEAR QLOCAL(B)"), "AMQ8148E")
		contains(t, a.says("RESET CHANNEL(A.B)")+a.says("DELETE CHANNEL(A.B)"), "AMQ9507E")
		a.do("RESOLVE CHANNEL(A.B) ACTION(%s)", c.action)
		a.put("OUT", "3")
		wiretap.closed.Store(false)
		a.do("START CHANNEL(A.B)")
		b.expect("IN", "1", "2", "3")
		a.do("STOP CHANNEL(A.B)")
		a.status("A.B", "STATUS(STOPPED)", "INDOUBT(NO)")
	}
}

func TestASilentReceiverIsNoticed(t *testing.T) {
	t.Parallel()
	a, b := pair(t, "HBINT(1)")
	b.do("ALTER CHANNEL(A.B) CHLTYPE(RCVR) HBINT(1)")
	a.do("START CHANNEL(A.B)")
	a.status("A.B", "STATUS(RUNNING)")
	b.Instances[0].Freeze()
	a.put("OUT", "1")
	a.status("A.B", "STATUS(RETRYING)", "AMQ9259E")
	b.Instances[0].Thaw()
	a.put("OUT", "2")
	b.expect("IN", "1", "2")
}
