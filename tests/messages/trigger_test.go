package messages

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/troika-mq/troika/client"
)

func TestRunmqtrmPassesTextAsTextAndWaitsUnlessToldNotTo(t *testing.T) {
	dir := t.TempDir()
	// The program prints its arguments, and then waits until its gate exists.
	script := "echo \"got $# [$2] [$3]\"\nuntil [ -e \"$1\" ] || [ ! -d \"${1%/*}\" ]; do sleep 0.02; done\n"
	if err := os.WriteFile(filepath.Join(dir, "my app"), []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	awkward := "'; echo $(id) `id`"
	a := start(t, fmt.Sprintf(`DEFINE QLOCAL(INIT)
		DEFINE PROCESS(BACK) APPLICID('/bin/sh "%[1]s/my app" %[1]s/last') ENVRDATA('"$HOME; x" &') USERDATA(''%[2]s')
		DEFINE PROCESS(FRONT) APPLICID('/bin/sh "%[1]s/my app" %[1]s/first') ENVRDATA(front)
		DEFINE QLOCAL(A) TRIGGER TRIGTYPE(EVERY) INITQ(INIT) PROCESS(BACK)
		DEFINE QLOCAL(B) LIKE(A) PROCESS(FRONT)`, dir, awkward))
	monitor := a.spawn("", "runmqtrm", "-m", a.group.Name, "-q", "INIT")
	monitor.await("Waiting for a trigger message")
	a.put("A", text("1"))
	monitor.await(fmt.Sprintf("%-128s%-48s] [$HOME; x]", awkward, a.group.Name))
	a.put("B", text("2"))
	monitor.await("] [FRONT]")

	a.put("A", text("3"))
	if waiting := a.browse("INIT"); len(waiting) != 1 {
		t.Fatalf("%d trigger messages wait for the program in the foreground\n%s", len(waiting), monitor)
	}
	for _, gate := range []string{"first", "last"} {
		a.check(os.WriteFile(filepath.Join(dir, gate), nil, 0o600))
	}
	a.group.MQSC("ALTER QLOCAL(INIT) GET(DISABLED)")
	a.contains(monitor.wait(10), "got 3 [TMC    2A ", "MQRC_GET_INHIBITED")
}

func TestRunmqtrmKeepsWhatItCannotStart(t *testing.T) {
	a := start(t, `DEFINE QLOCAL(SYSTEM.DEFAULT.INITIATION.QUEUE) REPLACE
		DEFINE QLOCAL(DEAD)
		DEFINE PROCESS(P) APPLICID('/no/such/program')
		DEFINE QLOCAL(Q) TRIGGER INITQ(SYSTEM.DEFAULT.INITIATION.QUEUE) PROCESS(P)`)
	a.put("SYSTEM.DEFAULT.INITIATION.QUEUE", text("astray"))
	a.contains(a.run(20, "", "runmqtmc"), "is not a trigger message", "stays on", "ALTER QMGR DEADQ")

	a.group.MQSC("ALTER QMGR DEADQ(DEAD)")
	monitor, dead := a.spawn("", "runmqtmc"), a.open("DEAD", both)
	monitor.await("Waiting for a trigger message")
	a.put("Q", text("work"))
	for _, want := range []client.Reason{266, 265} {
		if header, _, err := a.get(dead, client.GetOptions{}).DeadLetter(); err != nil || header.Reason != want ||
			header.PutAppName != "runmqtmc" {
			t.Errorf("%+v: %v", header, err)
		}
	}
	a.contains(monitor.stop(), "/no/such/program: no such file")
}

func TestAmqsstopEndsATriggerMonitorForGood(t *testing.T) {
	a := start(t, "DEFINE QLOCAL(INITQ)")
	for range 5 { // The notice not to reconnect races with the failure of the monitor's get.
		monitor := a.spawn("", "runmqtrm", "-m", a.group.Name, "-q", "INITQ")
		monitor.await("Waiting for a trigger message")
		a.contains(a.run(0, "", "amqsstop", "-m", a.group.Name, "-p", fmt.Sprint(monitor.cmd.Process.Pid)), "stopped: 1")
		monitor.await("MQRC_CONNECTION_BROKEN")
		monitor.wait(20)
	}
}
