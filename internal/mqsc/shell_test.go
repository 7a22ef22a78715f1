package mqsc

import (
	"fmt"
	"strings"
	"testing"
)

func TestTextThatWasWrittenForAShellIsPointedOut(t *testing.T) {
	for attrs, want := range map[string]string{
		"PROCESS(P) ENVRDATA('> job.log 2>&1 &')":      "ENVRDATA holds >,",
		"PROCESS(P) APPLICID('LANG=C /opt/job')":       "APPLICID holds LANG=,",
		"PROCESS(P) APPLICID('cd /opt && job')":        "APPLICID holds &&,",
		"PROCESS(P) APPLICID('/bin/sh -c')":            "is refused: the shell would run the trigger message",
		"PROCESS(P) APPLICID('/opt/job “a b”')":        "is refused: “ is a typographic quote",
		"SERVICE(S) STARTARG('-q Q &')":                "STARTARG holds &,",
		"SERVICE(S) STDOUT('$HOME/out')":               "STDOUT holds $,",
		"SERVICE(S) STOPARG('-m \"QM')":                "is refused: it has a quote that is not closed",
		"CHANNEL(C) CHLTYPE(SVRCONN) SSLPEER('O=“A”')": "is refused: “ is a typographic quote",
	} {
		if got := fmt.Sprint(Verify("DEFINE " + attrs).Messages); !strings.Contains(got, want) {
			t.Errorf("%s: %s, want %q", attrs, got, want)
		}
	}
	for _, attrs := range []string{
		"PROCESS(P) APPLICID('/opt/job &') ENVRDATA('LANG=C &') USERDATA('a > b')",
		"PROCESS(P) " + strings.Split(processRemedy, ", where")[0],
		"SERVICE(S) " + serviceRemedy,
	} {
		if result := Verify("DEFINE " + attrs); result.Outcome != Succeeded || len(result.Messages) > 0 {
			t.Errorf("%s: %v", attrs, result.Messages)
		}
	}
}
