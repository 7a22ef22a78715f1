package operations

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tools/localgroup"
)

func TestSeeWhyItFailedOver(t *testing.T) {
	g := startGroup(t)
	first := g.Settled()[0]
	awaitHealth(t, first, "healthy")
	run(t, first, "ha status QM1", 0, "is healthy", "in-sync", "(this one)", "the queue manager was started")
	contains(t, g.MQSC("DISPLAY QMSTATUS TYPE(NATIVEHA)"), "QUORUM(3/3)", "ROLE(ACTIVE)", "ROLE(REPLICA)",
		"INSTANCE(gamma)", "HASTATUS(NORMAL)")

	first.Kill()
	second := g.Active()
	run(t, first, "ha status QM1", 40, "is stopped")
	if e := awaitHealth(t, second, "degraded").Elections[0]; e.From != first.Name || e.To != second.Name ||
		e.Time.IsZero() || !strings.Contains(e.Why, "ended") {
		t.Errorf("the last election is %+v", e)
	}
	run(t, second, "ha status QM1", 1, "unreachable", "the process of "+first.Name+" ended")
	logged(t, second, "why(the process of "+first.Name+" ended)")

	first.Start()
	second = g.Settled()[0]
	second.Freeze()
	third := g.Active()
	run(t, second, "ha status QM1", 71, "is unresponsive")
	run(t, third, "ha status QM1", 1, second.Name+" fell silent", "the process of "+first.Name+" ended")
}

func TestPlannedSwitch(t *testing.T) {
	g := startGroup(t)
	all := g.Settled()
	conn, q := open(t, remote(g))
	once := remote(g)
	once.Reconnect = client.ReconnectOff
	_, left := open(t, once)
	var sent []string
	// First on the active's host, and then on that of an instance that has no part in it.
	for _, step := range []struct{ on, to *rig.Instance }{{all[0], all[1]}, {all[0], all[2]}, {all[2], all[2]}} {
		awaitHealth(t, step.on, "healthy")
		run(t, step.on, "ha switch QM1 --to "+step.to.Name, 0, "'"+step.to.Name+"' of queue manager 'QM1' is active")
		sent = append(sent, fmt.Sprint("after switch ", len(sent)))
		_, err := q.Put(patient(t), &client.Message{Body: []byte(sent[len(sent)-1])}, client.PutOptions{})
		must(t, err)
		contains(t, conn.Address(), fmt.Sprint(step.to.Port))
	}
	if _, err := left.Get(patient(t), client.GetOptions{}); client.ReasonOf(err) != 2162 {
		t.Errorf("a client that does not reconnect got %v", err)
	}
	logged(t, all[0], "has handed over")
	logged(t, all[1], "on another host has asked")
	run(t, all[2], "ha status QM1", 0, all[1].Name+" gave way because it was asked to")

	run(t, all[2], "ha switch QM1 --to nobody", 39, "alpha, beta, gamma")
	all[0].Kill()
	awaitHealth(t, all[2], "degraded")
	run(t, all[2], "ha switch QM1 --to "+all[0].Name, 77, "is not in sync")
	run(t, all[2], "ha switch QM1", 0, "'"+all[1].Name+"'")
	holds(t, remote(g), sent...)
}

func TestRollingRestart(t *testing.T) {
	g := startGroup(t)
	var sent []string
	for _, host := range g.Instances {
		run(t, host, "ha safe-to-stop --wait QM1", 0, "is safe to stop")
		run(t, host, "endmqm -s -w -t 30 QM1", 0)
		must(t, host.Wait(patient(t)))
		sent = append(sent, "without "+host.Name)
		put(t, remote(g), "without "+host.Name)
		host.Start()
	}
	holds(t, remote(g), sent...)
}

func TestASecondInstanceMayNotStop(t *testing.T) {
	g := startGroup(t)
	all := g.Settled()
	active, replica, away := all[0], all[1], all[2]
	run(t, away, "ha safe-to-stop --wait QM1", 0)
	run(t, away, "endmqm -x QM1", 0)
	must(t, away.Wait(patient(t)))
	awaitHealth(t, active, "degraded")
	awaitHealth(t, replica, "degraded")
	run(t, replica, "endmqm -x QM1", 90, "quorum", away.Name)
	run(t, active, "endmqm -s QM1", 77, "quorum", away.Name)
	logged(t, active, "A request to end the instance was refused")
	run(t, replica, "ha safe-to-stop QM1", 77, away.Name)
	run(t, replica, "ha safe-to-stop QM1 --wait --timeout 1ms", 77, away.Name)

	waiter := replica.Command(patient(t), "ha", "safe-to-stop", "--wait", "QM1")
	stderr, err := waiter.StderrPipe()
	must(t, err)
	must(t, waiter.Start())
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	contains(t, line, "Waiting: ", away.Name)
	away.Start()
	must(t, waiter.Wait())
}

func TestReplaceAHostAtANewAddress(t *testing.T) {
	g := startGroup(t)
	sent := payments(40, 20_000)
	put(t, remote(g), sent...)
	all := g.Settled()
	dead, survivors := all[2], all[:2]
	port, err := localgroup.ReservePort()
	must(t, err)
	defer port.Release()
	address := fmt.Sprintf("127.0.0.1(%d)", port.Number)
	replace := "ha replace QM1 --instance " + dead.Name + " --address "
	before := readFile(t, all[0].Paths.Ini())

	run(t, all[0], replace+address, 77, "still answers")
	dead.Kill()
	awaitHealth(t, all[0], "degraded")
	awaitHealth(t, all[1], "degraded")
	run(t, all[0], replace+fmt.Sprintf("127.0.0.1(%d)", all[1].ReplicationPort), 71, "qm.ini line",
		"the same ReplicationAddress")
	run(t, all[0], replace+"127.0.0.1(0)", 39, "--address")
	run(t, all[0], "ha replace QM1 --instance "+all[0].Name, 39, "one of the other two")
	if readFile(t, all[0].Paths.Ini()) != before {
		t.Fatal("a refused command has changed qm.ini")
	}

	var script []byte
	for _, host := range survivors {
		script, err = host.Command(patient(t), strings.Fields(replace+address)...).Output()
		must(t, err)
		logged(t, host, "a new address")
	}
	if want := strings.Replace(before, fmt.Sprintf("127.0.0.1(%d)", dead.ReplicationPort), address, 1); readFile(t,
		all[0].Paths.Ini()) != want {
		t.Errorf("qm.ini is\n%s\nwant\n%s", readFile(t, all[0].Paths.Ini()), want)
	}

	must(t, os.RemoveAll(dead.Dir))
	shell := exec.CommandContext(patient(t), "sh", "-c", string(script))
	shell.Env = []string{"PATH=" + rig.BinDir(t) + ":" + os.Getenv("PATH"), layout.RootVariable + "=" + dead.Dir,
		"GORACE=atexit_sleep_ms=0"}
	const advice = "Add any other settings of the old host to qm.ini, then run: strmqm QM1\n"
	if output, err := shell.CombinedOutput(); err != nil || string(output) != advice {
		t.Fatalf("%v\n%s\n%s", err, script, output)
	}
	// The hosts of this test share one address, and so cannot share a client port.
	editIni(t, dead, fmt.Sprintf("Port=%d", all[1].Port), fmt.Sprintf("Port=%d\n   IPAddress=127.0.0.1", dead.Port))
	dead.Start()
	active := g.Settled()[0]
	awaitHealth(t, active, "healthy")
	run(t, active, "ha switch QM1 --to "+dead.Name, 0)
	survivors[0].Stop()
	survivors[0].Start()
	g.Settled()
	holds(t, remote(g), sent...)
}

func TestTwoHostsLost(t *testing.T) {
	g := startGroup(t)
	put(t, remote(g), "on all three")
	all := g.Settled()
	survivor, lost := all[2], all[:2]
	run(t, survivor, "ha force QM1 --yes", 77, "has an active instance")
	rig.Eventually(t, "the survivor has the message", func() bool {
		return survivor.Status(t.Context()).LSN == all[0].Status(t.Context()).LSN
	})
	survivor.Stop()
	put(t, remote(g), "only on the lost two")
	lost[0].Kill()
	lost[1].Kill()

	survivor.Start()
	rig.Eventually(t, "the survivor says what it waits for",
		func() bool { return strings.Contains(statusOn(t, survivor).Waiting, "no majority") })
	run(t, survivor, "ha status QM1", 2, "is unavailable", "no majority")
	logged(t, survivor, "no majority")
	run(t, survivor, "ha safe-to-stop QM1", 77, "no instance is active")
	run(t, survivor, "backup QM1 "+filepath.Join(t.TempDir(), "stale"), 77, "not in sync")
	for _, answer := range []string{"", "y\n", "qm1\n"} {
		output, code := try(t, survivor, answer, "ha force QM1")
		if contains(t, output, "What may be lost", "Fencing", "has not been heard from", "--yes"); code != 77 {
			t.Fatalf("the answer %q gave exit code %d", answer, code)
		}
	}
	run(t, survivor, "ha status QM1", 2)

	contains(t, survivor.Run("QM1\r\n", "ha", "force", "QM1"), "is active")
	logged(t, survivor, "go on alone")
	put(t, remote(g), "after the force")
	for n, host := range lost {
		host.Start()
		g.WaitQuorum(2 + n)
		logged(t, host, "superseded-")
	}
	awaitHealth(t, survivor, "healthy")
	run(t, survivor, "ha switch QM1", 0)
	holds(t, remote(g), "on all three", "after the force")
}

func TestABlankInstanceIsSoundAndSaysWhatItWaitsFor(t *testing.T) {
	host := rig.Create(t, rig.Options{CreateFlags: smallLog}).Instances[0]
	run(t, host, "verify QM1", 0)
	host.Start()
	logged(t, host, "a new group forms only when all three instances answer")
	run(t, host, "ha status QM1", 2, "no answer from beta")
	run(t, host, "verify QM1", 0)
	run(t, host, "ha force --yes QM1", 77, "no usable data")
}

func TestASingleInstanceHasNoGroup(t *testing.T) {
	host := startSingle(t).Instances[0]
	run(t, host, "ha status QM1", 0, "is healthy", "Disk: ok")
	for _, job := range []string{"switch", "safe-to-stop --wait", "force --yes", "replace --instance beta"} {
		run(t, host, "ha "+job+" QM1", 77, "single instance")
	}
	run(t, host, "ha", 39, "safe-to-stop")
	run(t, host, "ha stats QM1", 39, `no job "stats"`)
	run(t, host, "ha status --help", 0, "Usage: troika ha status", "degraded")
	run(t, host, "ha status QM2", 16, "does not exist")
}
