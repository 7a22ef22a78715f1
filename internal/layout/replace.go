package layout

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// ReplaceFile gives path the new content durably, so that a reader or a crash finds either all of
// it or the old. The caller holds the lock that guards the file.
func ReplaceFile(path string, content []byte, mode fs.FileMode) error {
	draft := path + ".new"
	f, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	if err = errors.Join(err, f.Chmod(mode), f.Sync(), f.Close()); err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	return SyncDir(filepath.Dir(path))
}

// SyncDir makes the creation, renaming and removal of a directory's entries durable.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
