package errlog

import (
	"bytes"
	"errors"
	"path/filepath"
	"testing"

	"github.com/coreos/go-systemd/v22/journal"
)

func TestTheJournalGetsFieldsAndTheConsoleWhatItRefuses(t *testing.T) {
	var console bytes.Buffer
	log, err := Open(filepath.Join(t.TempDir(), "AMQERR01.LOG"), "QM1", 1<<20, &console)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	var refusal error
	log.journal = func(_ string, priority journal.Priority, fields map[string]string) error {
		if priority != journal.PriWarning || fields["TROIKA_MESSAGE"] != "AMQ3221E" || fields["TROIKA_QMGR"] != "QM1" ||
			fields["TROIKA_PEER_NAME"] != "beta" {
			t.Errorf("priority %d, fields %q", priority, fields)
		}
		return refusal
	}
	for _, refusal = range []error{nil, errors.New("full")} {
		if log.Logger().Warn("AMQ3221E: Turned away.", "peer name", "beta"); (console.Len() > 0) != (refusal != nil) {
			t.Errorf("the journal answers %v, and the console has %q", refusal, &console)
		}
	}
}
