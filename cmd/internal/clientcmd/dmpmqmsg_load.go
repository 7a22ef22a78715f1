package clientcmd

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/cmd/internal/dumpfile"
)

// A load is the file, or the series of files, that dmpmqmsg reads.
type load struct {
	paths []string
	spool *os.File // a copy of an input that cannot be read twice, as stdin cannot
}

// openLoad finds the files for a name, and reads all of them for damage.
func openLoad(call *cli.Call, name dumpfile.Name) (*load, error) {
	l := new(load)
	var err error
	if l.paths, err = pathsToLoad(call, name); err != nil {
		return nil, err
	}
	if name == "stdin" {
		l.spool, err = spool(call.Stdin)
	} else if info, statErr := os.Stat(l.paths[0]); statErr == nil && !info.Mode().IsRegular() && len(l.paths) == 1 {
		l.spool, err = spoolPath(l.paths[0])
	}
	if err != nil {
		return nil, err
	}
	for _, err := range l.messages() {
		if err != nil {
			l.close()
			return nil, fmt.Errorf("nothing was loaded: %w", err)
		}
	}
	return l, nil
}

func pathsToLoad(call *cli.Call, name dumpfile.Name) ([]string, error) {
	now := time.Now()
	first := name.Path(now, 1, 1)
	if first != string(name) && exists(string(name)) { // The % is part of the file's own name.
		if exists(first) {
			return nil, fmt.Errorf("both %s and %s exist: rename the one that is not meant", name, first)
		}
		return []string{string(name)}, nil
	}
	if !name.IsSeries() {
		return []string{first}, nil
	}
	members, err := name.Members(now)
	if err != nil {
		return nil, err
	}
	var paths []string
	for i, member := range members {
		if member.Number != i+1 && !name.HasGaps() {
			fmt.Fprintf(call.Stderr,
				"Warning: there is no %s, so the series ends there, and %s and any later files are not read.\n",
				name.Path(now, i+1, i+1), member.Path)
			break
		}
		paths = append(paths, member.Path)
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("there is no file %s to start the series %s", first, name)
	}
	return paths, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// messages yields the messages of each file in turn, and stops after an error.
func (l *load) messages() iter.Seq2[*client.Message, error] {
	return func(yield func(*client.Message, error) bool) {
		for _, path := range l.paths {
			if !l.readFile(path, yield) {
				return
			}
		}
	}
}

func (l *load) readFile(path string, yield func(*client.Message, error) bool) (more bool) {
	input, err := l.open(path)
	if err != nil {
		yield(nil, err)
		return false
	}
	defer input.Close()
	for m, err := range dumpfile.Read(input) {
		if err != nil {
			yield(nil, fmt.Errorf("%s %w", path, err))
			return false
		}
		if !yield(m, nil) {
			return false
		}
	}
	return true
}

func (l *load) open(path string) (io.ReadCloser, error) {
	if l.spool == nil {
		return os.Open(path)
	}
	_, err := l.spool.Seek(0, io.SeekStart)
	return io.NopCloser(l.spool), err
}

// includes reports whether path is one of the files.
func (l *load) includes(path string) bool {
	target, err := os.Stat(path)
	if err != nil {
		return false
	}
	for _, own := range l.paths {
		if info, err := os.Stat(own); err == nil && os.SameFile(info, target) {
			return true
		}
	}
	return false
}

func (l *load) close() {
	if l.spool != nil {
		l.spool.Close()
	}
}

func spoolPath(path string) (*os.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return spool(file)
}

// spool copies r to a file that has no name.
func spool(r io.Reader) (*os.File, error) {
	file, err := os.CreateTemp("", "dmpmqmsg")
	if err != nil {
		return nil, err
	}
	if err = os.Remove(file.Name()); err == nil {
		_, err = io.Copy(file, r)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
