package clientcmd

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/mqsc"
)

// A tool is a command that reaches its queue manager on this host or, if remote, as a client.
type tool struct {
	name   string
	remote bool
	// resident has it wait for an active instance for as long as that takes. Other tools end when the
	// connection is lost, since a browse would start again from the head of the queue.
	resident bool
	login    login
}

func (t tool) connect(ctx context.Context, call *cli.Call, queueManager string) (*client.Conn, error) {
	options := client.Options{Local: !t.remote, AppName: t.name, Reconnect: client.ReconnectOff}
	if t.resident {
		options.Reconnect, options.ReconnectTimeout = client.ReconnectSame, math.MaxInt64
		options.OnEvent = func(e client.Event) {
			if e.Kind == client.Reconnecting && e.Attempt == 1 {
				say(call, "The connection is lost; waiting for an active instance.")
			} else if e.Kind == client.Reconnected {
				say(call, "Connected again, to %s.", e.Address)
			}
		}
	}
	return client.Connect(ctx, queueManager, t.login.into(options))
}

// say prints a line in which nothing that came from a message can act on a terminal.
func say(call *cli.Call, format string, args ...any) {
	call.Printf("%s\n", mqsc.Printable(fmt.Sprintf(format, args...)))
}

// endedByQueueManager reports whether a resident tool's error is the queue manager's orderly end.
func endedByQueueManager(err error) bool {
	return errors.Is(err, client.ErrQuiescing) || errors.Is(err, client.ErrStopping)
}
