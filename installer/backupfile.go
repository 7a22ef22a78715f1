package installer

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/layout"
	"golang.org/x/sys/unix"
)

// A BackupFile is written under a hidden name that only its owner can read, and gets its own name
// when it is whole.
type BackupFile struct {
	*os.File
	path      string
	overwrite bool
}

// NewBackupFile begins a backup of qm at path. The error wraps fs.ErrExist if something is there and
// may not be replaced.
func NewBackupFile(qm layout.QueueManager, path string, overwrite bool) (*BackupFile, error) {
	switch info, err := os.Lstat(path); {
	case err != nil:
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is a directory, a link or a device: name a file", path)
	case !overwrite:
		return nil, fmt.Errorf("%s: %w", path, fs.ErrExist)
	}
	dir := filepath.Dir(path)
	qm, _ = config.WithLogPath(qm) // The backup itself reports a qm.ini that is of no use.
	for _, own := range []string{qm.LogDir, qm.DataDir, qm.HostDir(), qm.RunDir} {
		if within(dir, own) {
			return nil, fmt.Errorf("%s would be deleted with the queue manager: choose a place outside %s", path, own)
		}
	}
	draft, err := os.CreateTemp(dir, workPrefix)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be written: %w", path, errors.Unwrap(err))
	}
	return &BackupFile{draft, path, overwrite}, nil
}

// within reports whether dir is parent or lies below it, through whatever links.
func within(dir, parent string) bool {
	resolve := func(path string) string {
		path, _ = filepath.Abs(path) // What cannot be resolved is empty, and within nothing.
		path, _ = filepath.EvalSymlinks(path)
		return path
	}
	parent = resolve(parent)
	return parent != "" && strings.HasPrefix(resolve(dir)+"/", parent+"/")
}

// Path returns the name that the backup has once it is kept.
func (f *BackupFile) Path() string { return f.path }

// Keep makes the backup durable under its name.
func (f *BackupFile) Keep() error {
	err := errors.Join(f.Sync(), f.Close())
	switch {
	case err != nil:
	case f.overwrite:
		err = os.Rename(f.Name(), f.path)
	default:
		// Some file systems, NFS among them, can refuse to overwrite only by way of a link.
		err = unix.Renameat2(unix.AT_FDCWD, f.Name(), unix.AT_FDCWD, f.path, unix.RENAME_NOREPLACE)
		if errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ENOSYS) {
			err = unix.Link(f.Name(), f.path)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	return layout.SyncDir(filepath.Dir(f.path))
}

// Discard removes the hidden name, and with it a backup that has not been kept.
func (f *BackupFile) Discard() {
	_ = f.Close()           // Keep may have closed it,
	_ = os.Remove(f.Name()) // and renamed it.
}

// AsOwner is BecomeOwner for the length of work, after which a process of root's is root again.
func AsOwner(root layout.Root, work func() error) error {
	var stat unix.Stat_t
	if os.Geteuid() != 0 || unix.Stat(string(root), &stat) != nil || stat.Uid == 0 {
		return work()
	}
	group := os.Getegid()
	err := errors.Join(syscall.Setegid(int(stat.Gid)), syscall.Seteuid(int(stat.Uid)))
	if err == nil {
		err = work()
	}
	return errors.Join(err, syscall.Seteuid(0), syscall.Setegid(group))
}
