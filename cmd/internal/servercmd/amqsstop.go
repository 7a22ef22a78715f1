package servercmd

import (
	"context"
	"errors"
	"strconv"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/mqsc"
)

var amqsstop = cli.Command{
	Name:      "amqsstop",
	Usage:     "[-m QMGR] -p PID",
	Summary:   "End the connections of a process on this host.",
	UsageCode: exitFailed,
	Help: `It is the usual STOPCMD of a SERVICE, with STOPARG('-m +QMNAME+ -p +MQ_SERVER_PID+'). Each
connection ends as by STOP CONN, so the program's next call fails and its unit of work is backed out.`,
	Run: runAmqsstop,
}

func runAmqsstop(ctx context.Context, call *cli.Call) error {
	pid := call.Flags.Uint("p", 0, "the process's `PID`")
	qm, err := parseWithQueueManager(call)
	if err != nil {
		return err
	}
	if *pid == 0 {
		return call.Usagef("give the process's id with -p")
	}
	connections, err := displayed(ctx, qm, "DISPLAY CONN(*) CHANNEL PID")
	if err != nil {
		return cli.Exit(exitFailed, err)
	}
	stopped := 0
	for _, c := range connections {
		if c["CHANNEL"] != "" || c["PID"] != strconv.FormatUint(uint64(*pid), 10) { // A client's is an id on another host.
			continue
		}
		_, err := runMQSC(ctx, qm, "STOP CONN("+mqsc.Quote(c["CONN"])+")")
		if refusal, ok := errors.AsType[commandError](err); ok && refusal.id() == idNoConnection {
			continue // It has ended meanwhile.
		}
		if err != nil {
			return cli.Exit(exitFailed, err)
		}
		stopped++
	}
	call.Printf("Connections of process %d that were stopped: %d.\n", *pid, stopped)
	return nil
}
