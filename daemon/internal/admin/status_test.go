package admin

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/mq"
)

// numberIn returns the first number of a displayed field.
func (r *rig) numberIn(command, name string) int {
	r.t.Helper()
	values, _ := row{fields: r.Execute(r.t.Context(), command).Messages[0].Fields}.value(name)
	n, err := strconv.Atoi(strings.Split(values.Text(), ",")[0])
	if err != nil {
		r.t.Fatalf("%s: %s: %v", command, name, err)
	}
	return n
}

func TestQueueMonitoring(t *testing.T) {
	const display = "DISPLAY QSTATUS(Q) MONITOR"
	r := newRig(t)
	r.succeeds("DEFINE QLOCAL(Q) DEFPSIST(YES)")
	r.succeeds(display, "CURDEPTH(0)", "LPUTDATE( )", "LGETTIME( )", "MONQ(OFF)", "MSGAGE(0)", "QTIME( , )", "!MONITOR",
		"!UNCOM")
	h := r.open(qmgr.Identity{}, qmgr.Target{Type: mq.ObjectQueue, Name: "Q"},
		mq.OpenOutput|mq.OpenSetAllContext|mq.OpenInputShared|mq.OpenBrowse)
	md := mq.NewDescriptor()
	md.PutTime = time.Now().Add(-100 * time.Second)
	if err := h.Put(t.Context(), &md, mq.PutSetAllContext, nil); err != nil {
		t.Fatal(err)
	}
	get := func(options mq.GetOptions) {
		if _, err := h.Get(t.Context(), qmgr.GetRequest{Options: options}); err != nil {
			t.Fatal(err)
		}
	}
	get(mq.GetBrowseFirst | mq.GetLock)
	get(mq.GetUnlock)
	r.succeeds("ALTER QMGR MONQ(LOW)")
	r.succeeds(display, "CURDEPTH(1)", "LPUTDATE(2", "LGETDATE( )", "MONQ(LOW)", "QTIME( , )")
	r.succeeds("DISPLAY QSTATUS(*) WHERE(MSGAGE GE 100)", "QUEUE(Q)", "!SYSTEM")
	r.succeeds("DISPLAY CONN(*) ALL", "UOWSTDA( )")
	get(mq.GetSyncpoint)
	r.succeeds(display, "LGETDATE(2", "MSGAGE(0)")
	r.succeeds("DISPLAY CONN(*) ALL", "UOWSTDA(2")
	if waited := r.numberIn(display, "QTIME"); waited < 100e6 {
		t.Errorf("QTIME is %d", waited)
	}
}

func TestKeywordsGiveTheirFieldsAndAreNotEchoed(t *testing.T) {
	r := newRig(t)
	r.succeeds("DEFINE QLOCAL(Q)")
	r.open(qmgr.Identity{}, qmgr.Target{Type: mq.ObjectQueue, Name: "Q"}, mq.OpenOutput)
	r.net.channels = []ChannelStatus{{Channel: "C", SegmentsSent: 3, LocalAddress: "127.0.0.1:1414"}}
	for command, keywords := range map[string]string{
		"QSTATUS(Q)": "MONITOR OPENTYPE ALL", "QSTATUS(Q) TYPE(HANDLE)": "MONITOR OPENTYPE", "CONN(*)": "URDISP ALL",
		"CHSTATUS(C)": "MONITOR CURRENT SHORT SUMMARY ALL", "QMSTATUS": "LOG TYPE ALL", "QMGR": "SYSTEM EVENT CHINIT PUBSUB",
	} {
		for keyword := range strings.FieldsSeq(keywords) {
			r.succeeds(fmt.Sprintf("DISPLAY %s %s", command, keyword), "! "+keyword+"(")
		}
	}
	r.succeeds("DISPLAY CHSTATUS(C) MONITOR", "EXITTIME(0,0)", "MONCHL(OFF)", "SUBSTATE(RECEIVE)", "!BUFSSENT")
	r.succeeds("DISPLAY CHSTATUS(C) ALL", "BUFSSENT(3)", "LOCLADDR(127.0.0.1(1414))")
	r.succeeds("DISPLAY QMSTATUS ALL", "CHINIT(RUNNING)", "CMDSERV(STOPPED)", "LDAPCONN(INACTIVE)")
	r.succeeds("DISPLAY QMGR EVENT", "PERFMEV(", "!MAXMSGL")
	r.succeeds("DISPLAY QMGR SYSTEM CLUSTER", "MAXMSGL(", "REPOS(", "!PSMODE")
}

func TestInsertsInClusterDefinitions(t *testing.T) {
	r := newRig(t)
	r.Inserts = map[string]string{"QMNAME": "QM1", "AUTOCL": "UNI", "HOST": "mq1(1)"}
	r.succeeds("DEFINE CHANNEL(+AUTOCL+.+QMNAME+) CHLTYPE(CLUSRCVR) CLUSTER('+AUTOCL+') CONNAME(+HOST+) DESCR('+HOST+')")
	r.succeeds("DISPLAY CHANNEL(UNI.QM1)", "CLUSTER(UNI)", "CONNAME(MQ1(1))", "DESCR(+HOST+)")
	r.succeeds("DEFINE QLOCAL(Q) CLUSTER(+AUTOCL+)")
	r.fails("DEFINE CHANNEL(TO.+QMNAME+) CHLTYPE(RCVR)", "Replace the insert")
	r.fails("DEFINE CHANNEL(TO.+OTHER+) CHLTYPE(CLUSRCVR)", "Replace the insert")
	r.apply(t.Context(), scriptOf("DEFINE CHANNEL(TO.+QMNAME+) CHLTYPE(CLUSSDR) CONNAME(mq2) DESCR('+QMNAME+')", 1), false)
	r.succeeds("DISPLAY CHANNEL(TO.+QMNAME+)", "DESCR(QM1)")
	r.succeeds("DELETE CHANNEL(TO.+QMNAME+)")
}
