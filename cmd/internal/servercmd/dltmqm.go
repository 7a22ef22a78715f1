package servercmd

import (
	"context"
	"errors"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/lease"
)

var dltmqm = cli.Command{
	Name:      "dltmqm",
	Usage:     "[-z] QMGR",
	Summary:   "Delete this host's instance of a queue manager, with all its messages.",
	UsageCode: exitBadParameter,
	Help: "The instance must have ended. The other instances of a Native HA group keep their copies.\nThe shared " +
		"data of a multi-instance queue manager goes for both hosts: run rmvmqinf on the other.",
	Run: runDltmqm,
}

func runDltmqm(ctx context.Context, call *cli.Call) error {
	say := quietFlag(call)
	operands, err := call.Parse(1, 1)
	if err != nil {
		return err
	}
	qm, err := locate(operands[0])
	if err != nil {
		return err
	}
	if err := refuseStandby(ctx, qm); err != nil {
		return err
	}
	if err := installer.BecomeOwner(qm.Root); err != nil {
		return failure(err)
	}
	if err := installer.Delete(qm); errors.Is(err, lease.ErrActiveElsewhere) || errors.Is(err, lease.ErrNoStandby) {
		return exitf(exitLockedElsewhere,
			"AMQ8041E: Troika %w: end it there first, or run rmvmqinf to take it off this host.", err)
	} else if err != nil {
		return failure(err)
	}
	say("Troika queue manager '%s' deleted.\n", qm.Name)
	return nil
}
