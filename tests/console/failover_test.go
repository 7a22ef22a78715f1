//go:build console

package console

import (
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func TestTheConsoleLeadsToTheActiveInstance(t *testing.T) {
	g := startGroup(t, "DEFINE QLOCAL(ORDERS)\n")
	first := g.Active()
	second := g.Others(first)[0]
	b := openBrowser(t)
	b.visit(second.WebURL())
	b.see("main", "^QM1 on "+second.Name+" "+first.Name+" became the active instance at .*"+second.Name+" is a replica")
	b.activate("a.button")
	b.logIn("admin")
	b.see(".who", "on "+first.Name)

	// Enter alone cancels.
	b.activate("#instance-" + second.Name + " button")
	b.focusIsOn("dialog button:not(.primary)")
	b.shoot("switch")
	b.press(kb.Enter)
	b.see("dialog", "^$")
	b.activate("#instance-" + second.Name + " button")
	b.activate("dialog .primary")
	b.see("#banner",
		second.Name+" became the active instance at .*because "+first.Name+" gave way.*Continue on "+second.Name)
	b.see("tbody tr:first-child", first.Name+" → "+second.Name)
	b.shoot("switched")
	if active := g.WaitQuorum(3); active != second {
		t.Fatalf("%s is active", active.Name)
	}
	b.activate("#banner a")
	b.logInAfresh("admin")
	b.evaluate(`location.hash = "#/queues/ORDERS"`)
	b.putText("before the kill")
	b.see(".message", "before the kill")

	b.activate("#notices a")
	b.see(".actions", "1 to 1 with that id")
	b.awaitPeers()
	second.Kill()
	b.see("#banner", second.Name+" has not answered since")
	b.putText("after the kill")
	b.see("#notices", "The test message was not put on ORDERS")
	third := g.Active()
	b.see("#banner", third.Name+" is the active instance now. Continue on "+third.Name+"$")
	b.wantCount("#banner a", 1)
	b.shoot("lost")
	b.activate("#banner a")
	b.see("main",
		"^QM1 on "+third.Name+" "+third.Name+" became the active instance at .*because the process of "+second.Name+" ended")
	b.shoot("login-after-a-kill")
	b.logIn("admin")
	b.see(".actions", "1 to 1 with that id")
	b.see(".message", "^1 [^ ]+ before the kill 15 B$") // on the same page
	b.turnTo("1", "Overview")
	b.see("#health", "degraded")
	b.see("#instance-"+second.Name, "unreachable")
	b.see("#instance-"+second.Name+" button:disabled", "Switch over")
	b.see("tbody", regexp.QuoteMeta(second.Name+" → "+third.Name))
	b.shoot("degraded")

	// The page and its session outlast a lost quorum and a frozen instance.
	for _, other := range g.Others(third) {
		other.Kill()
	}
	b.see("#banner", "No instance is active")
	third.Freeze()
	b.see("#health", "no answer")
	third.Thaw()
	g.Start()
	b.see("#health", "healthy")
	b.see("#notices", "no answer from "+third.Name+" between ")
}

func TestWhatHappenedOutlastsARestart(t *testing.T) {
	g := startGroup(t, "")
	first := g.Active()
	b := openBrowser(t)
	b.visit(first.WebURL() + "/console/#/queues?search=SYSTEM.*")
	b.logIn("admin")
	first.Kill()
	next := g.Active()
	first.Start()
	story := fmt.Sprintf(
		`%s last answered this page at [\d:]+, and was started again at [\d:]+.* %s became the active instance at [\d:]+, `+
			`because the process of %[1]s ended. %[1]s is a replica. Continue on %[2]s$`, first.Name, next.Name)
	b.see("main", story)
	b.awaitLooks(2)
	b.see("main", story)
	b.shoot("restarted")
	b.activate("main a")
	b.logIn("admin")
	b.await(`document.getElementById("filter").value`, `^SYSTEM\.\*$`)
}

func TestBehindOneAddressAFailoverCostsALogin(t *testing.T) {
	g := startGroup(t, "DEFINE QLOCAL(ORDERS)\n")
	put(t, connect(t, g, "shop"), "ORDERS", text("kept"))
	var target atomic.Value
	target.Store(g.Active().WebAddress())
	balancer := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:  func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: "http", Host: fmt.Sprint(target.Load())}) },
		ErrorLog: log.New(io.Discard, "", 0),
	})
	t.Cleanup(balancer.Close)
	b := openBrowser(t)
	b.visit(balancer.URL + "/console/#/queues/ORDERS")
	b.logIn("admin")
	b.see(".message", "kept")

	g.Active().Kill()
	b.see("#health", "no answer")
	next := g.Active()
	target.Store(next.WebAddress())
	b.see("main", "this address leads to "+next.Name+" now.*became the active instance")
	b.logIn("admin")
	b.see(".who", "on "+next.Name)
	b.see(".message", "kept")
}
