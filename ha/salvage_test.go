package ha

import (
	"bytes"
	"path/filepath"
	"slices"
	"testing"
)

// A hoarder keeps every record, and as a Salvager exchanges the first for another.
type hoarder struct {
	nullMachine
	records []string
	applied chan struct{}
}

func (h *hoarder) Apply(records []Record, retention Retention) error {
	for _, r := range records {
		retention.Keep(r.LSN)
		h.applied <- struct{}{}
	}
	return nil
}

func (h *hoarder) Restore(r Record) error {
	h.records = append(h.records, string(r.Data))
	return nil
}

func (*hoarder) Amendments() ([]LSN, [][]byte) { return []LSN{1}, [][]byte{[]byte("added")} }

func TestASalvagedLogIsRestoredWithItsAmendments(t *testing.T) {
	ok := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	config := Config{QueueManager: "QM1", Dir: filepath.Join(t.TempDir(), "log"), ExtentPages: 64, PrimaryExtents: 3,
		SecondaryExtents: 2}
	ok(Create(config))
	machine := &hoarder{applied: make(chan struct{}, 2)}
	node, err := Open(config, machine)
	ok(err)
	writer, err := node.Await(t.Context())
	ok(err)
	for _, data := range []string{"dropped", "kept"} {
		_, err := writer.Append([]byte(data))
		ok(err)
		writer.Flush()
		<-machine.applied
	}
	ok(node.Close())

	var backup bytes.Buffer
	_, err = Salvage(t.Context(), config, machine, &backup)
	ok(err)
	info, err := ReadBackupInfo(&backup)
	ok(err)
	if info.Bytes != int64(backup.Len()) {
		t.Fatalf("the backup says that it has %d bytes, and has %d", info.Bytes, backup.Len())
	}
	config.Dir = filepath.Join(t.TempDir(), "restored")
	restored := new(hoarder)
	ok(Restore(t.Context(), config, restored, &backup))
	if want := []string{"kept", "added"}; !slices.Equal(restored.records, want) {
		t.Fatalf("restored %q, want %q", restored.records, want)
	}
}
