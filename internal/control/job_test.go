package control

import (
	"bufio"
	"bytes"
	"errors"
	"testing"
	"time"
)

func TestJobs(t *testing.T) {
	qm, listener := listen(t)
	go Serve(listener, replica{})
	var out bytes.Buffer
	if status, err := Request(t.Context(), qm, Job{Task: Backup}, &out); err != nil || status.Quorum != 2 ||
		out.Len() != maxPiece*5/2 {
		t.Errorf("got %d bytes, %+v, %v", out.Len(), status, err)
	}
	var refusal *Refusal
	if _, err := Request(t.Context(), qm, Job{Task: Force}, &out); !errors.As(err, &refusal) || refusal.Kind != NotNow {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestAge(t *testing.T) {
	for age, want := range map[time.Duration]string{
		-time.Hour: "0 seconds", time.Second: "1 second", 90 * time.Minute: "90 minutes", 47 * time.Hour: "47 hours",
		100 * time.Hour: "4 days",
	} {
		if got := (Restoration{Time: time.Time{}.Add(age)}).Age(); got != want {
			t.Errorf("%v is %q, want %q", age, got, want)
		}
	}
}

func FuzzPieces(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x02ab\x00\x00\x00\x00{}"))
	f.Add([]byte("\x00\x00\x00\x02ab"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		var out bytes.Buffer
		err := copyPieces(&out, bufio.NewReader(bytes.NewReader(stream)))
		if ended := bytes.Contains(stream, make([]byte, 4)) || bytes.ContainsRune(stream, '{'); out.Len() > len(stream) ||
			err == nil && !ended {
			t.Fatalf("%d bytes came of %q: %v", out.Len(), stream, err)
		}
	})
}
