package servercmd

import (
	"context"
	"errors"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/daemon"
	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/control"
)

var verify = cli.Command{
	Name:      "verify",
	Verb:      true,
	Usage:     "[QMGR]",
	Summary:   "Read back and check all that this host's instance has stored.",
	UsageCode: exitBadParameter,
	Help: `It exits 0 if the log is sound, and 23 if it is damaged. The log of a stopped instance is not changed.
A running instance acts on damage: one of a group repairs itself, and a single one ends.`,
	Run: runVerify,
}

func runVerify(ctx context.Context, call *cli.Call) error {
	qm, err := parseQueueManager(call)
	if err != nil {
		return err
	}
	var remark string
	if _, err = request(ctx, qm, control.Job{Task: control.Verify}); errors.Is(err, control.ErrNotRunning) {
		if err = installer.BecomeOwner(qm.Root); err == nil {
			remark, err = daemon.Verify(ctx, qm)
		}
	}
	if err != nil {
		return jobFailure(qm, "was not verified", err)
	}
	call.Printf("The log of queue manager '%s' is sound.\n", qm.Name)
	if remark != "" {
		call.Printf("The next start leaves out one write: %s.\n", remark)
	}
	return nil
}
