package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/troika-mq/troika/daemon/internal/errlog"
	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/installer"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/disk"
	"github.com/troika-mq/troika/internal/layout"
)

// Verify checks the log of an instance that is not running, and changes nothing in it. The remark,
// if any, describes an incomplete last write, which is no damage. The error may be a *disk.Damage.
func Verify(ctx context.Context, paths layout.QueueManager) (remark string, err error) {
	err = whileStopped(paths, false, func(i *instance) (err error) {
		st := store.New()
		remark, err = ha.Verify(ctx, i.logConfig(), st)
		if err != nil {
			return err
		}
		st.Mutex().Lock()
		defer st.Mutex().Unlock()
		if err := st.CheckIndexes(); err != nil {
			return fmt.Errorf("the log's records do not add up: %w. %s", err, i.salvageAdvice())
		}
		return nil
	})
	return remark, err
}

// whileStopped does work on an instance that does not run, and keeps it from starting meanwhile.
func whileStopped(paths layout.QueueManager, writes bool, work func(*instance) error) error {
	lock, err := installer.Claim(paths)
	if err != nil {
		return err
	}
	defer lock.Close()
	i, err := configure(paths)
	if err != nil {
		return err
	}
	// The work goes on without it.
	log, _ := errlog.Open(paths.ErrorLog(), paths.Name, i.settings.ErrorLogSize, io.Discard)
	defer log.Close()
	i.logger = log.Logger()
	err = i.withRemedy(i.locate(i.sharing.whileLocked(writes, func() error { return work(i) })))
	if disk.IsDamage(err) {
		i.logger.Error(endingMessage(err) + err.Error())
	}
	return err
}

func (c *controlServer) verify(ctx context.Context, node *ha.Node, user string) *control.Refusal {
	switch err := node.Verify(ctx); {
	case err == nil:
		c.logger.Info("The log has been verified, and is sound.", "user", user)
		return nil
	case disk.IsDamage(err):
		return refuse(control.Damaged, "%v", c.instance.withRemedy(err))
	case node.Status().Waiting != "":
		return refuse(control.NotNow, "the instance is waiting: %s", node.Status().Waiting)
	default:
		return refuse(control.NotNow, "%v", err)
	}
}

// withRemedy adds to a report of damage, or of a record that cannot be applied, what to do about it.
func (i *instance) withRemedy(err error) error {
	switch {
	case errors.Is(err, store.ErrUnapplicable):
		return fmt.Errorf("%w. %s", err, i.salvageAdvice())
	case !disk.IsDamage(err):
		return err
	case i.name != "":
		return fmt.Errorf("%w. The instance repairs itself from the others as soon as it runs and one of them is active", err)
	}
	return fmt.Errorf("%w. Nothing has been deleted. Copy %s and %s to a safe place, "+
		"then run dltmqm and restore the queue manager from a backup with troika restore", err, i.paths.LogDir, i.paths.Ini())
}

// endingMessage is how the error log's entry for an error that stops an instance begins.
func endingMessage(err error) string {
	if disk.IsDamage(err) {
		return "AMQ7017S: Log not available: "
	}
	return "AMQ8101S: The instance has ended with an error: "
}

// Salvage writes a backup of all that can be applied of the log of an instance that is not running,
// and tells passedOver of the rest. It does not change the log.
func Salvage(
	ctx context.Context, paths layout.QueueManager, w io.Writer, passedOver func(ha.LSN, error),
) (info ha.BackupInfo, err error) {
	err = whileStopped(paths, false, func(i *instance) (err error) {
		machine := store.NewSalvager()
		machine.PassedOver = passedOver
		info, err = ha.Salvage(ctx, i.logConfig(), machine, w)
		return err
	})
	return info, err
}

func (i *instance) salvageAdvice() string {
	return fmt.Sprintf(`Nothing has been deleted. If a restart does not help, "troika salvage %s FILE" writes `+
		"the definitions and messages to a backup, for troika restore", i.paths.Name)
}

func (i *instance) logSkippedRecord(lsn ha.LSN, cause error) {
	i.logger.Warn("A log record removes or backs out a message that is already gone. That part of it has no effect.",
		"record", lsn, "cause", cause)
}
