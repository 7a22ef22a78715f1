package servercmd

import (
	"bufio"
	"context"
	"io"
	"strings"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/control"
)

var haForce = cli.Command{
	Name:    "force",
	Usage:   "[--yes] QMGR",
	Summary: "Go on from this instance alone, when the other two are lost.",
	Help:    "It can lose confirmed messages. It says how, and asks for the queue manager's name before it acts.",
	Run:     runHAForce,
}

const forceWarning = `
What may be lost: whatever the other two confirmed without this instance. Such puts vanish, and
messages that were got in that time come back.

Fencing: the other two are shut out. When either next reaches this instance, it moves its log to a
superseded-* directory and copies this one's. Until then, the two together could still elect an active
instance of their own. Be sure that they are down, or cut off from applications.

Until a second instance has joined, messages are confirmed on this host's disk alone.
`

func runHAForce(ctx context.Context, call *cli.Call) error {
	yes := call.Flags.Bool("yes", false, "do not ask")
	operands, err := call.Parse(1, 1)
	if err != nil {
		return err
	}
	qm, err := findQueueManager(operands)
	if err != nil {
		return err
	}
	status, err := request(ctx, qm, control.Job{Task: control.Force, Check: true})
	if err != nil {
		return jobFailure(qm, "was not forced", err)
	}
	describeForce(call, qm.Name, status)
	if !*yes && !confirmed(call, qm.Name) {
		return exitf(exitRefused, "Queue manager '%s' was not forced: its name was not typed. A script needs --yes.", qm.Name)
	}
	if _, err := request(ctx, qm, control.Job{Task: control.Force}); err != nil {
		return jobFailure(qm, "was not forced", err)
	}
	call.Printf("Instance '%s' is active. Start or replace the other two now: they join by themselves.\n", status.Instance)
	return nil
}

func describeForce(call *cli.Call, name string, status control.Status) {
	call.Printf("This makes instance '%s' the only copy of queue manager '%s' that counts.\n", status.Instance, name)
	for _, m := range status.Members {
		switch {
		case m.Name == status.Instance:
		case m.Connected:
			call.Printf("  Instance '%s' answers, and holds nothing usable that this one lacks.\n", m.Name)
		case m.SeenTime.IsZero():
			call.Printf("  Instance '%s' has not been heard from since this one started, and may hold later work.\n", m.Name)
		case m.LSN == 0:
			call.Printf("  Instance '%s' was last heard from at %s, and may hold later work.\n",
				m.Name, formatMoment(m.SeenTime))
		default:
			call.Printf(
				"  Instance '%s' was last heard from at %s. It had then applied record %d, and this one has applied %d.\n",
				m.Name, formatMoment(m.SeenTime), m.LSN, status.LSN)
		}
	}
	call.Printf("%s\n", forceWarning)
}

func confirmed(call *cli.Call, name string) bool {
	call.Printf("Type the queue manager's name to go on: ")
	answer, _ := bufio.NewReader(io.LimitReader(call.Stdin, 1024)).ReadString('\n') // No answer is a no.
	return strings.TrimSpace(answer) == name
}
