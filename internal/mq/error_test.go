package mq

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestAReasonSurvivesWrapping(t *testing.T) {
	err := fmt.Errorf("put: %w", Errorf(QFull, "queue %q is full", "Q"))
	if want := `put: MQRC_Q_FULL (2053): queue "Q" is full`; err.Error() != want {
		t.Errorf("got %s, want %s", err, want)
	}
	if !errors.Is(err, QFull) || errors.Is(err, QNotEmpty) {
		t.Error("errors.Is does not follow the reason")
	}
	for want, err := range map[Reason]error{QFull: err, None: nil, UnexpectedError: io.EOF, 9999: Reason(9999)} {
		if got := ReasonOf(err); got != want {
			t.Errorf("ReasonOf(%v) = %v, want %v", err, got, want)
		}
	}
}
