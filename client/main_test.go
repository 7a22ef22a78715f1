package client_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tools/localgroup"
)

// TestMain gives the examples a real queue manager, and names it in MQSERVER.
func TestMain(m *testing.M) {
	if flag.Parse(); flag.Lookup("test.fuzz").Value.String() != "" {
		os.Exit(m.Run())
	}
	os.Exit(rig.Main(withQueueManager{m}))
}

type withQueueManager struct{ *testing.M }

func (m withQueueManager) Run() int {
	code, err := runWithQueueManager(m.M)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	return code
}

func runWithQueueManager(m *testing.M) (int, error) {
	dir, err := os.MkdirTemp("", "troika-client")
	if err != nil {
		return 1, err
	}
	defer os.RemoveAll(dir)
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	binary, err := rig.BinaryForMain()
	if err != nil {
		return 1, err
	}
	group, err := localgroup.Start(ctx,
		localgroup.Options{Binary: binary, Dir: dir, Single: true, CreateFlags: []string{"-lf", "64"}})
	if err != nil {
		return 1, err
	}
	defer group.Close()
	if _, err := group.MQSC(ctx, "DEFINE QLOCAL(ORDERS)"); err != nil {
		return 1, err
	}
	if err := os.Setenv("MQSERVER", group.MQServer()); err != nil {
		return 1, err
	}
	return m.Run(), nil
}
