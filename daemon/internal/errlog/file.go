package errlog

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A file is AMQERR01.LOG, which becomes 02 and then 03 as it fills.
type file struct {
	path    string
	maxSize int64
	current *os.File // nil once closed
}

func (f *file) open() error {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o750); err != nil {
		return err
	}
	next, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o640)
	if err != nil {
		return err
	}
	err = f.close()
	f.current = next
	return err
}

func (f *file) close() error {
	if f.current == nil {
		return nil
	}
	err := f.current.Close()
	f.current = nil
	return err
}

func (f *file) write(entry string) error {
	if f.current == nil {
		return os.ErrClosed
	}
	// Administrators empty and remove logs by hand, so go by what is at the path.
	info, err := os.Stat(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = f.open()
	case err == nil && info.Size()+int64(len(entry)) > f.maxSize:
		err = f.rotate()
	}
	if err != nil {
		return err
	}
	_, err = f.current.WriteString(entry)
	return err
}

func (f *file) rotate() error {
	stem := strings.TrimSuffix(f.path, "01.LOG")
	if err := os.Rename(stem+"02.LOG", stem+"03.LOG"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.Rename(f.path, stem+"02.LOG"); err != nil {
		return err
	}
	return f.open()
}
