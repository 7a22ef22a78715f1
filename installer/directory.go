package installer

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/troika-mq/troika/internal/layout"
)

// ErrMendable marks a fault of a directory that Directory.Mend puts right.
var ErrMendable = errors.New("crtmqdir -f mends that")

// A Directory is one that a host or a queue manager needs.
type Directory struct {
	Path string

	mode      fs.FileMode // the permissions that it needs
	forbidden fs.FileMode // and those that it must not give
	holdsData bool        // so an empty one cannot stand in for it
}

// HostDirectories returns the directories that all queue managers share, each after its parent.
func HostDirectories(root layout.Root) []Directory {
	qm, _ := root.QueueManager("QM") // The name is valid.
	var all []Directory
	for _, path := range []string{string(root), filepath.Dir(qm.HostDir()), filepath.Dir(qm.LogDir),
		filepath.Dir(qm.RunDir)} {
		all = append(all, Directory{Path: path, mode: 0o755})
	}
	return all
}

// Directories returns a queue manager's directories, each after its parent.
func Directories(qm layout.QueueManager) []Directory {
	all := []Directory{{Path: qm.DataDir, mode: 0o750, forbidden: 0o007, holdsData: true}}
	if qm.HostDir() != qm.DataDir {
		all = append(all, Directory{Path: qm.HostDir(), mode: 0o750, forbidden: 0o007})
	}
	return append(all,
		Directory{Path: filepath.Dir(qm.ErrorLog()), mode: 0o750, forbidden: 0o007},
		Directory{Path: qm.LogDir, mode: 0o700, forbidden: 0o077, holdsData: true},
		Directory{Path: qm.RunDir, mode: 0o755, forbidden: 0o022})
}

// Check says what is wrong with the directory, or returns nil. It must belong to the owner of root.
func (d Directory) Check(root layout.Root) error {
	info, err := os.Stat(d.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && d.holdsData:
		return fmt.Errorf("%s is missing: mount its file system, or restore the queue manager", d.Path)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s is missing: %w", d.Path, ErrMendable)
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is not a directory: move it away", d.Path)
	}
	rootInfo, err := os.Stat(string(root))
	if err != nil {
		return err
	}
	if has, want := info.Sys().(*syscall.Stat_t).Uid, rootInfo.Sys().(*syscall.Stat_t).Uid; has != want {
		return fmt.Errorf("%s belongs to user %d, and %s to user %d: use chown -R as root", d.Path, has, root, want)
	}
	if mode := info.Mode().Perm(); mode&d.mode != d.mode || mode&d.forbidden != 0 {
		return fmt.Errorf("%s has mode %o and needs %o: %w", d.Path, mode, d.mode, ErrMendable)
	}
	return nil
}

// Mend makes the directory if it is missing, and corrects its permissions.
func (d Directory) Mend() error {
	if err := makeDir(d.Path, d.mode); err != nil {
		return err
	}
	info, err := os.Stat(d.Path)
	if err != nil {
		return err
	}
	return os.Chmod(d.Path, info.Mode()&^d.forbidden|d.mode)
}
