//go:build nfs

package nfs

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/lease"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/rig/wait"
	"github.com/troika-mq/troika/tests/traffic"
)

const (
	errorLog = "/var/mqm/qmgrs/QM1/errors/AMQERR01.LOG"
	ini      = "/share/qmgrs/QM1/qm.ini"
	// process finds the instance on its guest without asking it.
	process = `$(sed 's/.*"pid":\([0-9]*\).*/\1/' /var/mqm/sockets/QM1/state)`
)

// A lab is a queue manager under load on two guests, and their server.
type lab struct {
	t                       *testing.T
	server, active, standby *guest
	traffic                 *traffic.Traffic
}

// STEPS, a regular expression, chooses among the steps.
func TestMultiInstance(t *testing.T) {
	payload := buildPayload(t)
	l := &lab{t: t, server: newGuest(t, "server", 20, payload), active: newGuest(t, "athos", 21, payload),
		standby: newGuest(t, "porthos", 22, payload)}
	l.server.awaitBoot()
	l.mount(l.active)
	l.mount(l.standby)
	l.create()
	steps := []step{
		{"amqmfsck", l.checkFileSystem},
		{"unsafe mounts", l.refuseMounts},
		{"planned switch", l.switchOver},
		{"kill", l.kill},
		{"power-off", l.powerOff},
	}
	for _, kind := range []string{"append", "extent", "recycle", "rename", "checkpoint", "delete"} {
		steps = append(steps, step{"deposed at " + kind, func() { l.depose(kind) }})
	}
	steps = append(steps, step{"cut off", func() { l.depose("") }}, step{"server restart", l.restartServer},
		step{"hang", l.hang})
	for _, s := range steps {
		if regexp.MustCompile(os.Getenv("STEPS")).MatchString(s.name) {
			began := time.Now()
			s.run()
			l.traffic.AwaitWork(1)
			t.Logf("passed in %.0f s: %s", time.Since(began).Seconds(), s.name)
		}
	}
	l.traffic.Check()
	l.active.run("endmqm -i QM1")
	l.await(l.standby, "Ended normally")
	l.standby.run("troika verify QM1")
}

type step struct {
	name string
	run  func()
}

func (l *lab) mount(g *guest) {
	g.awaitBoot()
	g.run("mount -t nfs4 -o " + lease.RightOptions + " " + l.server.address() + ":/ /share")
}

// create follows docs/operate/multi-instance.md. Extents of 1 MB make every kind of write frequent.
func (l *lab) create() {
	l.active.run("mkdir /share/qmgrs /share/log; crtmqm -md /share/qmgrs -ld /share/log -lf 256 -lp 2 -ls 1 -p 1414 QM1")
	l.standby.run(l.active.run("dspmqinf -o command QM1"))
	l.active.run("strmqm -x QM1")
	l.standby.exits(30, "standby", "strmqm -x QM1")
	l.standby.exits(0, fmt.Sprintf("INSTANCE(%s) MODE(Active)\n    INSTANCE(%s) MODE(Standby)",
		l.active.name, l.standby.name), "dspmq -x; sync")
	l.mqsc("ALTER QMGR CHLAUTH(DISABLED) CONNAUTH(' ')\nDEFINE CHANNEL(" + rig.Channel + ") CHLTYPE(SVRCONN)\n" +
		"DEFINE QLOCAL(WITNESS) MAXDEPTH(1000000)\nDEFINE QLOCAL(PROBE)\nDEFINE QLOCAL(BURST)\n")
	l.active.run("sync")
	l.traffic = traffic.StartAt(l.t, "QM1", options(l.active, l.standby), l.mqsc, 1,
		traffic.Pace{Events: 16, Interval: 250 * time.Millisecond, Patience: patience})
	l.traffic.AwaitWork(1)
}

func options(guests ...*guest) client.Options {
	var names []string
	for _, g := range guests {
		names = append(names, g.address()+"(1414)")
	}
	return client.Options{ConnName: strings.Join(names, ","), Channel: rig.Channel, WaitForActive: true}
}

func (l *lab) mqsc(script string) string {
	l.t.Helper()
	return run(l.t, script, l.active.ssh("runmqsc QM1")...)
}

func (l *lab) await(g *guest, state string) {
	l.t.Helper()
	wait.Within(l.t, patience, g.name+" is "+state,
		func() bool { return g.succeeds("dspmq | grep -F 'STATUS(" + state + ")'") })
}

func (l *lab) open(options client.Options, queue string) (*client.Conn, *client.Queue) {
	l.t.Helper()
	ctx, cancel := context.WithTimeout(l.t.Context(), patience)
	defer cancel()
	conn, err := client.Connect(ctx, "QM1", options)
	must(l.t, err)
	q, err := conn.Open(ctx, queue, client.OpenOptions{Output: true, Inquire: true})
	must(l.t, err)
	return conn, q
}

func (l *lab) put(q *client.Queue) error {
	ctx, cancel := context.WithTimeout(l.t.Context(), patience)
	defer cancel()
	_, err := q.Put(ctx, &client.Message{Body: []byte("payment"), Persistence: client.Persistent}, client.PutOptions{})
	return err
}

// failOver does something to the active instance, and logs how long it is from then until the
// standby has confirmed a put. The two then swap names.
func (l *lab) failOver(what string, fault func()) {
	l.t.Helper()
	began := time.Now()
	fault()
	conn, q := l.open(options(l.standby), "PROBE")
	defer conn.Close()
	must(l.t, l.put(q))
	l.t.Logf("%s: service after %.1f s", what, time.Since(began).Seconds())
	l.active, l.standby = l.standby, l.active
}

func (l *lab) startStandby() {
	l.t.Helper()
	l.standby.exits(30, "standby", "strmqm -x QM1")
}

func (l *lab) checkFileSystem() {
	l.standby.exits(0, "lease of 10s", "amqmfsck -v /share")
	var both sync.WaitGroup
	for _, g := range []*guest{l.active, l.standby} {
		both.Go(func() {
			if output, code := try("", g.ssh("amqmfsck -c /share; sleep 3 | amqmfsck -w /share")...); code != 0 {
				l.t.Errorf("%s: %s", g.name, output)
			}
		})
	}
	both.Wait()
	// An emulated disk may well be found slow.
	output, _ := try("", l.standby.ssh("troika doctor QM1")...)
	if l.t.Log(output); strings.Contains(output, "shared file system") || strings.Contains(output, "standby") ||
		strings.Contains(output, "fenced") {
		l.t.Error("the doctor finds fault with sound shared storage")
	}
}

func (l *lab) refuseMounts() {
	g, server := l.standby, l.server.address()
	g.run("endmqm -x QM1; until umount /share; do sleep 1; done")
	for words, mount := range map[string]string{
		"soft lets":    "-o vers=4.2,soft " + server + ":/",
		"nolock hides": "-o vers=3,nolock " + server + ":/export",
	} {
		g.run("mount -t nfs " + mount + " /share")
		g.exits(71, words, "strmqm -x QM1")
		g.exits(1, lease.RightOptions, "amqmfsck /share")
		g.exits(1, words, "troika doctor QM1")
		g.run("umount /share")
	}
	l.mount(g)
	l.startStandby()
}

func (l *lab) switchOver() {
	l.failOver("endmqm -s", func() { l.active.run("endmqm -s -i QM1") })
	l.startStandby()
}

func (l *lab) kill() {
	l.failOver("kill -9", func() { l.active.run("kill -9 " + process) })
	l.startStandby()
}

func (l *lab) powerOff() {
	l.failOver("power-off", l.active.powerOff)
	l.standby.powerOn()
	l.mount(l.standby)
	l.startStandby()
}

// restartServer leaves both instances in their roles.
func (l *lab) restartServer() {
	before := l.active.run("echo "+process) + l.standby.run("echo "+process)
	l.server.powerOff()
	l.server.powerOn()
	l.server.awaitBoot()
	l.traffic.AwaitWork(1)
	l.await(l.active, "Running")
	l.await(l.standby, "Running as standby")
	if after := l.active.run("echo "+process) + l.standby.run("echo "+process); after != before {
		l.t.Fatal("an instance has been restarted")
	}
}

// stubborn options keep a client with one instance, however silent.
func stubborn(g *guest) client.Options {
	o := options(g)
	o.Reconnect, o.SilenceLimit = client.ReconnectOff, patience
	return o
}

// witness puts to the active instance until that fails, and then gives the depth that it is owed.
func (l *lab) witness() (confirmed <-chan int) {
	conn, q := l.open(stubborn(l.active), "WITNESS")
	info, err := q.Inquire(l.t.Context())
	must(l.t, err)
	result := make(chan int, 1)
	go func() {
		defer conn.Close()
		depth := info.Depth
		for l.put(q) == nil {
			depth++
		}
		result <- depth
	}()
	return result
}

// burst fills extents that stay, and then frees them all at once, so that the log must add some and
// delete some. If it fails before the trap has sprung, so does the wait for that.
func (l *lab) burst(options client.Options) {
	conn, err := client.Connect(l.t.Context(), "QM1", options)
	if err != nil {
		return
	}
	defer conn.Close()
	q, err := conn.Open(l.t.Context(), "BURST", client.OpenOptions{Output: true})
	for n := 0; n < 14 && err == nil; n++ {
		_, err = q.Put(l.t.Context(), &client.Message{Body: make([]byte, 500_000), Persistence: client.Persistent},
			client.PutOptions{})
	}
	if err == nil && q.Close(l.t.Context()) == nil {
		_, _ = conn.MQSC(l.t.Context(), "CLEAR QLOCAL(BURST)")
	}
}

// depose cuts the active instance off past its lease, stopped just before a kind of write, or else
// wherever the kernel holds its threads. That write goes out when the standby has long taken over.
func (l *lab) depose(kind string) {
	old, confirmed := l.active, l.witness()
	pid := old.run("echo " + process)
	if kind != "" {
		old.run("rm -f /run/trapped; touch /run/trap-" + kind)
		if kind == "extent" || kind == "delete" {
			go l.burst(stubborn(old))
		}
		wait.Within(l.t, patience, "it has stopped at the write", func() bool { return old.succeeds("test -e /run/trapped") })
	}
	var heal func()
	l.failOver("cut off", func() { heal = old.cutOff() })
	conn, q := l.open(options(l.active), "WITNESS")
	defer conn.Close()
	l.traffic.AwaitWork(5)
	heal()
	old.run("kill -CONT " + pid + " || true")
	l.awaitEnd(old, pid, "lost its hold")
	info, err := q.Inquire(l.t.Context())
	must(l.t, err)
	if want := <-confirmed; info.Depth < want {
		l.t.Fatalf("the old instance has confirmed %d puts, and the new one has %d", want, info.Depth)
	}
	l.active.run("troika verify QM1")
	l.startStandby()
}

func (l *lab) awaitEnd(g *guest, pid, words string) {
	l.t.Helper()
	wait.Within(l.t, patience, "the old instance has ended",
		func() bool { return g.succeeds("! grep -s '^State:.[^Z]' /proc/" + pid + "/status") })
	g.exits(0, words, "tac "+errorLog+" | sed '/AMQ5051I/q'")
}

// hang has the active instance end while its threads are stuck in the kernel.
func (l *lab) hang() {
	l.standby.run("endmqm -x QM1; printf 'SharedStorage:\\n HangTimeout=20\\n' >>" + ini)
	l.startStandby()
	l.switchOver()
	old := l.active
	pid := old.run("echo " + process)
	var heal func()
	l.failOver("cut off", func() { heal = old.cutOff() })
	l.awaitEnd(old, pid, "HangTimeout")
	heal()
	wait.Within(l.t, patience, "the kernel has let the old instance's threads go",
		func() bool {
			return old.succeeds("! grep -s '^State:.[^Z]' /proc/" + pid + "/task/*/status | grep -q .")
		})
	l.startStandby()
}
