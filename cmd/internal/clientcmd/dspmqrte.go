package clientcmd

import (
	"context"
	"errors"
	"fmt"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/mqsc"
)

// The exit codes of dspmqrte.
const (
	routeBadArguments = 10
	routeFailed       = 20
)

var dspmqrte = cli.Command{
	Name:      "dspmqrte",
	Usage:     "[-c] [-u USER] [-m QMGR] -q QUEUE [-qm TARGETQMGR]",
	Summary:   "Show the route to a queue, hop by hop.",
	UsageCode: routeBadArguments,
	Help: `Each queue manager on the way says how it resolves the name, why it chooses or passes over each
instance in a cluster, and what state the next channel is in. No message is put. The exit code is 0
if the route is open, and 20 if it is not.`,
	Run: runDspmqrte,
}

func runDspmqrte(ctx context.Context, call *cli.Call) error {
	remote := call.Flags.Bool("c", false, "connect as a client, by MQSERVER or a channel table")
	user := call.Flags.String("u", "", userFlagHelp)
	from := call.Flags.String("m", "", "start from `QMGR`")
	queue := call.Flags.String("q", "", "the `QUEUE` that an application would open")
	owner := call.Flags.String("qm", "", "the `TARGETQMGR` that it would name with the queue")
	call.Flags.String("v", "", "`DETAIL` has no effect: all of it is shown")
	call.Flags.String("w", "", "`SECONDS` has no effect: no reply message is awaited")
	if _, err := call.Parse(0, 0); err != nil {
		return err
	}
	if *queue == "" {
		return call.Usagef("name a queue with -q")
	}
	who, err := readLogin(call, *user)
	if err != nil {
		return call.Usagef("%v", err)
	}
	conn, err := tool{name: "dspmqrte", remote: *remote, login: who}.connect(ctx, call, *from)
	if err != nil {
		return cli.Exit(routeFailed, err)
	}
	defer conn.Close()
	command := fmt.Sprintf("DISPLAY ROUTE(%s)", mqsc.Quote(*queue))
	if *owner != "" {
		command += fmt.Sprintf(" RQMNAME(%s)", mqsc.Quote(*owner))
	}
	result, err := conn.MQSC(ctx, command)
	for _, line := range result.Lines {
		say(call, "%s", line)
	}
	switch {
	case errors.Is(err, client.ErrCommandFailed):
		return cli.Exit(routeFailed, nil)
	case err != nil:
		return cli.Exit(routeFailed, err)
	}
	return nil
}
