package servercmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/disk"
	"github.com/troika-mq/troika/internal/layout"
)

// The exit codes that the operator's commands have beside MQ's.
const (
	// exitRefused means that the state of the instance or its group rules the job out, and that
	// nothing has changed.
	exitRefused = exitNoSwitchOver
	exitNoMatch = 128
)

var refusalCodes = map[control.RefusalKind]int{
	control.BadRequest:   exitBadParameter,
	control.NotPermitted: exitNotPermitted,
	control.NoSwitchOver: exitRefused,
	control.BreaksQuorum: exitRefused,
	control.NotNow:       exitRefused,
	control.NoMatch:      exitNoMatch,
}

// parseQueueManager reads the arguments of a command whose one operand is a queue manager, by
// default the host's default one.
func parseQueueManager(call *cli.Call) (layout.QueueManager, error) {
	operands, err := call.Parse(0, 1)
	if err != nil {
		return layout.QueueManager{}, err
	}
	return findQueueManager(operands)
}

// queueManagerFlag adds -m, whose value is for findQueueManager.
func queueManagerFlag(call *cli.Call) *[]string {
	names := new([]string)
	call.Flags.Func("m", "the `QMGR`, if not the default one",
		func(name string) error { *names = []string{name}; return nil })
	return names
}

// request has the running instance do a job that has no output.
func request(ctx context.Context, qm layout.QueueManager, job control.Job) (control.Status, error) {
	return control.Request(ctx, qm, job, io.Discard)
}

// jobFailure gives a job's error its message and exit code. outcome completes "Queue manager 'QM1' ".
func jobFailure(qm layout.QueueManager, outcome string, err error) error {
	var refusal *control.Refusal
	refused := errors.As(err, &refusal)
	switch {
	case errors.Is(err, control.ErrNotRunning):
		return exitf(exitNotRunning, "AMQ8146E: Troika queue manager '%s' is not running on this host.", qm.Name)
	case disk.IsDamage(err), refused && refusal.Kind == control.Damaged:
		return exitf(exitLogUnavailable, "AMQ7017S: Log not available: %w.", err)
	case errors.Is(err, context.Canceled):
		return exitf(exitUnexpected, "Queue manager '%s' %s: the command was interrupted.", qm.Name, outcome)
	case !refused:
		return failure(err)
	}
	code, known := refusalCodes[refusal.Kind]
	if !known {
		code = exitUnexpected
	}
	return exitf(code, "Queue manager '%s' %s: %w.", qm.Name, outcome, err)
}

func formatBytes(n int64) string {
	switch {
	case n >= 10<<30:
		return fmt.Sprintf("%d GB", n>>30)
	case n >= 10<<20:
		return fmt.Sprintf("%d MB", n>>20)
	}
	return fmt.Sprintf("%d KB", (n+1023)>>10)
}

// formatMoment writes a time as the error log does.
func formatMoment(t time.Time) string { return t.UTC().Format(time.RFC3339) }
