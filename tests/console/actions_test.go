//go:build console

package console

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/troika-mq/troika/client"
)

func TestADeadLetterIsRetriedOrMoved(t *testing.T) {
	g := startSingle(t, deadScript)
	conn := connect(t, g, "shop")
	put(t, conn, deadQueue, deadLetter(t, text("first"), "ORDERS"), deadLetter(t, text("second"), "GONE"))
	b := logInAt(t, g, "admin", "dead-letters")
	b.activate("summary")
	b.activate(".retry")
	b.see("dialog", "Retry this dead letter.*The queue was full.*ORDERS on QM1")
	b.press(kb.Enter) // cancels
	b.see("dialog", "^$")
	wantBodies(t, conn, "ORDERS")
	b.activate(".retry")
	b.activate("dialog .primary")
	b.see("#notices", "The message was moved from "+deadQueue+" to ORDERS on QM1")
	b.see("main", "1 to 1 of 1,.*second 6 B$")
	wantBodies(t, conn, "ORDERS", "first")
	wantAudit(t, g.Active(), "TRK8112I", "admin", "127.0.0.1", deadQueue, "ORDERS on QM1", "414d51")

	b.activate("summary")
	b.activate(".retry")
	b.activate("dialog .primary")
	b.see("#notices", "was not moved .*GONE.*MQRC_UNKNOWN_OBJECT_NAME")
	b.activate(".move")
	b.focusIsOn("dialog [name=to]")
	b.press("PARKED" + kb.Tab + " ")
	b.shoot("move")
	b.activate("dialog .primary")
	b.see("main", "0 messages on .*There are no dead letters")
	wantBodies(t, conn, "PARKED", "dead second")
}

func TestAChannelIsStoppedAndStarted(t *testing.T) {
	g := startSingle(t, viewerScript+fmt.Sprintf(`DEFINE QLOCAL(DEPOT) USAGE(XMITQ)
DEFINE CHANNEL('to/depot') CHLTYPE(SDR) CONNAME('127.0.0.1(%d)') XMITQ(DEPOT)
SET AUTHREC PROFILE('to/depot') OBJTYPE(CHANNEL) PRINCIPAL('viewer') AUTHADD(DSP,CTRL)
SET AUTHREC PROFILE(APP.SVRCONN) OBJTYPE(CHANNEL) PRINCIPAL('viewer') AUTHADD(DSP)
`, closedPort(t)))
	const start, stop = `[aria-label="Start to/depot"]`, `[aria-label="Stop to/depot"]`
	b := logInAt(t, g, "viewer", "channels")
	b.see("main", "to/depot sender inactive.*APP.SVRCONN")
	b.wantCount(`[aria-label$="APP.SVRCONN"]`, 0)
	b.activate(start)
	b.activate("dialog .primary")
	b.see("main", "to/depot sender retrying")
	wantAudit(t, g.Active(), "TRK8100I", "viewer", "START CHANNEL.'to/depot'")

	b.activate(stop)
	b.see("dialog", "Stop to/depot")
	b.shoot("stop-channel")
	b.press(kb.Enter) // cancels
	b.awaitLooks(1)
	if status := g.MQSC("DISPLAY CHSTATUS('to/depot')\n"); strings.Contains(status, "STATUS(STOP") {
		t.Fatalf("it has been stopped without consent:\n%s", status)
	}
	b.activate(stop)
	b.activate("dialog .primary")
	b.see("main", "to/depot sender stopped")
	wantAudit(t, g.Active(), "TRK8100I", "viewer", "STOP CHANNEL.'to/depot'")

	// The authority counts when the command runs, and not when the button was drawn.
	b.activate(start)
	g.MQSC("SET AUTHREC PROFILE('to/depot') OBJTYPE(CHANNEL) PRINCIPAL('viewer') AUTHRMV(CTRL)\n")
	b.activate("dialog .primary")
	b.see("#notices", "The start of to/depot has failed. AMQ8135E")
	b.see("main", "to/depot sender stopped")
}

func TestWhoHasAQueueOpenIsShown(t *testing.T) {
	g := startSingle(t, viewerScript+"DEFINE QALIAS(FRONT) TARGET(OPEN)\n")
	put(t, connect(t, g, "shop"), "FRONT", text("one"))
	put(t, connect(t, g, "payroll"), "PAYROLL", text("elsewhere"))
	q, err := connect(t, g, "billing").Open(t.Context(), "OPEN", client.OpenOptions{Input: true})
	check(t, err)
	_, err = q.Get(t.Context(), client.GetOptions{Syncpoint: true})
	check(t, err)
	b := logInAt(t, g, "viewer", "queues/OPEN")
	b.activate("#who")
	b.see("dialog", "Show who has OPEN open")
	b.activate("dialog .primary")
	b.see("#handles tbody", `^shop .*127.0.0.1.* APP.SVRCONN put as FRONT billing .* get 1 message in its unit of work$`)
	b.shoot("handles")
	wantAudit(t, g.Active(), "TRK8114I", "viewer", "OPEN")
	b.open("queues/PAYROLL")
	b.see("main", "no queue that you may display")
	b.wantCount("#who", 0)
}
