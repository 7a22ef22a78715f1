package admin

import (
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqsc"
)

func TestTheTableHasExactlyTheSupportedCommands(t *testing.T) {
	table, supported := newRig(t).commands(), 0
	_, verbs := mqsc.Complete("", nil)
	for _, verb := range verbs {
		_, objects := mqsc.Complete(verb+" ", nil)
		for _, object := range objects {
			c := &mqsc.Command{Verb: verb, Object: strings.TrimSuffix(object, "(")}
			if _, listed := table[c.Title()]; listed != c.Supported() {
				t.Errorf("%s: in the table %v, supported %v", c.Title(), listed, c.Supported())
			} else if listed {
				supported++
			}
		}
	}
	if supported != len(table) {
		t.Errorf("the table has %d commands, and the grammar %d", len(table), supported)
	}
}

func TestResultsCarryReasonsAndTypes(t *testing.T) {
	r := newRig(t)
	r.succeeds("DEFINE NAMELIST(N) NAMES(A) DESCR('12')")
	for command, want := range map[string]mq.Reason{
		"PING QMGR": mq.None, "NONSENSE": mqsc.CommandFailed, "SET LOG": mqsc.CommandFailed, "DEFINE NAMELIST(N)": 4001,
		"DISPLAY QLOCAL(Q)": mq.UnknownObjectName, "START CHANNEL(C)": 4032, "DISPLAY CHSTATUS(*)": 3065,
	} {
		if got := r.Execute(t.Context(), command).Reason; got != want {
			t.Errorf("%s has reason %d, not %d", command, got, want)
		}
	}
	for _, f := range r.Execute(t.Context(), "DISPLAY NAMELIST(N)").Messages[0].Fields {
		if f.Number != (f.Name == "NAMCOUNT") || f.List != (f.Name == "NAMES") {
			t.Errorf("%+v has the wrong type", f)
		}
	}
}
