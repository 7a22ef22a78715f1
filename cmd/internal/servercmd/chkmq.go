package servercmd

import (
	"cmp"
	"context"
	"os"
	"strconv"
	"time"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/layout"
)

// The exit codes of the probes, which are those of IBM's container image.
const (
	probeFailed  = 1
	probeUnknown = 2
	probeStandby = 10
	probeReplica = 20
)

var chkmqhealthy = probe("chkmqhealthy", "Exit 0 if this host's instance runs, in any role.", probeUnknown,
	func(_ layout.QueueManager, status control.Status) int { return failedUnless(isAlive(status)) })

var chkmqready = probe("chkmqready",
	"Exit 0 if this host's instance takes applications, 10 on a standby and 20 on a replica.", probeFailed,
	func(_ layout.QueueManager, status control.Status) int {
		switch status.State {
		case control.Standby:
			return probeStandby
		case control.Replica:
			return probeReplica
		default:
			return failedUnless(status.State == control.Running && !status.Restored.Held)
		}
	})

var chkmqstarted = probe("chkmqstarted", "Exit 0 if this host's instance has started and, in a group, is in sync.",
	probeUnknown,
	func(qm layout.QueueManager, status control.Status) int {
		return failedUnless(isAlive(status) && (status.Instance == "" || status.InSync || hasWaitedForSync(qm)))
	})

func probe(name, summary string, unknownCode int, exitCode func(layout.QueueManager, control.Status) int) cli.Command {
	run := func(ctx context.Context, call *cli.Call) error {
		operands, err := call.Parse(0, 1)
		if err != nil {
			return err
		}
		qm, err := probedQueueManager(operands)
		if err != nil {
			return cli.Exit(unknownCode, err)
		}
		status := control.Inspect(ctx, qm)
		call.Printf("%s", (&display{upper: true}).format(qm.Name, status))
		return cli.Exit(exitCode(qm, status), nil)
	}
	return cli.Command{
		Name: name, Usage: "[QMGR]", Summary: summary, UsageCode: unknownCode, Run: run,
		Help: "Without a name it takes that in MQ_QMGR_NAME, or else the host's only or default queue manager.",
	}
}

func probedQueueManager(operands []string) (layout.QueueManager, error) {
	if name := os.Getenv("MQ_QMGR_NAME"); len(operands) == 0 && name != "" {
		operands = []string{name}
	}
	// findQueueManager reports an error.
	if all, _ := installer.List(layout.FromEnvironment()); len(operands) == 0 && len(all) == 1 {
		return all[0], nil
	}
	return findQueueManager(operands)
}

func failedUnless(holds bool) int {
	if holds {
		return 0
	}
	return probeFailed
}

func isAlive(status control.Status) bool {
	return status.State == control.Running || status.State == control.Replica || status.State == control.Standby ||
		status.State == control.Starting
}

// hasWaitedForSync reports whether the instance has waited long enough for its peers, which may not have been started
// yet.
func hasWaitedForSync(qm layout.QueueManager) bool {
	seconds, err := strconv.Atoi(cmp.Or(os.Getenv("MQ_NATIVE_HA_IN_SYNC_TIMEOUT"), "5"))
	started, statErr := os.Stat(qm.StateFile())
	return err == nil && statErr == nil && time.Since(started.ModTime()).Seconds() >= float64(seconds)
}
