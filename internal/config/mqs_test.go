package config

import (
	"os"
	"slices"
	"testing"

	"github.com/troika-mq/troika/internal/layout"
)

func TestHostEditsKeepOtherLines(t *testing.T) {
	root := layout.Root(t.TempDir())
	const foreign = "# ours\nLogDefaults:\n LogFilePages=99\nQueueManager:\n Name=OLD\n"
	if err := os.WriteFile(root.MQSIni(), []byte(foreign), 0o644); err != nil {
		t.Fatal(err)
	}
	host, err := ReadHost(root)
	if err != nil {
		t.Fatal(err)
	}
	qm, _ := root.QueueManager("old")
	for _, err := range []error{host.Add(qm), host.SetDefault("OLD"), host.SetDefault("old")} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if !slices.Equal(host.QueueManagers(), []string{"OLD", "old"}) || host.Default() != "old" {
		t.Errorf("after adding:\n%s", host.Bytes())
	}
	if err := host.Remove("old"); err != nil || string(host.Bytes()) != foreign {
		t.Errorf("after removing (%v):\n%s", err, host.Bytes())
	}
}
