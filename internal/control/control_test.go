package control

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/internal/layout"
)

// replica refuses to switch over and agrees to all else.
type replica struct{ stops chan Stop }

func (replica) Status() Status { return Status{State: Replica, Instance: "a", Quorum: 2} }

func (r replica) Stop(_ context.Context, _ *net.UnixConn, stop Stop) *Refusal {
	if stop.SwitchOver {
		return &Refusal{Kind: BreaksQuorum, Message: "no"}
	}
	r.stops <- stop
	return nil
}

// Do gives a backup of two and a half pieces, and refuses all else.
func (replica) Do(_ context.Context, _ *net.UnixConn, job Job, out io.Writer) *Refusal {
	if job.Task != Backup {
		return &Refusal{Kind: NotNow, Message: "no"}
	}
	_, _ = out.Write(make([]byte, maxPiece*5/2))
	return nil
}

func listen(t *testing.T) (layout.QueueManager, *net.UnixListener) {
	t.Helper()
	qm, _ := layout.Root(t.TempDir()).QueueManager("QM1")
	if err := os.MkdirAll(qm.RunDir, 0o755); err != nil {
		t.Fatal(err)
	}
	listener, err := layout.Listen(qm.ControlSocket())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return qm, listener
}

func TestRequests(t *testing.T) {
	qm, listener := listen(t)
	instance := replica{make(chan Stop, 1)}
	go Serve(listener, instance)

	for request, want := range map[string]string{
		"\x00\xff":                                         "not one JSON object",
		`{"version":2,"verb":"stop"}`:                      "protocol 1, not 2",
		`{"version":1,"verb":"wipe"}`:                      "has no request",
		`{"version":1,"verb":"stop","stop":{"urgency":3}}`: "out of range",
		`{"version":1,"verb":"status","newer":true}`:       `"state":"Replica"`,
	} {
		conn, err := layout.Dial(t.Context(), qm.ControlSocket())
		if err != nil {
			t.Fatal(err)
		}
		if _, err := io.WriteString(conn, request); err != nil {
			t.Fatal(err)
		}
		if answer, _ := io.ReadAll(conn); !strings.Contains(string(answer), want) {
			t.Errorf("%q was answered with %s", request, answer)
		}
		conn.Close()
	}
	var refusal *Refusal
	if _, err := RequestStop(t.Context(), qm, Stop{SwitchOver: true}); !errors.As(err, &refusal) ||
		refusal.Kind != BreaksQuorum {
		t.Errorf("got %v, want a refusal", err)
	}
	stop := Stop{Urgency: Immediate, Reconnect: true, Target: time.Second}
	if status, err := RequestStop(t.Context(), qm, stop); err != nil || status.Quorum != 2 || <-instance.stops != stop {
		t.Errorf("got %+v, %v", status, err)
	}
}

func TestInspectWithoutAnAnswer(t *testing.T) {
	qm, listener := listen(t)
	if err := WriteState(qm, Status{State: Running, Instance: "a", PID: 7}); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if got := Inspect(ctx, qm); got.State != NotAvailable || got.PID != 7 {
		t.Errorf("a frozen instance is %+v", got)
	}
	listener.Close()
	if got := Inspect(t.Context(), qm); got.State != EndedUnexpectedly || got.Instance != "a" {
		t.Errorf("a crashed instance is %+v", got)
	}
	if _, err := RequestStop(t.Context(), qm, Stop{}); !errors.Is(err, ErrNotRunning) {
		t.Errorf("stopping it gave %v", err)
	}
}

func FuzzRequest(f *testing.F) {
	f.Add(`{"version":1,"verb":"stop","stop":{"urgency":2}}`)
	f.Fuzz(func(t *testing.T, text string) {
		req, refusal := readRequest(strings.NewReader(text))
		if refusal == nil && (req.Stop.Urgency < Controlled || req.Stop.Urgency > Preemptive) {
			t.Fatalf("accepted %+v", req)
		}
	})
}
