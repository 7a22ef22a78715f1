package admin

import (
	"context"

	"github.com/troika-mq/troika/internal/mqsc"
)

// A CommandServer serves the command queue. Start and Stop report whether they have changed anything, and do not wait
// for the command that is running, which may be the one that calls them.
type CommandServer interface {
	Start() bool
	Stop() bool
	// Status is RUNNING, STOPPED, or STARTING while the queue cannot be read.
	Status() string
}

// serverCommands starts, stops and shows the command server, which may be nil.
type serverCommands struct{ server CommandServer }

func (h serverCommands) status() mqsc.Field {
	if h.server == nil {
		return field("CMDSERV", "STOPPED")
	}
	return field("CMDSERV", h.server.Status())
}

func (h serverCommands) display(_ context.Context, c *mqsc.Command) *mqsc.Result {
	r := newReport(c, "TRK8026I", "Display command server details.", true)
	r.show(row{fields: []mqsc.Field{h.status()}})
	return r.result(nil)
}

func (h serverCommands) control(_ context.Context, c *mqsc.Command) *mqsc.Result {
	switch starting := c.Verb == "START"; {
	case h.server == nil:
		return unsupported(c.Title())
	case starting && h.server.Start():
		return mqsc.Success("AMQ8027I", "Troika command server started.")
	case starting:
		return mqsc.Failure("AMQ8198E", "The command server is already running.")
	case h.server.Stop():
		return mqsc.Success("AMQ8028I", "Troika command server ended.")
	}
	return mqsc.Failure("AMQ8197E", "The command server is not running.")
}
