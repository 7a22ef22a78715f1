package console

import (
	"bufio"
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/overview"
	"github.com/troika-mq/troika/tests/rig"
)

func status(t *testing.T, i *rig.Instance, flags ...string) (output string, code int) {
	t.Helper()
	cmd := i.Command(t.Context(), append(append([]string{"status"}, flags...), "QM1")...)
	out, _ := cmd.CombinedOutput()
	return string(out), cmd.ProcessState.ExitCode()
}

func TestStatusIsTheSameOnEveryHost(t *testing.T) {
	t.Parallel()
	g := rig.Start(t, rig.Options{})
	g.MQSC("DEFINE QLOCAL(ORDERS) MAXDEPTH(4)\nDEFINE QLOCAL(IDLE)\nDEFINE CHANNEL(TO.QM2) CHLTYPE(SDR) " +
		"CONNAME('127.0.0.1(1)') XMITQ(IDLE)\n")
	put(t, connect(t, g, "shop\x1b[2J"), "ORDERS", text("a"), text("b"), text("c"))
	for _, i := range g.Instances {
		var output string
		rig.Eventually(t, i.Name+" shows the queues of a healthy group", func() bool {
			var code int
			output, code = status(t, i)
			return code == 0 && strings.Contains(output, "APPLICATION") && strings.Contains(output, "RUNNING")
		})
		for _, want := range []string{`is healthy`, `gamma +(active|in-sync)`, `ATTENTION\nORDERS +3 +75% .* no reader\n`,
			`APP.SVRCONN +SVRCONN +RUNNING +1 `, `TO.QM2 +SDR +INACTIVE`, `shop.+\[2J +1 `} {
			if !regexp.MustCompile(want).MatchString(output) {
				t.Errorf("%s lacks %q:\n%s", i.Name, want, output)
			}
		}
		if strings.Contains(output, "\x1b") || strings.Contains(output, "SYSTEM.") {
			t.Errorf("%s shows an escape or an empty system queue:\n%q", i.Name, output)
		}
	}

	first := g.Active()
	first.Kill()
	var o overview.Overview
	rig.Eventually(t, "a survivor shows a degraded group", func() bool {
		output, code := status(t, g.Others(first)[0], "--json", "--limit", "1")
		check(t, json.Unmarshal([]byte(output), &o))
		return code == 1 && o.Work != nil
	})
	if q := o.Work.Queues; o.Health != overview.Degraded || len(q.Items) != 1 || q.Items[0].Depth != 3 || q.More != 1 {
		t.Errorf("after the kill it is %s, with %+v", o.Health, q)
	}
	if output, code := status(t, first); code == 0 || !strings.Contains(output, "is stopped") {
		t.Errorf("the dead instance exits %d with:\n%s", code, output)
	}
}

// backlogScript has a queue that can hardly fill, and five that one message fills by a larger share.
const backlogScript = `DEFINE QLOCAL(PAYMENTS) MAXDEPTH(999999999)
DEFINE QLOCAL(A)
DEFINE QLOCAL(B)
DEFINE QLOCAL(C)
DEFINE QLOCAL(D)
DEFINE QLOCAL(E)
`

func feedBacklog(t *testing.T, g *rig.Group) {
	conn := connect(t, g, "shop")
	for _, name := range []string{"A", "B", "C", "D", "E"} {
		put(t, conn, name, text("one"))
	}
	put(t, conn, "PAYMENTS", copies(40, &client.Message{Persistence: client.NotPersistent})...)
}

func TestStatusNamesTheGrowingQueueFirst(t *testing.T) {
	t.Parallel()
	g := rig.Start(t, rig.Options{Single: true})
	g.MQSC(backlogScript)
	feedBacklog(t, g)
	output, _ := status(t, g.Active(), "--limit", "2")
	if !regexp.MustCompile(
		`ATTENTION\nPAYMENTS +40 .* growing: \+40 in the last minute, no reader\nA +1 .* no reader\nand 4 more`).MatchString(
		output) {
		t.Errorf("it shows:\n%s", output)
	}
}

func TestWatchFollowsCommittedTraffic(t *testing.T) {
	t.Parallel()
	g := rig.Start(t, rig.Options{Single: true})
	g.MQSC("DEFINE QLOCAL(ORDERS)\n")
	watch := g.Active().Command(t.Context(), "status", "--watch", "--json", "QM1")
	pipe, err := watch.StdoutPipe()
	check(t, err)
	check(t, watch.Start())
	lines := bufio.NewScanner(pipe)
	await := func(want overview.Traffic) {
		t.Helper()
		rig.Eventually(t, "the counts are shown", func() bool {
			var o overview.Overview
			lines.Scan()
			check(t, json.Unmarshal(lines.Bytes(), &o))
			return o.Work != nil && o.Work.Queues.Items[0].Traffic == want
		})
	}
	await(overview.Traffic{})

	conn := connect(t, g, "shop")
	put(t, conn, "ORDERS", text("a"), &client.Message{Persistence: client.NotPersistent}, text("c"))
	q, err := conn.Open(t.Context(), "ORDERS", client.OpenOptions{Input: true, Output: true})
	check(t, err)
	for _, end := range []func() error{func() error { return conn.Backout(t.Context()) },
		func() error { return conn.Commit(t.Context()) }} {
		_, err = q.Get(t.Context(), client.GetOptions{Syncpoint: true})
		check(t, err)
		_, err = q.Put(t.Context(), text("d"), client.PutOptions{Syncpoint: true})
		check(t, err)
		check(t, end())
	}
	await(overview.Traffic{Depth: 3, Puts: 4, Gets: 1})
	check(t, watch.Process.Signal(os.Interrupt))
	check(t, watch.Wait())
}
