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

	"github.com/troika-mq/troika/tests/rig"
)

// startGroup has a long timeout, since an election that a busy machine caused would end the session.
func startGroup(t *testing.T, script string) *rig.Group {
	return furnish(rig.Start(t, rig.Options{Web: true, Ini: "NativeHALocalInstance:\n   HeartbeatTimeout=10000\n"}), script)
}

func TestTheConsoleLeadsToTheActiveInstance(t *testing.T) {
	g := startGroup(t, "DEFINE QLOCAL(ORDERS)\n")
	first := g.Active()
	second := g.Others(first)[0]
	b := openBrowser(t)
	b.visit(second.WebURL())
	b.see("main", "This instance is a replica")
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
	b.see("#banner", second.Name+" is the active instance now.*Continue on "+second.Name)
	b.see("tbody tr:first-child", first.Name+" → "+second.Name)
	b.shoot("switched")
	if active := g.WaitQuorum(3); active != second {
		t.Fatalf("%s is active", active.Name)
	}
	b.activate("#banner a")
	b.logIn("admin")
	b.evaluate(`location.hash = "#/queues/ORDERS"`)
	b.see("h1", "ORDERS")
	b.shortcut("p", "#body")
	b.press("before the kill" + kb.Tab + kb.Tab + kb.Enter)
	b.see(".message", "before the kill")

	b.await(`(import("./state.js").then(m => window.known = Object.keys(m.state.peers).length), window.known)`, "^2$")
	second.Kill()
	b.see("#banner", second.Name+" has not answered since")
	b.activate("#put")
	b.see("#outcome", "not known whether the message was put")
	b.shoot("lost")
	third := g.Active()
	b.activate(`#banner a[href^="` + third.WebURL() + `/"]`)
	b.logIn("admin")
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
	b.see("main", "Your session has ended")
	b.logIn("admin")
	b.see(".who", "on "+next.Name)
	b.see(".message", "kept")
}
