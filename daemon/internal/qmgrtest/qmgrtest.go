// Package qmgrtest gives a test a queue manager in its own process. It cannot be in tests/rig, which may not import the
// daemon's internal packages.
package qmgrtest

import (
	"testing"

	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/ha"
)

// Start returns an active queue manager on a real log, and the function that ends it.
func Start(t testing.TB, name string) (_ *qmgr.QueueManager, stop func()) {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	root, state := t.TempDir(), store.New()
	config := ha.Config{QueueManager: name, Dir: root + "/log", ExtentPages: 64, PrimaryExtents: 3, SecondaryExtents: 9}
	check(ha.Create(config))
	node, err := ha.Open(config, state)
	check(err)
	stop = func() { _ = node.Close() }
	t.Cleanup(stop)
	writer, err := node.Await(t.Context())
	check(err)
	qm, err := qmgr.New(t.Context(), state, writer, qmgr.Options{Name: name, ID: name + "_ID", DataRoot: root})
	check(err)
	return qm, stop
}
