package console

import (
	"strings"
	"testing"
)

func TestAHandleForAnotherQueueManagerIsNotOneOfTheLocalQueue(t *testing.T) {
	t.Parallel()
	g := startSingle(t, "DEFINE QLOCAL(ORDERS)\nDEFINE QLOCAL(QM2) USAGE(XMITQ)\n"+
		"DEFINE QREMOTE(THEIRS) RNAME(ORDERS) RQMNAME(QM2)\nDEFINE QREMOTE(OURS) RNAME(ORDERS) RQMNAME(QM1)\n")
	put(t, connect(t, g, "exporter"), "THEIRS")
	put(t, connect(t, g, "shop"), "OURS")
	for _, list := range []string{
		visitor{t, g.Active(), "admin"}.want("handles", object{"queue": "ORDERS"}, 200, ""),
		g.MQSC("DISPLAY QSTATUS(ORDERS) TYPE(HANDLE) ALL\n"),
	} {
		if strings.Contains(list, "exporter") || !strings.Contains(list, "shop") {
			t.Errorf("ORDERS is said to be open to: %s", list)
		}
	}
}

func TestAStoppedSystemChannelCanBeFoundAndStarted(t *testing.T) {
	t.Parallel()
	g := startSingle(t, "DEFINE CHANNEL(SYSTEM.TOOLS) CHLTYPE(SVRCONN)\n")
	admin := visitor{t, g.Active(), "admin"}
	admin.want("overview?search=SYSTEM", nil, 200, `"channels":\{"items":\[\]`)
	g.MQSC("STOP CHANNEL(SYSTEM.TOOLS)\n")
	admin.want("overview?search=SYSTEM", nil, 200, `"state":"STOPPED".*"controllable":\["SYSTEM.TOOLS"\]`)
}
