package cluster

import (
	"errors"
	"flag"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/tests/rig"
)

var size = flag.Int("members", 4, "the size of the cluster in TestAPutOnAnyReachesAQueueOnAny")

func TestAPutOnAnyReachesAQueueOnAny(t *testing.T) {
	t.Parallel()
	qm := form(t, *size)
	for _, m := range qm {
		m.MQSC("DEFINE QLOCAL(Q." + m.Name + ") CLUSTER(C)")
	}
	began := time.Now()
	for _, m := range qm[:2] {
		m.shows("DISPLAY QCLUSTER(*)", len(qm), "TYPE(QCLUSTER)")
	}
	for _, m := range qm {
		m.shows("DISPLAY CLUSQMGR(*) QMID", len(qm), "QMID("+qm[0].Name[:2])
	}
	t.Logf("all were known %v after the last definition", time.Since(began))
	qm[3].shows("DISPLAY QCLUSTER(*)", 1, "TYPE(QCLUSTER)") // it has asked for none
	for _, from := range qm {
		for _, to := range qm {
			from.put("Q."+to.Name, "", text(from.Name))
		}
	}
	for _, m := range qm {
		got := bodies(m.take("Q."+m.Name, len(qm))) + " "
		for _, from := range qm {
			if !strings.Contains(got, from.Name+" ") {
				t.Fatalf("%s got %s", m.Name, got)
			}
		}
	}
	t.Logf("%d messages had arrived after %v", len(qm)*len(qm), time.Since(began))
	qm[3].refuses("NOWHERE", "", client.Reason(mq.UnknownObjectName))
	qm[3].refuses("Q", "NOBODY", client.Reason(mq.UnknownRemoteQMgr))
	qm[3].shows("DISPLAY CLUSQMGR(*) DEFTYPE", len(qm)-2, "DEFTYPE(CLUSSDRA)")
	qm[3].shows("DISPLAY CLUSQMGR(*) QMTYPE", 2, "QMTYPE(REPOS)")
}

func TestWorkGoesOnWithoutFullRepositories(t *testing.T) {
	t.Parallel()
	qm := form(t, 4)
	qm[2].MQSC("DEFINE QLOCAL(KNOWN) CLUSTER(C)\nDEFINE QLOCAL(UNASKED) CLUSTER(C)")
	qm[3].knows("KNOWN", 1)
	for _, m := range qm {
		m.shows("DISPLAY CLUSQMGR(*) QMTYPE", 4, "QMTYPE(")
	}

	qm[0].kill() // the one that QM4's own sender leads to
	qm[2].MQSC("DEFINE QLOCAL(LATER) CLUSTER(C)")
	qm[1].knows("LATER", 1)
	qm[3].put("LATER", "", text("one down"))
	qm[2].take("LATER", 1)

	qm[1].kill()
	qm[3].kill()
	qm[3].restart()
	qm[3].put("KNOWN", "", text("both down"))
	qm[2].take("KNOWN", 1)
	if _, err := qm[3].conn.Open(t.Context(), "UNASKED", client.OpenOptions{Output: true}); !errors.Is(err,
		errUnanswered) {
		t.Fatalf("got %v, want %v", err, errUnanswered)
	}

	// An update outlives an application's later message, under a cap on the expiry of both.
	qm[2].MQSC("ALTER QLOCAL(SYSTEM.CLUSTER.TRANSMIT.QUEUE) CAPEXPRY(1)\nALTER QLOCAL(KNOWN) DESCR(CHANGED)\nSUSPEND " +
		"QMGR CLUSTER(C)")
	capped := text("capped")
	capped.Report, capped.ReplyToQueue = client.ReportExpiry, "UNASKED"
	qm[2].put("ANY", "QM2", capped)
	qm[2].take("UNASKED", 1)
	qm[0].restart()
	qm[3].shows("DISPLAY QCLUSTER(KNOWN) DESCR", 1, "CHANGED")
	qm[3].knows("UNASKED", 1)
}

func TestAMemberKeepsItsRecordsThroughAFailover(t *testing.T) {
	t.Parallel()
	repository, host, sender := startWith(t, rig.Options{Name: "REPOS",
		Ini: "NativeHALocalInstance:\n   HeartbeatTimeout=5000\n"}), start(t, "HOST"), start(t, "SENDER")
	repository.MQSC("ALTER QMGR REPOS(C)\nDEFINE QLOCAL(HERE) CLUSTER(C) REPLACE")
	for _, m := range []*member{repository, host, sender} {
		m.join("C", repository)
	}
	host.MQSC("DEFINE QLOCAL(Q) CLUSTER(C)")
	repository.knows("Q", 1)
	sender.knows("HERE", 1)
	host.drained()
	repository.shows("DISPLAY QSTATUS(SYSTEM.CLUSTER.COMMAND.QUEUE)", 1, "CURDEPTH(0)")
	host.kill() // so that only the log can tell the next active instance
	repository.Settled()[0].Kill()
	sender.knows("Q", 1)
	sender.put("HERE", "", text("after"))
	repository.shows("DISPLAY QLOCAL(HERE) CURDEPTH", 1, "CURDEPTH(1)")
}

func TestMembersLeaveAndAreRemoved(t *testing.T) {
	t.Parallel()
	qm := form(t, 4)
	for _, m := range qm[1:3] {
		m.MQSC("DEFINE QLOCAL(Q) CLUSTER(C)")
	}
	qm[3].knows("Q", 2)
	qm[3].MQSC("REFRESH CLUSTER(C) REPOS(YES)")
	qm[3].knows("Q", 2)

	qm[2].MQSC("ALTER CHANNEL(C.QM3) CHLTYPE(CLUSRCVR) CLUSTER(' ')")
	qm[3].knows("Q", 1)
	qm[2].MQSC("ALTER CHANNEL(C.QM3) CHLTYPE(CLUSRCVR) CLUSTER(C)")
	qm[3].knows("Q", 2)

	// The channels end between batches, since one in doubt would outlast the removal.
	for _, m := range qm[:2] {
		m.pause("C.QM3")
	}
	qm[2].kill()
	for _, m := range qm[:2] {
		m.MQSC("START CHANNEL(C.QM3)")
	}
	qm[3].MQSC("SUSPEND QMGR CLUSTER(C)") // news that waits for the dead member
	qm[0].shows("DISPLAY CLUSQMGR(QM3) STATUS", 1, "RETRYING")
	for command, want := range map[string]string{
		"RESET CLUSTER(C) ACTION(FORCEREMOVE)":              "either QMNAME or QMID",
		"RESET CLUSTER(C) ACTION(FORCEREMOVE) QMNAME(QM1)":  "cannot remove itself",
		"RESET CLUSTER(C) ACTION(FORCEREMOVE) QMNAME(NONE)": "not found",
		"RESET CLUSTER(D) ACTION(FORCEREMOVE) QMNAME(QM3)":  "not in cluster D",
		"REFRESH CLUSTER(C) REPOS(YES)":                     "not for a full repository",
		"SUSPEND QMGR":                                      "either CLUSTER or CLUSNL",
		"SUSPEND QMGR CLUSTER(D)":                           "not in cluster D",
	} {
		qm[0].shows(command, 1, want)
	}
	qm[3].shows("RESET CLUSTER(C) ACTION(FORCEREMOVE) QMNAME(QM3)", 1, "not a full repository")
	qm[0].MQSC("RESET CLUSTER(C) ACTION(FORCEREMOVE) QMNAME(QM3) QUEUES(YES)")
	qm[3].knows("Q", 1)
	qm[3].shows("DISPLAY CLUSQMGR(*)", 3, "CLUSQMGR(QM")
	for _, m := range qm[:2] {
		m.drained()
		m.shows("DISPLAY CHSTATUS(C.QM3)", 1, "Channel Status not found")
	}

	qm[0].MQSC("ALTER QMGR DEADQ(SYSTEM.DEAD.LETTER.QUEUE)")
	qm[0].put("SYSTEM.CLUSTER.COMMAND.QUEUE", "", text("no command"))
	qm[0].take("SYSTEM.DEAD.LETTER.QUEUE", 1)
	qm[2].restart()
	qm[2].MQSC("REFRESH CLUSTER(*)")
	qm[3].knows("Q", 2)
}
