package installer

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/layout"
)

// Delete removes an instance that is not running, with all its messages.
func Delete(qm layout.QueueManager) error {
	if !present(string(qm.Root)) {
		return notFound(qm)
	}
	if err := RefuseIBM(qm); err != nil {
		return err
	}
	return exclusively(qm.Root, func() error {
		if incomplete(qm) {
			return sweep(qm)
		}
		if err := Check(qm); err != nil {
			return err
		}
		// The data directory may have been removed by hand, and the lock lives there.
		if err := makeDir(qm.HostDir(), 0o750); err != nil {
			return err
		}
		lock, err := Claim(qm)
		if err != nil {
			return err
		}
		defer lock.Close()
		if qm.Shared {
			if err := deleteShared(qm); err != nil {
				return err
			}
		}
		if err := setMark(qm); err != nil {
			return err
		}
		return sweep(qm)
	})
}

func unregister(qm layout.QueueManager) error {
	host, err := config.ReadHost(qm.Root)
	if err != nil || !host.Has(qm.Name) {
		return err
	}
	if err := host.Remove(qm.Name); err != nil {
		return err
	}
	return saveHost(qm.Root, host)
}

// sweep removes all that the data root holds of a queue manager that is marked incomplete. The mark
// says nothing of shared storage, where another host may have made one of that name since.
func sweep(qm layout.QueueManager) error {
	if err := unregister(qm); err != nil {
		return err
	}
	dirs := []string{qm.LogDir, qm.RunDir, qm.HostDir()}
	if qm.Shared {
		dirs = dirs[1:]
	}
	for _, dir := range dirs {
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
		if err := layout.SyncDir(filepath.Dir(dir)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return clearMark(qm)
}
