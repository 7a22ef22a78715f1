package admin

import (
	"context"
	"log/slog"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/mq"
)

func (r *rig) open(id qmgr.Identity, target qmgr.Target, options mq.OpenOptions) *qmgr.Handle {
	r.t.Helper()
	conn, err := r.qm.Connect(id)
	if err != nil {
		r.t.Fatal(err)
	}
	h, err := conn.Open(target, options)
	if err != nil {
		r.t.Fatal(err)
	}
	return h
}

func TestConnectionsAndHandles(t *testing.T) {
	r, stopped := newRig(t), false
	r.succeeds("DEFINE QLOCAL(Q1)")
	r.succeeds("DEFINE QLOCAL(Q2)")
	r.fails("DISPLAY QSTATUS(Q1) TYPE(HANDLE)", "not found")
	r.open(qmgr.Identity{ApplName: "getter", Channel: "APP", Stop: func() { stopped = true }},
		qmgr.Target{Type: mq.ObjectQueue, Name: "Q1"}, mq.OpenInputExclusive)
	r.open(qmgr.Identity{ApplName: "putter"}, qmgr.Target{Type: mq.ObjectQueue, Name: "Q2"}, mq.OpenOutput|mq.OpenInquire)

	text := strings.Join(r.Execute(t.Context(), "dis conn(*) where(appltag eq 'getter') conntag").Lines(), "\n")
	found := regexp.MustCompile(`^AMQ8276I: .*\n   CONN\((\w{16})\)\n   EXTCONN\(\w{32}\)\n   TYPE\(CONN\)\n` +
		`   APPLTAG\(getter\)\n   CONNTAG\(\S+\)$`).FindStringSubmatch(text)
	if found == nil {
		t.Fatal(text)
	}
	r.succeeds("DISPLAY CONN(*) TYPE(ALL) ALL WHERE(OBJNAME EQ Q2)", "APPLTAG(putter)", "\n\n   OBJNAME(Q2)",
		"OPENOPTS(MQOO_OUTPUT,MQOO_INQUIRE)", "!getter")
	r.succeeds("DISPLAY CONN("+found[1]+") TYPE(HANDLE)", "OBJNAME(Q1)", "!APPLTAG", "!Q2")
	r.succeeds("DISPLAY QSTATUS(*) TYPE(HANDLE) OPENTYPE(INPUT)", "INPUT(EXCL)", "CHANNEL(APP)", "!putter")
	r.fails("STOP CONN("+found[1]+") EXTCONN(00)", "AMQ8461E")
	r.succeeds("STOP CONN(" + found[1] + ")")
	r.succeeds("DISPLAY CONN(*) APPLTAG", "putter", "!getter")
	if !stopped {
		t.Error("the application was not dropped")
	}
}

func TestDynamicQueuesShowAndAreNotCopied(t *testing.T) {
	r := newRig(t)
	r.open(qmgr.Identity{}, qmgr.Target{Type: mq.ObjectQueue, Name: "SYSTEM.DEFAULT.MODEL.QUEUE", DynamicName: "TEMP"},
		mq.OpenOutput)
	r.succeeds("ALTER QLOCAL(TEMP) MAXDEPTH(3)")
	r.succeeds("DEFINE QLOCAL(COPY) LIKE(TEMP)")
	r.succeeds("DISPLAY QLOCAL(*) WHERE(DEFTYPE EQ TEMPDYN) OPPROCS", "QUEUE(TEMP)", "OPPROCS(1)", "!COPY")
	r.succeeds("DISPLAY QSTATUS(TEMP) TYPE(HANDLE)", "OUTPUT(YES)")
}

func TestStoppingSomeInstancesLeavesTheChannelOpen(t *testing.T) {
	r := newRig(t)
	r.succeeds("DEFINE CHANNEL(C) CHLTYPE(SVRCONN)")
	r.net.channels = []ChannelStatus{{Channel: "C", Address: "127.0.0.1"}, {Channel: "C", Address: "127.0.0.2", Calls: 7}}
	r.fails("STOP CHANNEL(C) CONNAME('127.0.0.3')", "not currently active")
	r.fails("STOP CHANNEL(C) CONNAME('127.0.0.1') STATUS(STOPPED)", "whole channel")
	r.succeeds("STOP CHANNEL(C) CONNAME('127.0.0.1') MODE(FORCE)")
	r.succeeds("DISPLAY CHSTATUS(C) ALL", "!127.0.0.1", "MSGS(7)")
	if r.net.mode != "FORCE" {
		t.Errorf("the mode is %s", r.net.mode)
	}
	r.succeeds("STOP CHANNEL(C) STATUS(INACTIVE)")
	r.fails("DISPLAY CHSTATUS(C)", "AMQ8420I")
	r.fails("PING CHANNEL(C)", "does not apply")
	r.succeeds("RESET QMGR TYPE(ADVANCELOG)", "has no effect")
}

func TestServices(t *testing.T) {
	r := newRig(t)
	r.fails("START SERVICE(S)", "AMQ8147E")
	r.succeeds("DEFINE SERVICE(S) SERVTYPE(SERVER) STARTCMD('/bin/s')", "!without effect")
	r.fails("STOP SERVICE(S)", "not active")
	r.succeeds("START SERVICE(S)", "AMQ8733I")
	r.fails("START SERVICE(S)", "already active")
	r.succeeds("DISPLAY SVSTATUS(*)", "STATUS(RUNNING)", "PID(42)", "STARTCMD(/bin/s)")
	r.fails("DELETE SERVICE(S)", "in use")
	r.succeeds("STOP SERVICE(S)", "AMQ8732I")
	r.fails("DISPLAY SVSTATUS(S)")
}

func scriptOf(text string, read int64) *Script {
	return NewScript([]config.File{{Path: "a.mqsc", Content: []byte(text)}}, map[string]string{"QMNAME": "QM1"},
		time.Unix(read, 0))
}

func (r *rig) apply(ctx context.Context, s *Script, takeover bool) string {
	var log strings.Builder
	r.Apply(ctx, s, takeover, slog.New(slog.NewTextHandler(&log, nil)))
	return log.String()
}

func TestScriptGoesOnAfterAFailure(t *testing.T) {
	r := newRig(t)
	log := r.apply(t.Context(), scriptOf("ALTER QMGR KEYRPWD('secret') NONSENSE\nDELETE QLOCAL(Q)\n"+
		"DEFINE QLOCAL(+QMNAME+.Q)\n\x00", 1), false)
	for _, want := range []string{"line=1", "NONSENSE", "line=2", "AMQ8147E", "NUL",
		"4 command(s), of which 3 had errors"} {
		if !strings.Contains(log, want) || strings.Contains(log, "secret") {
			t.Errorf("want %s and no password in\n%s", want, log)
		}
	}
	r.succeeds("DISPLAY QLOCAL(QM1.Q)")
}

func TestTakeoverRunsOnlyANewerScript(t *testing.T) {
	const older, newer = "DEFINE QLOCAL(Q) MAXDEPTH(1) REPLACE\nDEFINE LISTENER(L) PORT(2) REPLACE\nSTART LISTENER(L)",
		"ALTER QLOCAL(Q) MAXDEPTH(3)"
	r := newRig(t)
	r.apply(t.Context(), scriptOf(older, 10), false)
	r.succeeds("ALTER QLOCAL(Q) MAXDEPTH(2)")

	r = r.failOver()
	written := len(r.log.from(0))
	if r.apply(t.Context(), scriptOf(older, 20), true); len(r.log.from(written)) > 0 {
		t.Error("a takeover with the same script writes to the log")
	}
	r.succeeds("DISPLAY LSSTATUS(L)")
	r.apply(t.Context(), scriptOf(newer, 30), true)
	r.apply(t.Context(), scriptOf(older, 20), true)
	r.succeeds("DISPLAY QLOCAL(Q)", "MAXDEPTH(3)")
	r.apply(t.Context(), scriptOf(older, 20), false)
	r.succeeds("DISPLAY QLOCAL(Q)", "MAXDEPTH(1)")
}

type cancellingWriter context.CancelFunc

func (cancel cancellingWriter) Write(p []byte) (int, error) {
	if strings.Contains(string(p), "AMQ8940E") {
		cancel()
	}
	return len(p), nil
}

func TestTakeoverFinishesAnInterruptedScript(t *testing.T) {
	r, script := newRig(t), scriptOf("DEFINE QLOCAL(Q) REPLACE\nNONSENSE\nALTER QLOCAL(Q) DEFPSIST(YES)", 1)
	r.apply(t.Context(), script, false)
	ctx, cancel := context.WithCancel(t.Context())
	r.Apply(ctx, script, false, slog.New(slog.NewTextHandler(cancellingWriter(cancel), nil)))
	r.succeeds("DISPLAY QLOCAL(Q)", "DEFPSIST(NO)")
	r = r.failOver()
	r.apply(t.Context(), script, true)
	r.succeeds("DISPLAY QLOCAL(Q)", "DEFPSIST(YES)")
}
