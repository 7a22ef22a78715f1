package servercmd

import (
	"context"
	"errors"
	"strings"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/cmd/internal/cli"
)

var strmqcsv = cli.Command{
	Name:      "strmqcsv",
	Usage:     "[-a] [QMGR]",
	Summary:   "Start the command server, which carries out PCF commands.",
	UsageCode: exitFailed,
	Help:      "Unless SCMDSERV is MANUAL, it starts by itself. The exit code is 10 if it runs already.",
	Run: func(ctx context.Context, call *cli.Call) error {
		call.Flags.Bool("a", false, "no effect: every command needs its sender's authority")
		return controlCommandServer(ctx, call, "START CMDSERV", "started")
	},
}

var endmqcsv = cli.Command{
	Name:      "endmqcsv",
	Usage:     "[-c | -i] [QMGR]",
	Summary:   "Stop the command server.",
	UsageCode: exitFailed,
	Help:      "A command that has begun is finished. The exit code is 10 if the server was not running.",
	Run: func(ctx context.Context, call *cli.Call) error {
		call.Flags.Bool("c", false, "a controlled end, as it always is")
		call.Flags.Bool("i", false, "the same as -c")
		return controlCommandServer(ctx, call, "STOP CMDSERV", "ended")
	},
}

var dspmqcsv = cli.Command{
	Name:      "dspmqcsv",
	Usage:     "[QMGR]",
	Summary:   "Show the status of the command server.",
	UsageCode: exitFailed,
	Run: func(ctx context.Context, call *cli.Call) error {
		result, err := askCommandServer(ctx, call, "DISPLAY CMDSERV")
		for _, fields := range result.Objects {
			status := fields["CMDSERV"][0]
			call.Printf("Troika Command Server Status . . : %s\n", status[:1]+strings.ToLower(status[1:]))
		}
		return err
	},
}

func controlCommandServer(ctx context.Context, call *cli.Call, command, done string) error {
	_, err := askCommandServer(ctx, call, command)
	if err == nil {
		call.Printf("Troika command server %s.\n", done)
	}
	return err
}

// askCommandServer runs a command on the queue manager that the operand names.
func askCommandServer(ctx context.Context, call *cli.Call, command string) (result client.MQSCResult, _ error) {
	operands, err := call.Parse(0, 1)
	if err != nil {
		return result, err
	}
	qm, err := findQueueManager(operands)
	if err == nil {
		result, err = runMQSC(ctx, qm, command)
	}
	if refusal, ok := errors.AsType[commandError](err); ok && (refusal.id() == "AMQ8197E" || refusal.id() == "AMQ8198E") {
		return result, cli.Exit(exitWarning, err)
	} else if err != nil {
		return result, cli.Exit(exitFailed, err)
	}
	return result, nil
}
