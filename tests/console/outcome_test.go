//go:build console

package console

import (
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/troika-mq/troika/tests/rig"
)

// holdPut stops the page's next put at a point of its way, until window.release is called.
func (b *browser) holdPut(point string) {
	b.evaluate(`(plain => window.fetch = async (path, options) => {
		if (path !== "api/put") return plain(path, options);
		window.fetch = plain;
		const hold = () => new Promise(resolve => window.release = resolve);
		if (` + quote(point) + ` === "request") return hold().then(() => plain(path, options));
		await plain(path, options);
		await hold();
		throw new TypeError("the answer is lost");
	})(window.fetch), window.release = null`)
}

func (b *browser) awaitHold() {
	b.t.Helper()
	b.await("typeof window.release", "function")
}

// startQuickGroup has a timeout that a test can wait for.
func startQuickGroup(t *testing.T) *rig.Group {
	return furnish(rig.Start(t, rig.Options{Web: true, Ini: "NativeHALocalInstance:\n   HeartbeatTimeout=4000\n"}),
		"DEFINE QLOCAL(ORDERS)\n")
}

func TestAPutToAFrozenInstanceKeepsItsOutcome(t *testing.T) {
	g := startQuickGroup(t)
	first := g.Active()
	b := openBrowser(t)
	b.visit(first.WebURL() + "/console/#/queues/ORDERS")
	b.logIn("admin")
	b.see("main", "no message to browse")
	b.awaitPeers()
	first.Freeze()
	b.putText("frozen")
	b.see("#banner", "is the active instance now")
	first.Thaw()
	b.see("#banner", "is a replica")
	b.awaitLooks(2)
	b.see("#notices", "The test message was not put on ORDERS")
	b.shoot("not-put")
	wantBodies(t, connect(t, g, "shop"), "ORDERS")
	b.evaluate(
		`document.querySelectorAll("#notices button").forEach(() => document.querySelector("#notices button").click())`)
	b.see("#notices", "^$")
}

func TestAPutWithoutAQuorumIsSettledWhenThereIsOne(t *testing.T) {
	g := startQuickGroup(t)
	first := g.Active()
	b := openBrowser(t)
	b.visit(first.WebURL() + "/console/#/queues/ORDERS")
	b.logIn("admin")
	b.see("main", "no message to browse")
	b.holdPut("request")
	b.putText("in doubt")
	b.awaitHold()
	for _, replica := range g.Others(first) {
		replica.Freeze()
	}
	b.evaluate("window.release()")
	b.see("#notices", "not known whether the test message was put on ORDERS")
	b.see("#banner", "No instance is active")
	b.shoot("in-doubt")
	for _, replica := range g.Others(first) {
		replica.Thaw()
	}

	// Either outcome is right, if it is the true one.
	b.see("#notices", "The test message was (not )?put on ORDERS")
	b.await(textOf("#notices")+`.includes("not known")`, "false")
	var want []string
	if b.count("#notices .good") == "1" {
		want = []string{"in doubt"}
		b.see("main", "in doubt 8 B|Only the active instance")
	}
	wantBodies(t, connect(t, g, "shop"), "ORDERS", want...)
}

func TestTheNextActiveInstanceTellsTheOutcome(t *testing.T) {
	g := startGroup(t, "DEFINE QLOCAL(ORDERS)\n")
	first := g.Active()
	b := openBrowser(t)
	b.visit(first.WebURL() + "/console/#/queues/ORDERS")
	b.logIn("admin")

	// A replica asks the active instance.
	b.holdPut("answer")
	b.putText("one")
	b.awaitHold()
	first.Run("", "ha", "switch", g.Name)
	second := g.WaitQuorum(3)
	b.evaluate("window.release()")
	b.see("#notices", "The test message was put on ORDERS.* Its id is 414d51")
	b.activate("#banner a")
	b.logInAfresh("admin")

	// The link from a dead instance takes the question along.
	b.awaitPeers()
	b.holdPut("answer")
	b.putText("two")
	b.awaitHold()
	second.Kill()
	b.evaluate("window.release()")
	b.see("#notices", "not known whether")
	b.activate("#banner a.button")
	b.see("h1", "^QM1 on "+g.Active().Name)
	b.see("#notices", "not known whether")
	b.logIn("admin")
	b.see("#notices", "^The test message was put.")
	b.see(".message", "one.*two")
}

func TestOneClickIsOneMessage(t *testing.T) {
	g := startSingle(t, "DEFINE QLOCAL(ORDERS)\nDEFINE QLOCAL(APP.ORDERS)\n")
	b := openBrowser(t)
	b.visit(g.Active().WebURL())
	b.logIn("admin")
	b.shortcut("/", "#filter")
	b.press("ORDERS" + kb.Enter)
	b.see("h1", "^Queues / ORDERS$")
	b.see("main", "Put a test message on ORDERS")
	b.shortcut("p", "#body")
	b.press("once")
	b.doubleClick("#put", func() { b.see(".message", "once") })
	b.wantCount("dialog", 0)

	b.activate("#put")
	b.see("dialog", "Put an empty message")
	b.press(kb.Enter) // cancels
	b.see("dialog", "^$")
	b.putText("then")
	b.see(".message", "then")
	b.activate("#put")
	b.activate("dialog .primary")
	b.see(".message", "no data")
	wantAudit(t, g.Active(), "TRK8110I", "admin", "ORDERS", "414d51")
	conn := connect(t, g, "shop")
	wantBodies(t, conn, "ORDERS", "once", "then", "")
	wantBodies(t, conn, "APP.ORDERS")
}

func TestAnOutcomeThatComesLateStaysUntilItIsDismissed(t *testing.T) {
	g := startSingle(t, "DEFINE QLOCAL(ORDERS)\n")
	b := logInAt(t, g, "admin", "queues/ORDERS")
	b.holdPut("answer")
	b.putText("late")
	b.awaitHold()
	b.evaluate("window.release()")
	b.see("#notices", "The test message was put on ORDERS")
	b.see("#put", "^Put$")
	b.putText("prompt")
	b.see(".message", "late.*prompt")
	b.see("#notices", "was put on ORDERS.*was put on ORDERS")
}
