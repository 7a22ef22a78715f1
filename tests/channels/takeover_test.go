package channels

import (
	"path/filepath"
	"strconv"
	"testing"

	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/tests/rig"
)

func startShared(t *testing.T, name string) *site {
	g := rig.Create(t, rig.Options{Name: name, Shared: true, CreateFlags: []string{"-lf", "256"}})
	first, second := g.Instances[0], g.Instances[1]
	first.Start()
	rig.Eventually(t, name+" is active", func() bool { return first.Status(t.Context()).State == control.Running })
	g.Start()
	rig.Eventually(t, name+" has a standby", func() bool { return second.Status(t.Context()).State == control.Standby })
	return adopt(t, g)
}

func TestStandbysTakeOverABatchInDoubt(t *testing.T) {
	t.Parallel()
	a, b := startShared(t, "A"), startShared(t, "B")
	wire := newTap(t, b)
	link(a, b, wire.connName, "")
	a.do("DEFINE QREMOTE(OUT) RNAME(IN) RQMNAME(B)")
	b.do("DEFINE QLOCAL(IN)")
	a.put("OUT", "1", "2")
	sprung := wire.at(afterCommit, func() {
		a.Instances[0].Kill()
		b.Instances[0].Kill()
	})
	_, _ = a.conn.MQSC(a.patient(), "START CHANNEL(A.B)") // the kill may come before its answer
	<-sprung
	a.put("OUT", "3")
	b.expect("IN", "1", "2", "3")
}

func TestABatchThatABackupHoldsInDoubtIsNotSentAgain(t *testing.T) {
	t.Parallel()
	a, b := start(t, "A"), start(t, "B")
	wire := newTap(t, b)
	link(a, b, wire.connName, "")
	a.do("DEFINE QREMOTE(OUT) RNAME(IN) RQMNAME(B)")
	b.do("DEFINE QLOCAL(IN)")
	sprung := wire.at(afterCommit, func() { wire.closed.Store(true) })
	a.do("START CHANNEL(A.B)")
	a.put("OUT", "doubted")
	<-sprung
	host, file := a.Instances[0], filepath.Join(t.TempDir(), "backup")
	host.Run("", "backup", "A", file)
	wire.closed.Store(false)
	a.put("OUT", "later")
	b.expect("IN", "doubted", "later")

	must(t, a.conn.Close())
	host.Stop()
	host.Run("", "dltmqm", "A")
	host.Run("", "restore", "-p", strconv.Itoa(host.Port), file)
	host.Start()
	a.Active()
	host.Run("", "release", "A")
	a.conn = a.connect()
	a.status("A.B", "AMQ9507E", "INDOUBT(YES)")
	a.do("STOP CHANNEL(A.B)\nRESOLVE CHANNEL(A.B) ACTION(COMMIT)\nRESET CHANNEL(A.B)\nSTART CHANNEL(A.B)")
	a.put("OUT", "new")
	b.expect("IN", "new")
}
