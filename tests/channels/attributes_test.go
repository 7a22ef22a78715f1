package channels

import (
	"errors"
	"strings"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/tests/rig"
)

func TestBatchesEndByBATCHLIMAndWaitByBATCHINT(t *testing.T) {
	t.Parallel()
	a, b := pair(t, "BATCHSZ(3) BATCHLIM(2) BATCHINT(999999999)")
	long := strings.Repeat("x", 1024)
	a.do("START CHANNEL(A.B)")
	a.put("OUT", long, long)
	b.expect("IN", long, long)
	for _, body := range []string{"1", "2", "3"} {
		a.put("OUT", body)
		a.status("A.B", "XQMSGSA(0)")
	}
	b.expect("IN", "1", "2", "3")
	a.status("A.B", "BATCHES(2)", "MSGS(5)")
}

func TestCONVERTSendsTextInThePartnersCCSID(t *testing.T) {
	t.Parallel()
	a, b := pair(t, "CONVERT(YES)")
	a.do("ALTER QMGR DEADQ(SYSTEM.DEAD.LETTER.QUEUE)")
	b.do("ALTER QMGR CCSID(500)")
	a.send("OUT", "", &client.Message{Body: []byte("[é]"), Format: "MQSTR", Properties: map[string]any{"colour": "café"}})
	a.send("OUT", "", &client.Message{Body: []byte("€"), Format: "MQSTR"})
	a.put("OUT", "no format")
	a.do("START CHANNEL(A.B)")
	if m := b.get("IN"); string(m.Body) != "\x4a\x51\x5a" || m.CCSID != 500 || m.Properties["colour"] != "café" {
		t.Errorf("got %+v", m)
	}
	b.expect("IN", "no format")
	h, m, err := a.get("SYSTEM.DEAD.LETTER.QUEUE").DeadLetter()
	if must(t, err); mq.Reason(h.Reason) != mq.NotConverted || string(m.Body) != "€" {
		t.Errorf("the dead letter is %+v, %+v", h, m)
	}
}

func TestWithoutUSEDLQAMessageStaysAtTheSender(t *testing.T) {
	t.Parallel()
	a, b := pair(t, "MAXMSGL(10) USEDLQ(NO)")
	a.do("ALTER QMGR DEADQ(SYSTEM.DEAD.LETTER.QUEUE)\nDEFINE QREMOTE(LATE) RNAME(LATE) RQMNAME(B)")
	b.do("ALTER QMGR DEADQ(SYSTEM.DEAD.LETTER.QUEUE)\nALTER CHANNEL(A.B) CHLTYPE(RCVR) USEDLQ(NO)")
	a.put("LATE", "early")
	a.put("OUT", "longer than ten", "behind")
	a.do("START CHANNEL(A.B)")
	a.status("A.B", "STATUS(RETRYING)", "AMQ9511E", "USEDLQ(NO)")
	b.do("DEFINE QLOCAL(LATE)")
	b.expect("LATE", "early")
	a.status("A.B", "STATUS(RETRYING)", "AMQ9510E", "USEDLQ(NO)")
	a.do("ALTER CHANNEL(A.B) CHLTYPE(SDR) MAXMSGL(100)")
	b.expect("IN", "longer than ten", "behind")
}

func TestAuthorityForPutsThatLeave(t *testing.T) {
	t.Parallel()
	a, b := pair(t, "")
	b.do(`ALTER QMGR REPOS(C)
		DEFINE CHANNEL(C.B) CHLTYPE(CLUSRCVR) CONNAME('%s') CLUSTER(C)
		DEFINE QLOCAL(BOUND) CLUSTER(C)
		DEFINE QLOCAL(FREE) CLUSTER(C) DEFBIND(NOTFIXED)`, b.ConnName())
	a.do(`DEFINE CHANNEL(C.A) CHLTYPE(CLUSRCVR) CONNAME('%s') CLUSTER(C)
		DEFINE CHANNEL(C.B) CHLTYPE(CLUSSDR) CONNAME('%s') CLUSTER(C)
		DEFINE CHANNEL(APP) CHLTYPE(SVRCONN) MCAUSER('app')
		SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('app') AUTHADD(CONNECT)`, a.ConnName(), b.ConnName())
	put := func(queue, qmgr string) (err error) {
		conn, err := client.Connect(a.patient(), a.Name, client.Options{ConnName: a.ConnName(), Channel: "APP"})
		must(t, err)
		defer conn.Close()
		rig.Eventually(t, "the full repository has answered", func() bool {
			_, err = conn.Put1(a.patient(), queue, qmgr, &client.Message{}, client.PutOptions{})
			return !errors.Is(err, client.Reason(mq.ClusterResolutionError))
		})
		return err
	}
	refused := func(queue, qmgr string) {
		t.Helper()
		if err := put(queue, qmgr); !errors.Is(err, client.Reason(mq.NotAuthorized)) {
			t.Errorf("a put to %s on %q: got %v, want 2035", queue, qmgr, err)
		}
	}
	for _, c := range []struct{ queue, qmgr, profile string }{
		{"OUT", "", "PROFILE(OUT) OBJTYPE(QUEUE)"},
		{"BOUND", "", "PROFILE(BOUND) OBJTYPE(QUEUE)"},
		{"FREE", "", "PROFILE(SYSTEM.CLUSTER.TRANSMIT.QUEUE) OBJTYPE(QUEUE)"},
		{"OUT", "B", "PROFILE(B) OBJTYPE(RQMNAME)"},
	} {
		refused(c.queue, c.qmgr)
		a.do("SET AUTHREC %s PRINCIPAL('app') AUTHADD(PUT)", c.profile)
		must(t, put(c.queue, c.qmgr))
	}
	refused("SYSTEM.CLUSTER.COMMAND.QUEUE", "B")
}
