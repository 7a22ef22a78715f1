package daemon

import (
	"bufio"
	"context"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/config"
)

// CheckBackup reads a backup back from its disk, and restores it below scratch as troika restore
// would. That checks every record, and that they add up to a queue manager.
func CheckBackup(ctx context.Context, path, scratch string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := file.Sync(); err != nil {
		return err
	}
	_ = unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED) // At worst it is read from memory.
	backup := bufio.NewReader(file)
	info, err := ha.ReadBackupInfo(backup)
	if err != nil {
		return err
	}
	log := config.DefaultLog
	trial := ha.Config{
		QueueManager: info.QueueManager, Dir: filepath.Join(scratch, "log"),
		ExtentPages: min(info.ExtentPages, log.FilePages), PrimaryExtents: log.PrimaryFiles, SecondaryExtents: log.SecondaryFiles,
	}
	if err := os.Mkdir(trial.Dir, 0o700); err != nil {
		return err
	}
	return ha.Restore(ctx, trial, store.New(), backup)
}
