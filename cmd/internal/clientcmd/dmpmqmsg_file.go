package clientcmd

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/troika-mq/troika/internal/dumpfile"
	"github.com/troika-mq/troika/internal/layout"
)

// An unloadFile is where dmpmqmsg writes messages.
type unloadFile struct {
	*dumpfile.Writer
	file      *os.File // nil unless it is a regular file
	owned     io.Closer
	initial   int64 // its length before this run
	committed int64 // and at the last commit
}

func (t *transfer) createFile() (*unloadFile, error) {
	u, out := new(unloadFile), t.call.Stdout
	if path := t.path(); path != "stdout" {
		file, err := t.openToWrite(path)
		if err != nil {
			return nil, err
		}
		u.owned, out = file, file
	}
	if file, ok := out.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			u.file, u.initial, u.committed = file, info.Size(), info.Size()
		}
	}
	u.Writer = dumpfile.NewWriter(out, t.layout, t.from.QueueManager(), t.input())
	if u.file != nil && u.owned != nil && t.taken != "" {
		return u, layout.SyncDir(filepath.Dir(t.path()))
	}
	return u, nil
}

// openToWrite makes a file that only its owner can read, since it holds applications' data.
func (t *transfer) openToWrite(path string) (*os.File, error) {
	mode := os.O_EXCL
	switch info, err := os.Stat(path); {
	case strings.Contains(t.mode, "a"), err == nil && !info.Mode().IsRegular():
		mode = 0
	case t.overwritten != "":
		mode = os.O_TRUNC
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND|mode, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s exists: overwrite it with -F, or append to it with -a a", path)
	}
	return file, err
}

// sync makes what was written safe, before the messages leave their queue.
func (u *unloadFile) sync() error {
	if err := u.Flush(); err != nil || u.file == nil {
		return err
	}
	return u.file.Sync()
}

// keep notes that the messages written so far have left their queue.
func (u *unloadFile) keep() error {
	if u.file == nil {
		return nil
	}
	info, err := u.file.Stat()
	if err == nil {
		u.committed = info.Size()
	}
	return err
}

// end marks the file as whole.
func (u *unloadFile) end() error {
	if err := u.End(); err != nil {
		return err
	}
	return u.sync()
}

// undo takes the messages that are still on their queue out of the file, and reports whether it could.
func (u *unloadFile) undo() bool {
	if u.file == nil || u.owned == nil || u.file.Truncate(u.committed) != nil {
		return false
	}
	if u.committed > u.initial {
		u.Restart(u.file)
		_ = u.end() // without the mark, a load says how to add it
	}
	return true
}

// openToLoad returns the file to load, after reading all of it for damage. What cannot be read
// twice is first copied to a file that has no name.
func (t *transfer) openToLoad() (_ *os.File, err error) {
	var file *os.File
	if t.path() == "stdin" {
		file, err = spool(t.call.Stdin)
	} else if file, err = os.Open(t.path()); err == nil {
		if _, unseekable := file.Seek(0, io.SeekStart); unseekable != nil {
			defer file.Close()
			file, err = spool(file)
		}
	}
	if err != nil {
		return nil, err
	}
	for _, err := range dumpfile.Read(file) {
		if err != nil {
			return file, fmt.Errorf("nothing was loaded: %s %w", t.path(), err)
		}
	}
	_, err = file.Seek(0, io.SeekStart)
	return file, err
}

func spool(r io.Reader) (*os.File, error) {
	file, err := os.CreateTemp("", "dmpmqmsg")
	if err != nil {
		return nil, err
	}
	if err = os.Remove(file.Name()); err == nil {
		_, err = io.Copy(file, r)
	}
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
