//go:build console

package console

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

func TestAQueueIsWorkedFromTheKeyboard(t *testing.T) {
	g := startSingle(t, "DEFINE QLOCAL(AUDIT)\nDEFINE QLOCAL('EU/orders%1') MAXDEPTH(32) DESCR('From the shop')\n")
	conn := connect(t, g, "shop")
	var orders []*client.Message
	for n := range 30 {
		orders = append(orders, text(fmt.Sprintf(`{"order": %d}`, n+1)))
	}
	put(t, conn, "EU/orders%1", orders...)
	b := openBrowser(t)
	b.visit(g.Active().WebURL())
	b.offer("admin", "wrong")
	b.see(".problem", "not admitted")
	b.shoot("login")
	b.press("adminadmin" + kb.Enter)
	b.see("#health", "healthy")
	b.press("?")
	b.see("dialog", "Find a queue")
	b.press(kb.Escape)
	b.see("dialog", "^$")

	b.turnTo("2", "Queues")
	b.see("tbody", "^AUDIT .* EU/orders%1 93% full .*no reader From the shop 30 93%")
	b.activate("th:nth-child(3) button")
	b.see("tbody", "^EU/orders")
	b.press("jj")
	b.focusIsOn("#queue-AUDIT")
	put(t, conn, "AUDIT", copies(40, text("a"))...)
	b.see("tbody", "^AUDIT .* 40 ")
	b.focusIsOn("#queue-AUDIT") // though its row has moved

	b.shortcut("/", "#filter")
	b.press("order" + kb.Enter)
	b.see("h1", "Queues / EU/orders%1")
	b.see(".actions", "1 to 25 of 30,")
	b.activate("#next")
	b.see(".message", `^26 .*"order": 26.* 30 .*"order": 30} 13 B$`)
	b.shortcut("p", "#body")
	b.press("three")
	put(t, conn, "EU/orders%1", text("another"))
	b.see(".tiles", "31 of 32") // the page is drawn again around what is typed
	b.press(" horses" + kb.Tab + kb.Tab + kb.Enter)
	b.see(".message", "32 .* three horses")
	b.see(".tiles", "32 of 32")
	b.await(`document.querySelector(".chart .depth polyline").points.length > 1`, "true")
	b.putText("one too many")
	b.see("#notices", "was not put on EU/orders%1.*MQRC_Q_FULL")
	b.press("j" + kb.Enter)
	b.see(".message[open]", "Application shop .*Persistent yes")
	b.shoot("queue")

	b.activate("#logout")
	b.focusIsOn("#username")
	b.do(chromedp.Reload())
	b.focusIsOn("#username")
}

func TestMarkupStaysText(t *testing.T) {
	const short, long = `<i id=x>a</i>`, `</pre><img id=x src=x onerror="document.title='run'"><script>document.title='run'</script>&amp;`
	g := startSingle(t, "ALTER QMGR DEADQ(SYSTEM.DEAD.LETTER.QUEUE)\nDEFINE QLOCAL(ORDERS) DESCR('"+short+"')\n")
	conn := connect(t, g, short)
	m := text(long)
	m.Properties = map[string]any{"note": short}
	dead, err := m.WithDeadLetter(client.DeadLetter{Reason: 2053, Queue: short, PutAppName: short})
	check(t, err)
	put(t, conn, "ORDERS", m)
	put(t, conn, "SYSTEM.DEAD.LETTER.QUEUE", dead)

	b := openBrowser(t)
	console := g.Active().WebURL() + "/console/"
	b.visit(console)
	b.logIn("admin")
	s, l := regexp.QuoteMeta(short), regexp.QuoteMeta(long)
	for _, page := range [][2]string{
		{"queues", "ORDERS .*no reader " + s},
		{"queues/ORDERS", s + ".*Application " + s + ".*note " + s + " " + l},
		{"dead-letters", "The queue was full ?for " + s + ".*MQRC_Q_FULL .2053. Set aside by " + s + ".*" + l},
		{"cluster", s + " does not apply|" + s + " balanced"},
		{"queues/" + strings.ReplaceAll(short, "/", "%2F"), "Queues / " + s + ".*The name of the queue"},
	} {
		b.evaluate("location.hash = " + quote("#/"+page[0]))
		b.await(`(document.querySelectorAll("details").forEach(d => d.open = true), `+textOf("main")+")", page[1])
		if b.count("#x") != "0" || b.evaluate("document.title") == "run" {
			t.Errorf("%s has made elements of a user's text", page[0])
		}
	}

	// The policy would stop a script that tried.
	if got := b.evaluate(
		`(() => { try { document.body.innerHTML = "<b>" } catch (e) { return e.name } })()`); got != "TypeError" {
		t.Errorf("innerHTML gives %s", got)
	}
	rig.Eventually(t, "the browser complains of that, and of nothing else", func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		expected := len(b.complaints) == 1 && strings.Contains(b.complaints[0], "TrustedHTML")
		if expected {
			b.complaints = nil
		}
		return expected
	})
}

func TestAUserSeesOnlyWhatItMay(t *testing.T) {
	g := startGroup(t, viewerScript)
	put(t, connect(t, g, "payroll"), "OPEN", text("secret"))
	b := openBrowser(t)
	b.visit(g.Active().WebURL())
	b.logIn("viewer")
	b.see(".instance", "replica, in sync")
	if n := b.count(".instance button"); n != "0" {
		t.Errorf("it is offered %s switches", n)
	}
	b.turnTo("2", "Queues")
	b.see(".row", "^OPEN$")
	b.press("j" + kb.Enter)
	b.see(".card > .problem", "no authority.*MQRC_NOT_AUTHORIZED")
	b.wantCount("#put", 0)
	b.see(".tiles", "Depth 1 of")
	b.shoot("no-authority")
	b.turnTo("3", "Dead letters")
	b.see("main", "needs DSP authority")
	b.turnTo("4", "Channels")
	b.see("main", "none to show you.*none to show you")
	b.turnTo("5", "Cluster")
	b.see("main", "needs DSP authority")

	g.MQSC("SET AUTHREC PROFILE(OPEN) OBJTYPE(QUEUE) PRINCIPAL('viewer') AUTHADD(BROWSE)\n")
	b.evaluate(`location.hash = "#/queues/OPEN"`)
	b.see(".message", "secret")
	g.MQSC("SET AUTHREC PROFILE(OPEN) OBJTYPE(QUEUE) PRINCIPAL('viewer') AUTHADD(PUT)\n")
	b.putText("hello")
	b.see(".message", "secret.*hello")
	g.Active().Run("", "user", "remove", g.Name, "viewer")
	b.see("main", "Your session has ended")
}
