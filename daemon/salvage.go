package daemon

import (
	"context"
	"fmt"
	"io"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/layout"
)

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

func (i *instance) notePassedOver(lsn ha.LSN, cause error) {
	i.logger.Warn("A log record removes or backs out a message that is already gone. That part of it has no effect.",
		"record", lsn, "cause", cause)
}
