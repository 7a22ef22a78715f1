package clientcmd

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/cmd/internal/dumpfile"
	"github.com/troika-mq/troika/internal/layout"
)

// An unload is where dmpmqmsg writes messages, other than to a queue.
type unload interface {
	// write takes a message, with its places among those that were read and those that were written.
	write(m *client.Message, read, written int) error
	// sync makes what was written safe, before the messages leave their queue.
	sync() error
	// keep notes that the messages written so far have left their queue.
	keep() error
	// undo takes out the messages that are still on their queue, and reports whether it could.
	undo() bool
	// end marks the output as whole.
	end() error
	close()
	files() int
}

func (t *transfer) createUnload() (unload, error) {
	name := t.outputFile()
	if name.IsSeries() {
		return &unloadSeries{name: name, create: t.createFile, warnings: t.call.Stderr}, nil
	}
	path := name.Path(time.Now(), 0, 0)
	if t.display.summary || t.display.ages {
		out, err := t.openOutput(path)
		if err != nil {
			return nil, err
		}
		return newReport(out, t.display), nil
	}
	file, err := t.createFile(path)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// An output is an open file, or standard output.
type output struct {
	io.Writer
	owned *os.File // nil for standard output
}

func (o output) close() {
	if o.owned != nil {
		o.owned.Close()
	}
}

// openOutput makes a file that only its owner can read, since it holds applications' data.
func (t *transfer) openOutput(path string) (output, error) {
	if path == "stdout" {
		return output{Writer: t.call.Stdout}, nil
	}
	mode := os.O_EXCL
	switch info, err := os.Stat(path); {
	case t.load != nil && t.load.includes(path):
		return output{}, fmt.Errorf("%s is both read and written: name another file", path)
	case strings.Contains(t.mode, "a"), err == nil && !info.Mode().IsRegular():
		mode = 0
	case t.overwrite:
		mode = os.O_TRUNC
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND|mode, 0o600)
	if errors.Is(err, fs.ErrExist) {
		err = fmt.Errorf("%s exists: overwrite it with -F, or append to it with -a a", path)
	}
	return output{file, file}, err
}

// An unloadFile is an unload to one file.
type unloadFile struct {
	output
	messages  *dumpfile.Writer
	file      *os.File // nil unless it is a regular file
	initial   int64    // its length before this run
	committed int64    // and at the last commit
}

func (t *transfer) createFile(path string) (*unloadFile, error) {
	out, err := t.openOutput(path)
	if err != nil {
		return nil, err
	}
	u := &unloadFile{output: out}
	if file, ok := out.Writer.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			u.file, u.initial, u.committed = file, info.Size(), info.Size()
		}
	}
	queueManager := ""
	if t.from != nil {
		queueManager = t.from.QueueManager()
	}
	u.messages = dumpfile.NewWriter(out, t.display.Layout, queueManager, t.input())
	if u.file != nil && u.owned != nil && t.taken != "" {
		if err := layout.SyncDir(filepath.Dir(path)); err != nil {
			u.close()
			return nil, err
		}
	}
	return u, nil
}

func (u *unloadFile) files() int { return 1 }

func (u *unloadFile) write(m *client.Message, _, written int) error {
	return u.messages.Write(m, written)
}

func (u *unloadFile) sync() error {
	if err := u.messages.Flush(); err != nil || u.file == nil {
		return err
	}
	return u.file.Sync()
}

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

func (u *unloadFile) end() error {
	if err := u.messages.End(); err != nil {
		return err
	}
	return u.sync()
}

func (u *unloadFile) undo() bool {
	if u.file == nil || u.owned == nil || u.file.Truncate(u.committed) != nil {
		return false
	}
	if u.committed > u.initial {
		u.messages.Restart(u.file)
		_ = u.end() // without the mark, a load says how to add it
	}
	return true
}

// An unloadSeries is an unload to a file for each message. Each is whole and synced once it is written.
type unloadSeries struct {
	name     dumpfile.Name
	create   func(path string) (*unloadFile, error)
	warnings io.Writer

	kept  int
	batch []seriesFile
}

type seriesFile struct {
	path    string
	initial int64 // its length before this run
}

func (s *unloadSeries) write(m *client.Message, read, written int) error {
	path := s.name.Path(time.Now(), read, written)
	u, err := s.create(path)
	if err != nil {
		return err
	}
	defer u.close()
	if u.file != nil {
		s.batch = append(s.batch, seriesFile{path, u.initial})
	}
	if err := u.write(m, read, written); err != nil {
		return err
	}
	return u.end()
}

func (s *unloadSeries) keep() error {
	s.kept, s.batch = s.files(), nil
	return nil
}

func (s *unloadSeries) undo() bool {
	var err error
	for _, file := range s.batch {
		if file.initial == 0 {
			err = errors.Join(err, os.Remove(file.path))
		} else {
			err = errors.Join(err, os.Truncate(file.path, file.initial))
		}
	}
	s.batch = nil
	return err == nil
}

func (s *unloadSeries) end() error {
	if next := s.name.Path(time.Now(), s.files()+1, s.files()+1); !s.name.HasGaps() && exists(next) {
		fmt.Fprintf(s.warnings, "Warning: %s is from an earlier run, and a load of the series would read it too.\n", next)
	}
	return nil
}

func (s *unloadSeries) sync() error { return nil }
func (s *unloadSeries) close()      {}
func (s *unloadSeries) files() int  { return s.kept + len(s.batch) }
