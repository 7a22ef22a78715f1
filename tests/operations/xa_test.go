package operations

import (
	"errors"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

// prepare leaves a branch in doubt that has put one message to PAYMENTS.
func prepare(t *testing.T, conn *client.Conn, xid client.XID, opts client.PutOptions) {
	t.Helper()
	opts.Syncpoint = true
	must(t, conn.XA().Start(patient(t), xid, time.Minute))
	_, err := conn.Put1(patient(t), "PAYMENTS", "", &client.Message{Body: []byte(xid.Global)}, opts)
	must(t, errors.Join(err, conn.XA().End(patient(t), xid)))
	_, err = conn.XA().Prepare(patient(t), xid)
	must(t, err)
}

func TestAnOperatorResolvesBranchesAfterAFailoverAndARestore(t *testing.T) {
	t.Parallel()
	g := rig.Start(t, rig.Options{})
	g.MQSC("DEFINE QLOCAL(PAYMENTS) DEFPSIST(YES)")
	run(t, g.Active(), "dspmqtrn -m QM1", 102, "no matching")
	conn, err := client.Connect(patient(t), "QM1",
		client.Options{ConnName: g.ConnName(), Channel: rig.Channel, AppName: "payments"})
	must(t, err)
	defer conn.Close()
	first, second := client.XID{FormatID: 7, Global: "one", Branch: "\x00"}, client.XID{Global: "two"}
	prepare(t, conn, first, client.PutOptions{})
	prepare(t, conn, second, client.PutOptions{DeliveryDelay: time.Millisecond})
	shown := g.MQSC("DISPLAY CONN(*) WHERE(UOWSTATE EQ PREPARED) ALL")
	for _, want := range []string{
		"URTYPE(XA)", "EXTURID(XA_FORMATID[00000007] XA_GTRID[6F6E65] XA_BQUAL[00])", "QMURID(0.",
	} {
		if !strings.Contains(shown, want) {
			t.Errorf("%s is missing from:\n%s", want, shown)
		}
	}

	lost := g.Active()
	lost.Kill()
	lost.Start()
	host, backup := g.Settled()[0], filepath.Join(t.TempDir(), "backup")
	run(t, host, "backup QM1 "+backup, 0)
	listed := run(t, host, "dspmqtrn -q -m QM1", 0, "formatID 7, gtrid_length 3, bqual_length 1", "gtrid [6F6E65]",
		"application 'payments'", "QUEUE(PAYMENTS) MESSAGES(1)")
	numbers := regexp.MustCompile(`AMQ7056I: Transaction number (\d+,\d+) is in-doubt`).FindAllStringSubmatch(listed, -1)
	one, two := numbers[0][1], numbers[1][1]
	run(t, host, "rsvmqtrn -m QM1 -f "+one, 32, "in doubt")
	run(t, host, "rsvmqtrn -m QM1 -c 9,9", 85)
	run(t, host, "rsvmqtrn -m QM1 -c 57", 36, "such as 0,57")
	run(t, host, "rsvmqtrn -m QM1 -b "+one, 0, "backed out")
	run(t, host, "rsvmqtrn -m QM1 -c "+one, 32, "can only be forgotten")
	run(t, host, "dspmqtrn -h -m QM1", 0, one+" has been heuristically backed out")
	if err := conn.XA().Commit(patient(t), first); !errors.Is(err, client.ErrXAHeuristicRollback) {
		t.Errorf("the transaction manager is told %v", err)
	}
	must(t, errors.Join(conn.XA().Forget(patient(t), first), conn.XA().Commit(patient(t), second)))
	run(t, host, "dspmqtrn -a -m QM1", 102)

	restored := rig.Create(t, rig.Options{Single: true})
	host = restored.Instances[0]
	contains(t, restoreOnto(t, host, backup), "may have been completed since: 2", "rsvmqtrn")
	restored.Start()
	run(t, host, "rsvmqtrn -m QM1 -c "+two, 0, "committed")
	run(t, host, "rsvmqtrn -m QM1 -f "+two, 0, "forgotten")
	run(t, host, "dspmqtrn -a -m QM1", 0, one+" is in-doubt")
	rig.Eventually(t, "the delayed message is delivered", func() bool {
		return strings.Contains(restored.MQSC("DISPLAY QSTATUS(PAYMENTS) ALL"), "LPUTDATE(2")
	})
}

func TestARestoreOfDefinitionsOnlyDiscardsTheBranches(t *testing.T) {
	t.Parallel()
	g := startSingle(t)
	g.MQSC("DEFINE QLOCAL(PAYMENTS) DEFPSIST(YES) REPLACE")
	conn, err := client.Connect(patient(t), "QM1", client.Options{ConnName: g.ConnName(), Channel: rig.Channel})
	must(t, err)
	defer conn.Close()
	host, backup := g.Instances[0], filepath.Join(t.TempDir(), "backup")
	prepare(t, conn, client.XID{Global: "resolved"}, client.PutOptions{})
	number := regexp.MustCompile(`\d+,\d+`).FindString(run(t, host, "dspmqtrn -m QM1", 0))
	run(t, host, "rsvmqtrn -m QM1 -c "+number, 0)
	prepare(t, conn, client.XID{Global: "plain"}, client.PutOptions{})
	prepare(t, conn, client.XID{Global: "delayed"}, client.PutOptions{DeliveryDelay: time.Hour})
	_, err = conn.Put1(patient(t), "PAYMENTS", "", &client.Message{}, client.PutOptions{DeliveryDelay: time.Hour})
	must(t, errors.Join(err, conn.Close()))
	run(t, host, "backup QM1 "+backup, 0)
	host.Stop()

	contains(t, restoreOnto(t, host, "--definitions-only", backup), "left out with their messages: 2")
	host.Start()
	contains(t, g.MQSC("DISPLAY QLOCAL(PAYMENTS)"), "CURDEPTH(0)")
	run(t, host, "dspmqtrn -a -m QM1", 102)
}
