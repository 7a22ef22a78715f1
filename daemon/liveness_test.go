package daemon

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/internal/control"
)

func TestAPulseThatStopsOrFindsAFaultIsNotAlive(t *testing.T) {
	var p liveness
	if p.note(nil); p.alive() != nil {
		t.Error("a fresh pulse is not alive")
	}
	if p.taken = p.taken.Add(-2 * stuckAfter); p.alive() == nil {
		t.Error("a pulse that has stopped is alive")
	}
	if p.note(errors.New("the disk")); p.alive() == nil {
		t.Error("a pulse with a finding is alive")
	}
}

func TestOnlyProgressFeedsTheWatchdog(t *testing.T) {
	address := fmt.Sprintf("@troika-watchdog-%d", os.Getpid())
	socket, err := net.ListenPacket("unixgram", address)
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	_ = socket.SetDeadline(time.Now().Add(time.Minute))
	t.Setenv("NOTIFY_SOCKET", address)
	for _, stuck := range []error{nil, errors.New("the disk\nWATCHDOG=1")} {
		new(notifier).report(control.Status{State: control.Replica}, stuck)
		notice := make([]byte, 4096)
		n, _, err := socket.ReadFrom(notice)
		if fed := strings.Contains("\n"+string(notice[:n]), "\nWATCHDOG=1"); err != nil || fed != (stuck == nil) {
			t.Errorf("stuck on %v, systemd hears %q, %v", stuck, notice[:n], err)
		}
	}
}
