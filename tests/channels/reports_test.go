package channels

import (
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

func TestReportsGoOnlyWhereAPartnerMayPut(t *testing.T) {
	t.Parallel()
	edge, hub := start(t, "EDGE"), start(t, "HUB")
	link(edge, hub, hub.ConnName(), "")
	hub.do(`ALTER QMGR DEADQ(SYSTEM.DEAD.LETTER.QUEUE)
		ALTER CHANNEL(EDGE.HUB) CHLTYPE(RCVR) MCAUSER('edge')
		DEFINE QLOCAL(ORDERS)
		DEFINE QLOCAL(PAYROLL)
		DEFINE QLOCAL(CORE) USAGE(XMITQ)
		DEFINE QLOCAL(EDGE) USAGE(XMITQ)
		DEFINE QREMOTE(FAR.ORDERS) RNAME(ORDERS) RQMNAME(CORE)
		DEFINE QREMOTE(FAR.PAYROLL) RNAME(PAYROLL) RQMNAME(CORE)
		SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('edge') AUTHADD(CONNECT,SETALL)`)
	for _, queue := range []string{"ORDERS", "FAR.ORDERS", "EDGE"} {
		hub.do("SET AUTHREC OBJTYPE(QUEUE) PROFILE(%s) PRINCIPAL('edge') AUTHADD(PUT,SETALL)", queue)
	}
	edge.do("START CHANNEL(EDGE.HUB)")
	asking := func(report client.ReportOptions, queue, qmgr string) *client.Message {
		return &client.Message{Persistence: client.Persistent, Report: report, ReplyToQueue: queue, ReplyToQueueManager: qmgr}
	}
	inner, outer := mq.NewDescriptor(), mq.NewDescriptor()
	inner.Report, inner.ReplyToQ, inner.ReplyToQMgr = mq.ReportExpirationWithFullData, "PAYROLL", "HUB"
	enveloped := &client.Message{Persistence: client.Persistent, Format: header.FormatTransmission,
		Body: header.AddTransmission(&outer, header.Transmission{Queue: "Q", QMgr: "EDGE", Descriptor: inner}, nil)}

	for _, c := range []struct {
		name, queue string
		message     *client.Message
	}{
		{"to a third queue manager", "ORDERS", asking(mq.ReportCOA, "PAYROLL", "CORE")},
		{"by a remote queue", "ORDERS", asking(mq.ReportCOD, "FAR.PAYROLL", "HUB")},
		{"to a queue that is yet to be defined", "ORDERS", asking(mq.ReportExpiration, "LATER", "HUB")},
		{"made by the next queue manager", "FAR.ORDERS", asking(mq.ReportException, "PAYROLL", "CORE")},
		{"inside a transmission header", "EDGE", enveloped},
		{"with leave to discard it", "ORDERS", asking(mq.ReportCOA|mq.ReportDiscardMessage, "PAYROLL", "CORE")},
	} {
		edge.send(c.queue, "HUB", c.message)
		edge.send("ORDERS", "HUB", &client.Message{Body: []byte(c.name), Persistence: client.Persistent})
		hub.expect("ORDERS", c.name)
		contains(t, hub.says("DISPLAY QLOCAL(SYSTEM.DEAD.LETTER.QUEUE) CURDEPTH"), "CURDEPTH(1)")
		letter, original, err := hub.get("SYSTEM.DEAD.LETTER.QUEUE").DeadLetter()
		if must(t, err); letter.Reason != client.Reason(mq.NotAuthorized) || original.Report != 0 {
			t.Errorf("%s: dead letter %+v with report options %#x", c.name, letter, original.Report)
		}
	}
	edge.send("ORDERS", "HUB", asking(mq.ReportCOA, "REPLIES", "EDGE"))
	hub.await("DISPLAY QLOCAL(EDGE) CURDEPTH", "CURDEPTH(1)")
	contains(t, hub.says("DISPLAY QLOCAL(CORE) CURDEPTH"), "CURDEPTH(0)")

	hub.do("ALTER QMGR DEADQ(' ')")
	fleeting := asking(mq.ReportCOA, "PAYROLL", "CORE")
	fleeting.Persistence = client.NotPersistent
	edge.send("FAR.ORDERS", "HUB", fleeting)
	edge.await("DISPLAY CHSTATUS(EDGE.HUB) REASON", "may not put to its reply-to queue")
	hub.do("SET AUTHREC OBJTYPE(QUEUE) PROFILE(CORE) PRINCIPAL('edge') AUTHADD(PUT)")
	edge.do("START CHANNEL(EDGE.HUB)")
	hub.await("DISPLAY QLOCAL(CORE) CURDEPTH", "CURDEPTH(1)")
}

func TestAChannelWithPROPCTLNoneSendsNoProperties(t *testing.T) {
	t.Parallel()
	a, b := pair(t, "PROPCTL(NONE)")
	a.do("START CHANNEL(A.B)")
	a.send("OUT", "", &client.Message{Body: []byte("bare"), Properties: map[string]any{"internal": "yes"}})
	if m := b.get("IN"); string(m.Body) != "bare" || len(m.Properties) > 0 {
		t.Errorf("got %q with %v", m.Body, m.Properties)
	}
}
