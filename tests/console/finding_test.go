//go:build console

package console

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/troika-mq/troika/client"
)

func TestQueuesAreFoundAndBackKeepsThePlace(t *testing.T) {
	script := "DEFINE QLOCAL(SHIP.EU)\nDEFINE QLOCAL(SHIP.US)\nDEFINE QLOCAL(OLD.SHIP.EU)\nDEFINE QALIAS(PARCELS) " +
		"TARGET(SHIP.EU)\n" +
		"DEFINE QREMOTE(DEPOT) RNAME(IN) RQMNAME(QM2)\n"
	for n := range 60 {
		script += fmt.Sprintf("DEFINE QLOCAL(Q%02d)\n", n)
	}
	b := logInAt(t, startSingle(t, script), "admin", "")
	b.shortcut("/", "#filter")
	b.press("ship.*" + kb.Enter)
	b.see(".row", "^SHIP.EU SHIP.US$")
	b.focusIsOn(`[id="queue-SHIP.EU"]`) // of several, none is opened
	b.shortcut("/", "#filter")
	b.press("nothing" + kb.Enter)
	b.see("main", "No local queue has such a name")
	b.shortcut("/", "#filter")
	b.press("depo")
	b.see("tbody", "^DEPOT IN on QM2$")
	b.press(kb.Escape)
	b.shortcut("/", "#filter")
	b.press("parcels" + kb.Enter)
	b.see(".title", "Queues / PARCELS An alias of SHIP.EU")
	b.shortcut("/", "#filter")
	b.press("Q*")
	b.see(".row", "^Q00 .* Q59$")

	b.evaluate(`document.getElementById("queue-Q50").focus()`)
	place := b.evaluate("scrollY")
	if place == "0" {
		t.Fatal("the list has not scrolled")
	}
	b.press(kb.Enter)
	b.see("main", "Queues / Q50.*no message to browse")
	b.evaluate("history.back()")
	b.see(".row", "^Q00 .* Q59$")
	b.focusIsOn("#queue-Q50")
	b.await(`scrollY + document.getElementById("filter").value`, "^"+place+`Q\*$`)
}

func TestAMessageIsFoundBehindABacklog(t *testing.T) {
	g := startSingle(t, "DEFINE QLOCAL(ORDERS) MAXDEPTH(10000)\n")
	backlog := copies(6000, &client.Message{Body: []byte("old"), Persistence: client.NotPersistent})
	backlog[5500] = text("the reply")
	copy(backlog[5500].CorrelID[:], "order-17")
	put(t, connect(t, g, "shop"), "ORDERS", backlog...)
	b := logInAt(t, g, "admin", "queues/ORDERS")
	b.putText("mine")
	b.see("#notices", "Its id is [0-9a-f]{48}")
	id := b.evaluate(textOf("#notices code"))
	b.activate("#last")
	b.see(".message", "^5,977 .* 6,001 [^ ]+ mine 4 B$")
	b.activate("#previous")
	b.see(".actions", "5,952 to 5,976 of 6,001")
	for _, search := range [][2]string{
		{"order-17", "^1 [^ ]+ the reply 9 B$"}, {"ID:" + strings.ToUpper(id), "^1 [^ ]+ mine 4 B$"},
		{backlog[5500].CorrelID.String(), "^1 [^ ]+ the reply 9 B$"}, {"order-18", "^No message on the queue has that id"},
	} {
		b.evaluate(`(e => (e.focus(), e.select()))(document.getElementById("wanted"))`)
		b.press(search[0] + kb.Enter)
		b.see(".message, .empty", search[1])
	}
	b.activate("#notices a")
	b.see(".message", "^1 [^ ]+ mine 4 B$")
	b.shoot("found")
}

func TestATelephoneShowsWhatMatters(t *testing.T) {
	long := strings.Repeat("PAYMENTS.", 5) + "ALL"
	g := startSingle(t, deadScript+"DEFINE QLOCAL("+long+") MAXDEPTH(999999999)\n")
	conn := connect(t, g, "shop")
	dead, err := text("lost").WithDeadLetter(client.DeadLetter{Reason: 2268, Queue: long, QueueManager: long})
	check(t, err)
	put(t, conn, deadQueue, dead)
	put(t, conn, long, text("one"))
	b := logInAt(t, g, "admin", "")
	for _, page := range [][3]string{
		{"", long, "overview"}, {"queues", long, "queues"}, {"queues/" + long, "one 3 B", "queue"},
		{"dead-letters", "cluster queue", "dead-letters"},
	} {
		b.open(page[0])
		b.see("main", page[1])
		b.shoot("long-" + page[2]) // which fails if anything is out of sight
	}
	b.do(chromedp.EmulateViewport(narrow, high))
	const reason = "Puts were inhibited on every instance of the cluster queue"
	b.see(".gist b", reason)
	b.await(`[...document.querySelectorAll(".gist, .gist b")].some(e => e.scrollWidth > e.clientWidth)`, "false")
	b.await(`document.querySelector("nav a:last-child").getBoundingClientRect().right <= innerWidth`, "true")
	b.activate("summary")
	b.see(".message .facts", "Reason "+reason)
}
