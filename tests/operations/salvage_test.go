package operations

import (
	"errors"
	"maps"
	"path/filepath"
	"testing"

	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/tests/rig"
)

// A refuser is a state machine that fails at one record, so that no checkpoint takes its state for real.
type refuser struct{ record string }

func (r refuser) Apply(records []ha.Record, _ ha.Retention) error {
	for _, record := range records {
		if string(record.Data) == r.record {
			return errors.New("refused")
		}
	}
	return nil
}

func (refuser) State() []byte           { return nil }
func (refuser) Reset([]byte) error      { return nil }
func (refuser) Restore(ha.Record) error { return nil }

// appendRecord commits a record to the log of a single instance that is stopped.
func appendRecord(t *testing.T, host *rig.Instance, record ...byte) {
	t.Helper()
	settings, err := config.ReadQueueManager(host.Paths.Ini())
	must(t, err)
	node, err := ha.Open(ha.Config{
		QueueManager: "QM1", Dir: host.Paths.LogDir, ExtentPages: settings.Log.FilePages,
		PrimaryExtents: settings.Log.PrimaryFiles, SecondaryExtents: settings.Log.SecondaryFiles,
	}, refuser{string(record)})
	must(t, err)
	writer, err := node.Await(patient(t))
	must(t, err)
	_, err = writer.Append(record)
	must(t, err)
	writer.Flush()
	<-node.Done()
	_ = node.Close() // It reports the refusal.
}

func TestSalvageGetsTheDataOutOfALogThatCannotBeApplied(t *testing.T) {
	g := start(t, rig.Options{Single: true})
	host, file := g.Instances[0], filepath.Join(t.TempDir(), "salvaged")
	sent := payments(4, 700_000) // in chunks
	put(t, remote(g), sent[:2]...)
	run(t, host, "rcdmqimg -m QM1 -t all *", 0)
	put(t, remote(g), sent[2:]...)
	run(t, host, "salvage QM1 "+file, 5, "running")
	host.Stop()
	const clearQueue, noFlags, unknownQueue = 4, 0, 77
	appendRecord(t, host, clearQueue, noFlags, unknownQueue)

	run(t, host, "strmqm QM1", 71, "cannot be applied", "troika salvage QM1 FILE")
	run(t, host, "verify QM1", 71, "cannot be applied", "troika salvage QM1 FILE")
	before := filesOf(t, host)
	run(t, host, "salvage QM1 "+file, 0, "it clears queue 77, which does not exist", "is salvaged up to record")
	if !maps.Equal(before, filesOf(t, host)) {
		t.Fatal("salvage has changed the log")
	}
	run(t, host, "salvage QM1 "+file, 8, "--overwrite")

	restoreOnto(t, host, file)
	host.Start()
	g.Active()
	run(t, host, "release QM1", 0)
	holds(t, remote(g), sent...)
}
