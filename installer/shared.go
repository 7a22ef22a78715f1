package installer

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/internal/lease"
)

// ErrNoData means that a data directory is not where mqs.ini, or addmqinf, says.
var ErrNoData = errors.New("has no data")

// Locate returns the paths of a queue manager that need not exist. It does not touch shared storage,
// so the LogDir of a queue manager there is right only after config.WithLogPath.
func Locate(root layout.Root, name string) (layout.QueueManager, error) {
	host, err := config.ReadHost(root)
	if err != nil {
		return layout.QueueManager{}, err
	}
	return host.Locate(root, name)
}

// claimShared makes the shared directories this creation's own, though other hosts may try too.
func claimShared(qm layout.QueueManager) error {
	if _, err := lease.CheckMounts(filepath.Dir(qm.DataDir), filepath.Dir(qm.LogDir)); err != nil {
		return err
	}
	if err := makeDir(qm.DataDir, 0o750); err != nil {
		return err
	}
	err := lease.Create(qm.DataDir)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("queue manager '%s' %w in %s: use addmqinf on this host", qm.Name, ErrExists, qm.DataDir)
	}
	return err
}

// linkErrors leads those who look for the error log beside qm.ini to their own host's.
func linkErrors(qm layout.QueueManager) error {
	if qm.DataDir == qm.HostDir() {
		return nil
	}
	return os.Symlink(filepath.Dir(qm.ErrorLog()), filepath.Join(qm.DataDir, "errors"))
}

// sweepShared removes what there is of a queue manager on shared storage.
func sweepShared(qm layout.QueueManager) error {
	if !qm.Shared {
		return nil
	}
	if err := ha.RemoveShared(qm.LogDir); err != nil {
		return err
	}
	return os.RemoveAll(qm.DataDir)
}

// deleteShared removes the shared data of a queue manager that runs on no host.
func deleteShared(qm layout.QueueManager) error {
	qm, err := config.WithLogPath(qm)
	if errors.Is(err, fs.ErrNotExist) || !lease.Present(qm.DataDir) {
		return fmt.Errorf("queue manager '%s' %w in %s: mount its file system, or, if it has been deleted on another host, "+
			"run rmvmqinf", qm.Name, ErrNoData, qm.DataDir)
	} else if err != nil {
		return err
	}
	held, err := Borrow(qm)
	if err != nil {
		return err
	}
	// Without qm.ini nothing starts. NFS cannot remove a directory while a file in it is open.
	if err := errors.Join(cmp.Or(ha.RemoveShared(qm.LogDir), os.Remove(qm.Ini())), held.Close()); err != nil {
		return err
	}
	return os.RemoveAll(qm.DataDir)
}

// Borrow keeps a queue manager on shared storage from running on any host, until the result is closed.
func Borrow(qm layout.QueueManager) (*lease.Lease, error) {
	return Role(qm, false)
}

// Role makes the caller the active instance of a queue manager on shared storage, or its standby.
func Role(qm layout.QueueManager, withStandby bool) (*lease.Lease, error) {
	held, err := lease.Acquire(qm.DataDir, withStandby)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w: mount the shared file system, or make the missing file anew as 4096 zero bytes", err)
	case slices.ContainsFunc([]error{lease.ErrActiveElsewhere, lease.ErrNoStandby, lease.ErrStandbyExists},
		func(e error) bool { return errors.Is(err, e) }):
		return nil, fmt.Errorf("queue manager '%s' %w", qm.Name, err)
	}
	return held, err
}

// Add lists on this host a queue manager whose data lies in dataDir, or below the data root if that
// is empty. It changes nothing of the data.
func Add(qm layout.QueueManager, dataDir string) error {
	qm.DataDir = cmp.Or(dataDir, qm.HostDir())
	if err := RefuseIBMRoot(qm); err != nil {
		return err
	}
	if _, err := os.Stat(qm.Ini()); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("queue manager '%s' %w in %s, which holds no qm.ini: mount its file system, or correct DataPath",
			qm.Name, ErrNoData, qm.DataDir)
	} else if err != nil {
		return err
	}
	if qm.Shared = lease.Present(qm.DataDir); !qm.Shared && qm.DataDir != qm.HostDir() {
		return fmt.Errorf("queue manager '%s' %w to share in %s, since it was created without -md: back it up, "+
			"and restore it with -md and -ld", qm.Name, ErrNoData, qm.DataDir)
	}
	if qm.Shared && filepath.Base(qm.DataDir) != qm.Directory {
		return fmt.Errorf("queue manager '%s' %w in %s, which is the directory of another: correct Name or DataPath",
			qm.Name, ErrNoData, qm.DataDir)
	}
	for _, dir := range []string{string(qm.Root), filepath.Dir(qm.HostDir()), filepath.Dir(qm.RunDir), qm.RunDir} {
		if err := makeDir(dir, 0o755); err != nil {
			return err
		}
	}
	return exclusively(qm.Root, func() error {
		if err := Check(qm); !errors.Is(err, ErrNotFound) {
			return cmp.Or(err,
				fmt.Errorf("queue manager '%s' %w in %s: rmvmqinf removes its stanza", qm.Name, ErrExists, qm.Root.MQSIni()))
		}
		if incomplete(qm) {
			return fmt.Errorf("a crtmqm or dltmqm of '%s' has not finished on this host: run dltmqm first", qm.Name)
		}
		if qm.DataDir != qm.HostDir() && present(filepath.Join(qm.HostDir(), "qm.ini")) {
			return fmt.Errorf("another queue manager '%s' %w in %s, without a stanza: move that away",
				qm.Name, ErrExists, qm.HostDir())
		}
		if err := errors.Join(makeDir(qm.HostDir(), 0o750), makeDir(filepath.Dir(qm.ErrorLog()), 0o750)); err != nil {
			return err
		}
		return register(qm, false)
	})
}

// Remove takes a queue manager that does not run here off this host's list, and leaves its data and
// its error logs.
func Remove(qm layout.QueueManager) error {
	if err := Check(qm); err != nil {
		return err
	}
	return exclusively(qm.Root, func() error {
		if err := makeDir(qm.HostDir(), 0o750); err != nil {
			return err
		}
		lock, err := Claim(qm)
		if err != nil {
			return err
		}
		defer lock.Close()
		if err := unregister(qm); err != nil {
			return err
		}
		return errors.Join(os.RemoveAll(qm.RunDir), os.Remove(qm.LockFile()))
	})
}
