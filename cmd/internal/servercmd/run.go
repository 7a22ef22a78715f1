package servercmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/daemon"
	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/disk"
	"github.com/troika-mq/troika/internal/layout"
)

var run = cli.Command{
	Name:           "run",
	Verb:           true,
	Usage:          "[--reload | --clean-up] [--no-standby] [QMGR]",
	Summary:        "Run one instance in the foreground, for systemd and containers.",
	UsageCode:      exitBadParameter,
	HandlesSignals: true,
	Help: `The error log is copied to standard error. On SIGTERM or SIGINT an active instance hands over,
tells its clients to reconnect, and exits 0. A failed start has the exit codes of strmqm.
On SIGHUP the instance reads its key repositories again. On shared storage it starts as strmqm -x does.`,
	Run: runRun,
}

// detachVariable is set by strmqm, which reads the start's outcome from standard output and error
// until they are closed.
const detachVariable = "TROIKA_DETACH"

// The words by which a detaching instance tells strmqm that it has started.
const (
	startedActive  = "active"
	startedReplica = "replica"
	startedStandby = "standby"
)

func runRun(ctx context.Context, call *cli.Call) error {
	cleanUp := call.Flags.Bool("clean-up", false,
		"run nothing, but remove the floating IP of an instance that has crashed")
	noStandby := call.Flags.Bool("no-standby", false, "on shared storage, neither be a standby nor permit one")
	reload := call.Flags.Bool("reload", false,
		"run nothing, but have the running instance read its key repositories again")
	operands, err := call.Parse(0, 1)
	if err != nil {
		return err
	}
	if *reload && *cleanUp {
		return call.Usagef("--reload and --clean-up cannot be used together")
	}
	qm, err := findQueueManager(operands)
	if err != nil {
		return err
	}
	if *reload {
		if _, err := request(ctx, qm, control.Job{Task: control.Reload}); err != nil {
			return jobFailure(qm, "has not read its keys again", err)
		}
		return nil
	}
	if err := installer.BecomeOwner(qm.Root); err != nil {
		return failure(err)
	}
	if *cleanUp {
		if err := daemon.CleanUp(qm); err != nil {
			return failure(err)
		}
		return nil
	}
	if err := refuseOthersPorts(ctx, qm); err != nil {
		daemon.TellSystemd(err)
		return err
	}
	// Neither a closed terminal nor a vanished reader of the output may end a queue manager.
	signal.Ignore(syscall.SIGPIPE)
	hangUp := make(chan os.Signal, 1)
	signal.Notify(hangUp, syscall.SIGHUP)
	options := daemon.Options{Console: call.Stderr}
	if os.Getenv(detachVariable) != "" {
		options = daemon.Options{Console: io.Discard,
			Started: func(start daemon.Start) error { return detach(call, qm, start) }}
	}
	options.Refresh, options.NoStandby = hangUp, *noStandby
	switch err := daemon.Run(ctx, qm, options); {
	case err == nil:
		return nil
	case disk.IsDamage(err):
		return exitf(exitLogUnavailable, "AMQ7017S: Log not available: %w.", err)
	default:
		return failure(err)
	}
}

// detach reports to strmqm and lets it go. From then on only a crash prints anything, and that is
// kept beside the error log.
func detach(call *cli.Call, qm layout.QueueManager, start daemon.Start) error {
	sink, err := os.OpenFile(filepath.Join(filepath.Dir(qm.ErrorLog()), "stderr.log"),
		os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o640)
	if err != nil {
		return err
	}
	defer sink.Close()
	for _, warning := range start.Warnings {
		fmt.Fprintf(call.Stderr, "Warning: %s.\n", warning)
	}
	switch {
	case start.Standby:
		call.Printf("%s\n", startedStandby)
	case start.Instance == "":
		call.Printf("%s\n", startedActive)
	default:
		call.Printf("%s %s\n", startedReplica, start.Instance)
	}
	return errors.Join(unix.Dup3(int(sink.Fd()), unix.Stderr, 0), unix.Dup3(int(sink.Fd()), unix.Stdout, 0))
}
