package servercmd

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/internal/mqsc"
)

// The exit codes of the commands for listeners, channels and directories.
const (
	exitWarning = 10
	exitFailed  = 20
)

// pollInterval is how often a command that stays in the foreground looks at what it has started.
const pollInterval = 250 * time.Millisecond

// runMQSC runs one command on this host's instance. It has a connection only meanwhile, so a program
// that waits between commands does not hold up a controlled end.
func runMQSC(ctx context.Context, qm layout.QueueManager, command string) (client.MQSCResult, error) {
	conn, err := client.Connect(ctx, qm.Name,
		client.Options{Local: true, DataPath: string(qm.Root), Reconnect: client.ReconnectOff})
	if err != nil {
		return client.MQSCResult{}, err
	}
	defer conn.Close()
	result, err := conn.MQSC(ctx, command)
	if errors.Is(err, client.ErrCommandFailed) {
		err = commandError(mqsc.Printable(strings.Join(result.Lines, " ")))
	}
	return result, err
}

// A commandError is what the queue manager said of a command that it did not carry out.
type commandError string

func (e commandError) Error() string { return string(e) }

func (e commandError) id() string {
	id, _, _ := strings.Cut(string(e), ":")
	return id
}

const idNoConnection = "AMQ8461E"

// noneFound are the messages by which a DISPLAY says that nothing matches.
var noneFound = []string{"AMQ8147E", "AMQ8227E", "AMQ8420I", idNoConnection}

// displayed returns the objects that a DISPLAY shows, each with the first value of each field.
func displayed(ctx context.Context, qm layout.QueueManager, command string) ([]map[string]string, error) {
	result, err := runMQSC(ctx, qm, command)
	if refusal, ok := errors.AsType[commandError](err); ok && slices.Contains(noneFound, refusal.id()) {
		return nil, nil
	}
	var objects []map[string]string
	for _, fields := range result.Objects {
		object := map[string]string{}
		for name, values := range fields {
			if len(values) > 0 {
				object[name] = values[0]
			}
		}
		objects = append(objects, object)
	}
	return objects, err
}

// parseWithQueueManager declares -m, reads a command that has no operands, and returns the queue manager.
func parseWithQueueManager(call *cli.Call) (layout.QueueManager, error) {
	name := call.Flags.String("m", "", "this `QMGR` and not the default one")
	if _, err := call.Parse(0, 0); err != nil {
		return layout.QueueManager{}, err
	}
	qm, err := findQueueManager(strings.Fields(*name))
	if err != nil {
		return qm, cli.Exit(exitFailed, err)
	}
	return qm, nil
}

// pause waits for pollInterval, and reports whether ctx still goes on.
func pause(ctx context.Context) bool {
	select {
	case <-time.After(pollInterval):
		return true
	case <-ctx.Done():
		return false
	}
}
