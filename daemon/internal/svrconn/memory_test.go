package svrconn

import (
	"net"
	"testing"

	"github.com/troika-mq/troika/internal/wire"
	"github.com/troika-mq/troika/tests/rig/wait"
)

func TestOnlyAnswersThatAClientLeavesUnreadCountAsItsStall(t *testing.T) {
	ours, theirs := net.Pipe() // it buffers nothing
	defer theirs.Close()
	k := &socket{out: wire.NewWriter(ours)}
	defer k.out.Close()
	k.status(wire.StatusEnding)
	if _, awaitsClient := k.sending(); awaitsClient {
		t.Error("the client is blamed for what has not been sent")
	}
	k.out.FlushAsync()
	wait.Within(t, patience, "both directions await the client", func() bool {
		_, in := k.receiving()
		_, out := k.sending()
		return in && out
	})
}
