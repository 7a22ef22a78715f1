//go:build console

package console

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tools/localgroup"
)

func closedPort(t *testing.T) int {
	port, err := localgroup.ReservePort()
	check(t, err)
	t.Cleanup(port.Release)
	return port.Number
}

// logInAt opens a page of the active instance.
func logInAt(t *testing.T, g *rig.Group, user, page string) *browser {
	b := openBrowser(t)
	b.visit(g.Active().WebURL() + "/console/#/" + page)
	b.logIn(user)
	return b
}

func TestTheOverviewNamesTheGrowingQueue(t *testing.T) {
	g := startSingle(t, backlogScript)
	b := logInAt(t, g, "admin", "")
	b.see("#attention", "None is nearly full or growing")
	feedBacklog(t, g)
	b.see("#attention tbody", `^PAYMENTS growing: \+40 in the last minute no reader 40 A no reader 1 B`)
}

func TestDeadLettersAreCountedAsTheyAreListed(t *testing.T) {
	g := startSingle(t, deadScript+"SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('viewer') AUTHADD(CONNECT,DSP)\n")
	b := logInAt(t, g, "viewer", "")
	b.see(".tiles", "Dead letters unknown")
	g.MQSC("SET AUTHREC PROFILE(" + deadQueue + ") OBJTYPE(QUEUE) PRINCIPAL('viewer') AUTHADD(BROWSE)\n")
	b.turnTo("3", "Dead letters")
	b.see("main", "0 messages on .*There are no dead letters")

	conn := connect(t, g, "shop")
	q, err := conn.Open(t.Context(), deadQueue, client.OpenOptions{Output: true})
	check(t, err)
	for range 4 {
		_, err = q.Put(t.Context(), deadLetter(t, text("lost"), "ORDERS"), client.PutOptions{Syncpoint: true})
		check(t, err)
	}
	b.see("main", "4 messages on .*None can be browsed yet")
	check(t, conn.Commit(t.Context()))
	b.see("main", "4 messages on .*1 to 4 of 4,")
	b.see("nav", "Dead letters ?4")
	b.wantCount(".message", 4)
	b.wantCount(".message button", 0)
	drain(t, conn, deadQueue)
	b.see("main", "0 messages on .*There are no dead letters")
}

func TestEveryChannelIsCounted(t *testing.T) {
	var script strings.Builder
	for n := range 233 {
		fmt.Fprintf(&script, "DEFINE CHANNEL(IN%03d) CHLTYPE(RCVR)\n", n)
	}
	fmt.Fprintf(&script, "DEFINE QLOCAL(DEPOT) USAGE(XMITQ)\n"+
		"DEFINE CHANNEL(TO.DEPOT) CHLTYPE(SDR) CONNAME('127.0.0.1(%d)') XMITQ(DEPOT) SHORTRTY(0) LONGRTY(0)\nSTART "+
		"CHANNEL(TO.DEPOT)\n", closedPort(t))
	g := startSingle(t, script.String())
	connect(t, g, "shop")
	b := logInAt(t, g, "admin", "")
	b.see(".tiles", "Channels running 1 of 235")
	b.turnTo("4", "Channels")
	b.see("main", "35 more are not listed.* TO.DEPOT sender stopped no retry is left")
	b.see("nav", "Channels ?1 ")
	b.activate("#channel")
	b.press("in232")
	b.see("tbody", "^IN232 receiver inactive 0 Stop…$")
	b.see("nav", "Channels ?1 ")
}

func TestTheNextUserSeesNothingOfTheLast(t *testing.T) {
	g := startSingle(t, viewerScript)
	put(t, connect(t, g, "payroll"), "PAYROLL", copies(77, &client.Message{Persistence: client.NotPersistent})...)
	b := logInAt(t, g, "admin", "queues/PAYROLL")
	b.putText("secret")
	b.see("#notices", "was put on PAYROLL")
	b.press(kb.Escape)
	b.shortcut("/", "#filter")
	b.press("PAYR")
	b.see(".row", "^PAYROLL$")
	b.awaitLooks(2)
	g.Active().Run("", "user", "remove", g.Name, "admin")
	b.see("main", "Your session has ended")
	b.logIn("viewer")
	b.see(".chart .y", "^2 1 0 ") // and not up to 80
	b.turnTo("2", "Queues")
	b.see(".row", "^OPEN$")
	if page := b.evaluate(
		`location.href + document.body.innerText + document.getElementById("filter").value`); strings.Contains(page, "PAYR") {
		t.Errorf("the next user sees:\n%s", page)
	}
}

func TestQueueManagersOnOneHostKeepTheirSessions(t *testing.T) {
	groups := []*rig.Group{startSingle(t, ""),
		furnish(rig.Start(t, rig.Options{Name: "QM2", Web: true, Single: true}), "")}
	b := openBrowser(t)
	for _, g := range groups {
		b.visit(g.Active().WebURL())
		b.logIn("admin")
	}
	for _, g := range groups {
		b.visit(g.Active().WebURL())
		b.see(".masthead", "^"+g.Name+" .* admin")
		b.activate("#logout")
		b.focusIsOn("#username")
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	g := startSingle(t, "DEFINE QLOCAL(SHUT) GET(DISABLED) PUT(DISABLED)\n")
	b := openBrowser(t)
	b.visit(g.Active().WebURL() + "/console/#/queues/SHUT")
	b.offer("viewer", "wrong")
	b.see(".problem", "Check the name and password")
	b.press("viewerviewer" + kb.Enter)
	b.see(".problem", "The password is right, but the user has no CONNECT authority")
	b.do(chromedp.Reload())
	b.logIn("admin")
	b.see(".problem", `has GET\(DISABLED\). Nothing can be got or browsed until it is altered to GET\(ENABLED\).$`)
	b.see("main", `Nothing can be put while the queue has PUT\(DISABLED\)`)
	b.wantCount("#put", 0)
	g.MQSC("ALTER QLOCAL(SHUT) GET(ENABLED)\n")
	b.see("main", "no message to browse")
}

func TestALoginInAnotherTabClosesTheLastUsersDialog(t *testing.T) {
	g := startSingle(t, viewerScript)
	b := logInAt(t, g, "admin", "queues/PAYROLL")
	b.activate("#who")
	b.see("dialog", "PAYROLL")
	b.evaluate(`void import("./api.js").then(api => api.logIn("viewer", "viewerviewer"))`) // Tabs share the cookie.
	b.see(".masthead", " viewer")
	b.see("dialog", "^$")
}
