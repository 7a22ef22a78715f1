package cluster

import (
	"fmt"
	"testing"

	"github.com/troika-mq/troika/client"
)

func TestAGatewayJoinsTwoClusters(t *testing.T) {
	t.Parallel()
	east, west, gateway := start(t, "EAST"), start(t, "WEST"), start(t, "GATEWAY")
	east.MQSC("ALTER QMGR REPOS(E)\nDEFINE QLOCAL(REPLIES)")
	west.MQSC("ALTER QMGR REPOS(W)\nDEFINE QLOCAL(ORDERS) CLUSTER(W)")
	east.join("E", east)
	west.join("W", west)
	gateway.join("E", east)
	gateway.join("W", west)
	gateway.MQSC(`DEFINE NAMELIST(BOTH) NAMES(E)
		DEFINE QALIAS(WEST.ORDERS) TARGET(ORDERS) CLUSNL(BOTH) DEFBIND(NOTFIXED)
		DEFINE QREMOTE(EAST) RNAME(' ') RQMNAME(EAST) CLUSTER(W)`)
	east.knows("WEST.ORDERS", 1)
	west.shows("DISPLAY QCLUSTER(EAST) CLUSQT", 1, "CLUSQT(QMGR)")
	west.knows("WEST.ORDERS", 0)
	east.knows("ORDERS", 0)
	gateway.MQSC("ALTER NAMELIST(BOTH) NAMES(E, W)")
	west.knows("WEST.ORDERS", 1)

	gateway.knows("ORDERS", 1)
	request := text("order")
	request.ReplyToQueue, request.Report = "REPLIES", client.ReportArrival
	east.put("WEST.ORDERS", "", request)
	got := west.take("ORDERS", 1)[0]
	if report := east.take("REPLIES", 1)[0]; report.Feedback != client.FeedbackArrival {
		t.Fatalf("got %+v", report)
	}
	west.put(got.ReplyToQueue, got.ReplyToQueueManager, text("done"))
	if reply := bodies(east.take("REPLIES", 1)); reply != "done" {
		t.Fatal(reply)
	}
	gateway.shows("DISPLAY QUEUE(ORDERS) CLUSINFO CLUSQMGR", 1, "CLUSQMGR(WEST)")
}

// A report is put with no open, so a partial repository learns of the gateway only afterwards.
func TestAReportFindsItsWayOutOfTheCluster(t *testing.T) {
	t.Parallel()
	outside, gateway, host := start(t, "OUTSIDE"), start(t, "GATEWAY"), start(t, "HOST")
	for _, ends := range [][2]*member{{outside, gateway}, {gateway, outside}} {
		from, to := ends[0], ends[1]
		to.MQSC(fmt.Sprintf("DEFINE CHANNEL(TO.%s) CHLTYPE(RCVR)", to.Name))
		from.MQSC(
			fmt.Sprintf("DEFINE QLOCAL(XMIT) USAGE(XMITQ)\nDEFINE CHANNEL(TO.%s) CHLTYPE(SDR) CONNAME('%s') "+
				"XMITQ(XMIT)\nSTART CHANNEL(TO.%[1]s)",
				to.Name, to.ConnName()))
	}
	outside.MQSC("DEFINE QREMOTE(Q) RNAME(Q) RQMNAME(ANY) XMITQ(XMIT)\nDEFINE QLOCAL(REPLIES)")
	gateway.MQSC(
		"ALTER QMGR REPOS(C)\nDEFINE QREMOTE(ANY)\nDEFINE QREMOTE(OUTSIDE) RQMNAME(OUTSIDE) XMITQ(XMIT) CLUSTER(C)")
	host.MQSC("ALTER QMGR DEADQ(SYSTEM.DEAD.LETTER.QUEUE)\nDEFINE QLOCAL(Q) CLUSTER(C)")
	gateway.join("C", gateway)
	host.join("C", gateway)
	gateway.knows("Q", 1)

	request := text("request")
	request.ReplyToQueue, request.Report = "REPLIES", client.ReportArrival
	outside.put("Q", "", request)
	outside.take("REPLIES", 1)

	request.ReplyToQueueManager = "NOWHERE"
	outside.put("Q", "", request)
	host.take("SYSTEM.DEAD.LETTER.QUEUE", 1)
}
