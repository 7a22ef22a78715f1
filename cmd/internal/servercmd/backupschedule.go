package servercmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/daemon"
	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/layout"
)

// electionTimeout is how long a scheduled backup waits to learn which instance is active.
const electionTimeout = time.Minute

var scheduledBackup = cli.Command{
	Name:           "scheduled-backup",
	Verb:           true,
	Usage:          "[--keep N] QMGR DIRECTORY",
	Summary:        "Add a checked backup to a directory, if this host's instance is the active one.",
	UsageCode:      exitBadParameter,
	HandlesSignals: true,
	Help: `The timer troika-backup@QMGR runs it on every host, so a group is backed up once. A backup gets its
name only after a trial restore, and only then are older ones of the same queue manager deleted.`,
	Run: runScheduledBackup,
}

func runScheduledBackup(ctx context.Context, call *cli.Call) error {
	keep := call.Flags.Int("keep", 7, "keep the `N` newest backups in DIRECTORY")
	operands, err := call.Parse(2, 2)
	if err != nil {
		return err
	}
	if *keep < 1 {
		return call.Usagef("--keep is %d: keep at least one", *keep)
	}
	qm, err := findQueueManager(operands[:1])
	if err != nil {
		return err
	}
	if err := installer.BecomeOwner(qm.Root); err != nil {
		return failure(err)
	}
	// From here on the metric shows an age, even if no backup ever succeeds.
	if _, scheduled := installer.LastBackup(qm); !scheduled {
		if err := installer.RecordBackup(qm, 0); err != nil {
			return failure(err)
		}
	}
	status := awaitRole(ctx, qm)
	switch {
	case status.State.Ended(), status.State == control.Standby, status.State == control.Replica && status.Active != "":
		call.Printf("This host's instance of queue manager '%s' is not the active one, so it takes no backup.\n", qm.Name)
		return nil
	case status.State != control.Running:
		return exitf(exitRefused, "Queue manager '%s' was not backed up: no instance is known to be active.", qm.Name)
	}
	series := installer.BackupSeries{QM: qm, Dir: operands[1]}
	now := time.Now()
	if err := series.Sweep(); err != nil {
		fmt.Fprintf(call.Stderr, "Warning: %v.\n", err)
	}
	if err := series.CheckRoom(status.Log.LiveBytes); err != nil {
		return fileFailure(err)
	}
	if err := addBackup(ctx, call, series, now); err != nil {
		return err
	}
	if err := installer.RecordBackup(qm, now.Unix()); err != nil {
		return failure(err)
	}
	deleted, err := series.Prune(*keep, series.Path(now))
	if err != nil {
		return fileFailure(err)
	}
	for _, path := range deleted {
		call.Printf("The older backup '%s' has been deleted.\n", path)
	}
	return nil
}

// awaitRole waits out a start or an election.
func awaitRole(ctx context.Context, qm layout.QueueManager) control.Status {
	for deadline := time.Now().Add(electionTimeout); ; time.Sleep(200 * time.Millisecond) {
		status := control.Inspect(ctx, qm)
		electing := status.State == control.Replica && status.Active == ""
		undecided := electing || status.State == control.Starting || status.State == control.NotAvailable
		if !undecided || ctx.Err() != nil || time.Now().After(deadline) {
			return status
		}
	}
}

func addBackup(ctx context.Context, call *cli.Call, series installer.BackupSeries, now time.Time) error {
	qm, path := series.QM, series.Path(now)
	file, err := installer.NewBackupFile(qm, path, true)
	if err != nil {
		return fileFailure(err)
	}
	defer file.Discard()
	info, err := receiveBackup(ctx, qm, file, call.Stderr)
	if err != nil {
		return jobFailure(qm, "was not backed up", err)
	}
	scratch, err := series.Scratch()
	if err != nil {
		return fileFailure(err)
	}
	err = daemon.CheckBackup(ctx, file.Name(), scratch)
	if err = errors.Join(err, os.RemoveAll(scratch)); err != nil {
		return exitf(exitUnexpected, "Queue manager '%s' was not backed up: what was written to '%s' fails its check: %w.",
			qm.Name, series.Dir, err)
	}
	if err := file.Keep(); err != nil {
		return fileFailure(err)
	}
	call.Printf("Queue manager '%s' as of %s is backed up in '%s' (%s), which has passed a trial restore.\n",
		qm.Name, formatMoment(info.Time), path, formatBytes(info.Bytes))
	return nil
}
