//go:build samples

package cluster

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The corpus has the scripts of a full repository, of a gateway and of a queue manager outside. The
// second full repository mirrors the first.
func TestTheGatewayScriptsCarryMessages(t *testing.T) {
	interfaces, _ := net.Interfaces()
	for _, link := range interfaces {
		if link.Flags&net.FlagUp != 0 && link.Flags&net.FlagLoopback == 0 {
			t.Fatalf("the samples name hosts, and %s could reach them: run \"make samples\"", link.Name)
		}
	}
	a, b, gateway, outside := start(t, "QMCA"), start(t, "QMCB"), start(t, "QMCC"), start(t, "QMCD")
	hosts := strings.NewReplacer("127.0.0.1(1431)", a.ConnName(), "127.0.0.1(1432)", b.ConnName(),
		"127.0.0.1(1433)", gateway.ConnName(), "127.0.0.1(1434)", outside.ConnName())
	script := func(m *member) string {
		files, _ := filepath.Glob(
			os.Getenv("TROIKA_SAMPLES") + "/corpus/mqsc/*mq-cluster-gw-qmgr-config*-" + m.Name + ".mqsc")
		if len(files) != 1 {
			t.Fatalf("TROIKA_SAMPLES has no gateway script for %s", m.Name)
		}
		text, err := os.ReadFile(files[0])
		m.check(err)
		return string(text)
	}
	b.Group.MQSC(
		hosts.Replace(strings.NewReplacer("QMCA", "QMCB", "QMCB", "QMCA", "1431", "1432", "1432", "1431").Replace(script(a))))
	for _, m := range []*member{a, gateway, outside} {
		if output := m.Group.MQSC(hosts.Replace(script(m))); strings.Contains(output, "without effect") {
			t.Error(output)
		}
	}
	// The scripts leave this to their user: QMCC's transmission queue has no trigger.
	gateway.MQSC("START CHANNEL(QMCC.QMCD)")
	gateway.knows("LQ1", 2)
	gateway.warm(a, b)

	request := text("request")
	request.ReplyToQueue = "REPQ1"
	for range 10 {
		outside.put("RQ1", "", request)
	}
	for i, m := range []*member{a, b} {
		m.knows("QR_REPQ1", 1)
		for _, got := range m.take("LQ1", 5) {
			if i == 0 {
				m.put(got.ReplyToQueue, got.ReplyToQueueManager, text("by the queue manager alias"))
			} else {
				m.put("QR_REPQ1", "", text("by the remote queue"))
			}
		}
	}
	if got := bodies(outside.take("REPQ1", 10)); strings.Count(got, "alias") != 5 {
		t.Fatal(got)
	}
}
