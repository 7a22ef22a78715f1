//go:build lab

package lab

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/troika-mq/troika/client"
)

// TestUniformCluster makes one of a Native HA group and a single instance.
func TestUniformCluster(t *testing.T) {
	if os.Getenv("LAB_ALL") == "" {
		t.Skip("it runs with LAB_ALL=1")
	}
	l := newLab(t, [4]string{"alpha", "beta", "gamma", "solo"})
	l.members = map[string]any{"qm1": member("QM1", "native_ha", l.group...), "qm2": member("QM2", "single", l.spare)}
	l.group = append(l.group, l.spare)
	delete(l.variables, "troika_floating_ip")
	delete(l.variables, "troika_mqsc_files")
	l.variables["troika_cluster"] = "UNICLUS"
	l.variables["troika_mqsc"] = "DEFINE QLOCAL(APP.ORDERS) CLUSTER(UNICLUS) DEFBIND(NOTFIXED) DEFPSIST(YES) REPLACE"
	l.play(true, "uniform_cluster")
	l.play(false, "uniform_cluster")

	shows := func(command string, parts ...string) {
		t.Helper()
		eventually(t, command+" shows "+strings.Join(parts, " "), func() bool {
			output, _ := try(command, l.spare.ssh("runmqsc QM2")...) // It fails until there is something to show.
			return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(output, part) })
		})
	}
	for range 4 {
		conn, err := client.Connect(t.Context(), "*UNICLUS", client.Options{
			CCDTURL: labDir + "/troika/UNICLUS/ccdt.json", AppName: "orders", WaitForActive: true,
			KeyRepository: client.KeyRepository{Path: labDir + "/troika/UNICLUS/app"},
		})
		l.must(err)
		defer conn.Close()
	}
	shows("DISPLAY APSTATUS('orders')", "BALANCED(YES)", " COUNT(4)")
	shows("DISPLAY APSTATUS('orders') TYPE(QMGR)", " COUNT(2)")
	l.spare.run("echo 'SUSPEND QMGR CLUSTER(UNICLUS)' | runmqsc QM2")
	shows("DISPLAY APSTATUS('orders') TYPE(QMGR)", " COUNT(4)", " COUNT(0)")
}

func member(queueManager, mode string, hosts ...*host) map[string]any {
	names := map[string]any{}
	for _, h := range hosts {
		names[h.name] = nil
	}
	variables := map[string]string{"troika_group": strings.ToLower(queueManager), "troika_queue_manager": queueManager,
		"troika_mode": mode}
	return map[string]any{"hosts": names, "vars": variables}
}
