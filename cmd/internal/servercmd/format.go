package servercmd

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/daemon"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/layout"
)

var formatCommand = cli.Command{
	Name:      "format",
	Verb:      true,
	Usage:     "[--raise] [--json] [QMGR] | --reads",
	Summary:   "Show the format level of a queue manager's log, or raise it after an upgrade.",
	UsageCode: exitBadParameter,
	Help: `Until the level is raised, adjacent releases can share a group and an upgrade can be rolled back.
A raise cannot be undone. It exits 77 and changes nothing unless every instance reads the new level.`,
	Run: runFormat,
}

func runFormat(ctx context.Context, call *cli.Call) error {
	raise := call.Flags.Bool("raise", false, "raise it to the highest that the instances read")
	asJSON := call.Flags.Bool("json", false, "print JSON")
	reads := call.Flags.Bool("reads", false, "print only the highest level that this program reads")
	operands, err := call.Parse(0, 1)
	if err != nil {
		return err
	}
	if err := atMostOne(call, "reads", "raise"); err != nil {
		return err
	}
	if *reads {
		call.Printf("%d\n", daemon.FormatLevel)
		return nil
	}
	qm, err := findQueueManager(operands)
	if err != nil {
		return err
	}
	var before, now control.Formats
	if err := requestJSON(ctx, qm, control.ShowFormat, &before); err != nil {
		return jobFailure(qm, "has not given its format level", err)
	}
	if !*raise {
		now = before
	} else if err := requestJSON(ctx, qm, control.RaiseFormat, &now); err != nil {
		return jobFailure(qm, "has not had its format level raised", err)
	}
	switch {
	case *asJSON:
		return json.NewEncoder(call.Stdout).Encode(now)
	case now.Level > before.Level:
		call.Printf("The format level of queue manager '%s' has been raised from %d to %d.\n",
			qm.Name, before.Level, now.Level)
	default:
		call.Printf("Queue manager '%s' is at format level %d.\n", qm.Name, now.Level)
	}
	for _, format := range now.Instances {
		who := "It"
		if format.Instance != "" {
			who = "Instance '" + format.Instance + "'"
		}
		if format.Fault != "" {
			call.Printf("%s cannot be asked: %s.\n", who, format.Fault)
		} else {
			call.Printf("%s runs release %s, which reads up to level %d.\n", who, format.Version, format.Highest)
		}
	}
	return nil
}

// requestJSON has the running instance do a task, and decodes its output.
func requestJSON(ctx context.Context, qm layout.QueueManager, task control.Task, result any) error {
	var out bytes.Buffer
	if _, err := control.Request(ctx, qm, control.Job{Task: task}, &out); err != nil {
		return err
	}
	return json.Unmarshal(out.Bytes(), result)
}
