package installer

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/internal/layout"
	"github.com/troika-mq/troika/internal/lease"
	"golang.org/x/sys/unix"
)

// Options describe a new instance. The caller has checked them.
type Options struct {
	config.Template
	// Default makes it the host's default queue manager.
	Default bool
	// MakeLog, if set, makes the log in place of ha.Create.
	MakeLog func(ha.Config) error
}

// Create makes an instance of a queue manager. If it fails, nothing of it is left.
func Create(qm layout.QueueManager, options Options) error {
	if err := RefuseIBMRoot(qm); err != nil {
		return err
	}
	for _, dir := range []string{string(qm.Root), filepath.Dir(qm.HostDir()), filepath.Dir(qm.LogDir),
		filepath.Dir(qm.RunDir)} {
		if err := makeDir(dir, 0o755); err != nil {
			return err
		}
	}
	return exclusively(qm.Root, func() error {
		if err := makeRoom(qm, options.Log); err != nil {
			return err
		}
		if err := refuseTakenPort(qm, options.Port); err != nil {
			return err
		}
		if qm.Shared {
			if err := claimShared(qm); err != nil {
				return err
			}
		}
		if err := setMark(qm); err != nil {
			return errors.Join(err, sweepShared(qm))
		}
		if err := build(qm, options); err != nil {
			return errors.Join(err, sweepShared(qm), sweep(qm))
		}
		return clearMark(qm)
	})
}

func makeRoom(qm layout.QueueManager, log config.Log) error {
	if incomplete(qm) {
		if err := sweep(qm); err != nil {
			return err
		}
	}
	if err := Check(qm); !errors.Is(err, ErrNotFound) {
		return cmp.Or(err,
			fmt.Errorf("queue manager '%s' %w: choose another name, or delete it with dltmqm", qm.Name, ErrExists))
	}
	if qm.Shared && lease.Present(qm.DataDir) {
		return fmt.Errorf("queue manager '%s' %w in %s: to use it on this host too, "+
			"run the command that \"dspmqinf -o command %[1]s\" prints where it was created",
			qm.Name, ErrExists, qm.DataDir)
	}
	for _, dir := range []string{qm.DataDir, qm.HostDir(), qm.LogDir} {
		entries, _ := os.ReadDir(dir) // What cannot be read cannot be built in either.
		// rmvmqinf leaves the error logs of a queue manager on shared storage.
		if onlyErrors := dir == qm.HostDir() && len(entries) == 1 && entries[0].Name() == "errors"; len(entries) > 0 &&
			!onlyErrors {
			return fmt.Errorf(
				"%s %w, though %s does not list '%s': it may hold messages, so move it away or put the stanza back",
				dir, ErrExists, qm.Root.MQSIni(), qm.Name)
		}
	}
	var disk unix.Statfs_t
	if err := unix.Statfs(filepath.Dir(qm.LogDir), &disk); err != nil {
		return err
	}
	need, free := uint64(log.FilePages)*uint64(log.PrimaryFiles)<<12, disk.Bavail*uint64(disk.Bsize)
	if need > free {
		return fmt.Errorf("the log needs %d MB and %s has %d MB free: lower -lf or -lp: %w",
			need>>20, filepath.Dir(qm.LogDir), free>>20, unix.ENOSPC)
	}
	return nil
}

func build(qm layout.QueueManager, options Options) error {
	// Only the owner reads the log, which holds the messages. Anyone may reach the sockets.
	for _, dir := range []struct {
		path string
		mode fs.FileMode
	}{{qm.DataDir, 0o750}, {qm.HostDir(), 0o750}, {filepath.Dir(qm.ErrorLog()), 0o750}, {qm.LogDir, 0o700},
		{qm.RunDir, 0o755}} {
		if err := errors.Join(makeDir(dir.path, dir.mode), os.Chmod(dir.path, dir.mode)); err != nil {
			return err
		}
	}
	logDir := qm.LogDir
	if qm.Shared {
		options.LogPath, logDir = qm.LogDir, ha.FirstEpoch(qm.LogDir)
		if err := linkErrors(qm); err != nil {
			return err
		}
	}
	if err := layout.ReplaceFile(qm.Ini(), options.Bytes(), 0o640); err != nil {
		return err
	}
	if err := control.WriteState(qm,
		control.Status{State: control.EndedImmediately, Instance: options.Instance}); err != nil {
		return err
	}
	if options.MakeLog == nil {
		options.MakeLog = ha.Create
	}
	err := options.MakeLog(ha.Config{
		QueueManager:     qm.Name,
		Instance:         options.Instance,
		Dir:              logDir,
		ExtentPages:      options.Log.FilePages,
		PrimaryExtents:   options.Log.PrimaryFiles,
		SecondaryExtents: options.Log.SecondaryFiles,
	})
	if err != nil {
		return err
	}
	return register(qm, options.Default)
}

func register(qm layout.QueueManager, asDefault bool) error {
	host, err := config.ReadHost(qm.Root)
	if err != nil {
		return err
	}
	if err := host.Add(qm); err != nil {
		return err
	}
	if asDefault {
		if err := host.SetDefault(qm.Name); err != nil {
			return err
		}
	}
	return saveHost(qm.Root, host)
}

// makeDir durably makes a missing directory with exactly that mode, whatever the umask.
func makeDir(path string, mode fs.FileMode) error {
	if present(path) {
		return nil
	}
	if err := os.MkdirAll(path, mode); err != nil {
		return err
	}
	return errors.Join(os.Chmod(path, mode), layout.SyncDir(filepath.Dir(path)))
}

func setMark(qm layout.QueueManager) error {
	return layout.ReplaceFile(mark(qm), []byte("crtmqm or dltmqm has not finished. Run it again.\n"), 0o644)
}

func clearMark(qm layout.QueueManager) error {
	if err := os.Remove(mark(qm)); err != nil {
		return err
	}
	return layout.SyncDir(filepath.Dir(mark(qm)))
}

func saveHost(root layout.Root, host *config.Host) error {
	return layout.ReplaceFile(root.MQSIni(), host.Bytes(), 0o644)
}
