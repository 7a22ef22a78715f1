package daemon

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/disk"
	"github.com/troika-mq/troika/internal/layout"
)

// backupGrace is how long an instance that ends waits for the reader of a backup.
const backupGrace = time.Second

// Backup writes a backup of a single instance that is not running. For an instance of a group the
// error is control.ErrNotRunning, since only the group knows which records count.
func Backup(ctx context.Context, paths layout.QueueManager, w io.Writer) error {
	return whileStopped(paths, true, func(i *instance) error {
		if i.name != "" {
			return control.ErrNotRunning
		}
		node, err := ha.Open(i.logConfig(), store.New())
		if err != nil {
			return err
		}
		if _, err = node.Await(ctx); err == nil {
			err = i.writeBackup(ctx, node, w)
		}
		return errors.Join(err, node.Close())
	})
}

// backup writes a backup to out. Closing caller ends a write to out that is waiting.
func (c *controlServer) backup(
	ctx context.Context, node *ha.Node, user string, out io.Writer, caller io.Closer,
) *control.Refusal {
	if !node.Status().InSync {
		return refuse(control.NotNow, "this instance is not in sync with an active one, so it may lack confirmed work")
	}
	c.logger.Info("An administrator has asked for a backup.", "user", user)
	written := make(chan struct{})
	defer close(written)
	go func() {
		select {
		case <-written:
			return
		case <-node.Done():
		}
		select {
		case <-written:
		case <-time.After(backupGrace):
			_ = caller.Close() // It is being given up.
		}
	}()
	err := c.instance.writeBackup(ctx, node, out)
	if disk.IsDamage(err) {
		return refuse(control.Damaged, "%v", c.instance.withRemedy(err))
	}
	return failure(err)
}

func (i *instance) writeBackup(ctx context.Context, node *ha.Node, w io.Writer) error {
	info, err := node.Backup(ctx, w)
	if err != nil {
		i.logger.Warn("A backup has been abandoned.", "cause", err)
		return err
	}
	i.logger.Info("A backup has been taken.", "bytes", info.Bytes, "record", info.LSN)
	return nil
}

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
		ExtentPages: min(info.ExtentPages, log.FilePages), PrimaryExtents: log.PrimaryFiles,
		SecondaryExtents: log.SecondaryFiles,
	}
	if err := os.Mkdir(trial.Dir, 0o700); err != nil {
		return err
	}
	return ha.Restore(ctx, trial, store.New(), backup)
}
