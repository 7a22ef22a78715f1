package servercmd

import (
	"context"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/daemon"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/installer"
)

var salvage = cli.Command{
	Name:           "salvage",
	Verb:           true,
	Usage:          "[--overwrite] QMGR FILE",
	Summary:        "Write a backup from a log that has a record which cannot be applied.",
	UsageCode:      exitBadParameter,
	HandlesSignals: true,
	Help: `The instance must be stopped, and its log is not changed. The command names each record that it passes
over. "troika restore FILE" makes a queue manager of the result.`,
	Run: runSalvage,
}

func runSalvage(ctx context.Context, call *cli.Call) error {
	overwrite := call.Flags.Bool("overwrite", false, "replace FILE if it exists")
	qm, file, err := beginBackupFile(call, overwrite)
	if err != nil {
		return err
	}
	defer file.Discard()
	var info ha.BackupInfo
	err = installer.AsOwner(qm.Root, func() (err error) {
		info, err = daemon.Salvage(ctx, qm, file, func(lsn ha.LSN, cause error) {
			call.Printf("Passed over in record %d: %v.\n", lsn, cause)
		})
		return err
	})
	if err != nil {
		return jobFailure(qm, "was not salvaged", err)
	}
	if err := file.Keep(); err != nil {
		return fileFailure(err)
	}
	call.Printf("Queue manager '%s' is salvaged up to record %d in '%s' (%s).\n",
		qm.Name, info.LSN, file.Path(), formatBytes(info.Bytes))
	return nil
}
