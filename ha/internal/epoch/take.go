// Package epoch fences a log directory that several hosts can reach.
//
// Each owner works in a directory of its own, epoch-N, made of hard links to its predecessor's
// files. The invariants, which hold whatever becomes of any lock:
//   - a successor marks its predecessor deposed before it reads anything;
//   - an owner counts a write as done only if it then finds itself unmarked;
//   - an owner never writes a file that it has inherited.
//
// docs/operate/multi-instance.md has the argument.
package epoch

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/troika-mq/troika/internal/disk"
)

const (
	prefix = "epoch-"
	// maxTries bounds how often a takeover rereads a directory in which the old owner's last writes are still
	// arriving. The old owner has at most one in flight for each of its few threads.
	maxTries = 20
)

// Contents says what a successor takes over from a directory.
type Contents struct {
	// Copied is the one file that is changed in place. It says which of the others count.
	Copied string
	// Linked names the subdirectories whose files are linked.
	Linked []string
}

// Dir returns the directory of an epoch. The first is 1.
func Dir(root string, number uint64) string {
	return filepath.Join(root, prefix+strconv.FormatUint(number, 10))
}

// parse reads the name of an epoch, or of the draft of one.
func parse(name string) (number uint64, draft, ok bool) {
	rest, ok := strings.CutPrefix(name, prefix)
	digits, _, draft := strings.Cut(rest, ".")
	number, err := strconv.ParseUint(digits, 10, 64)
	return number, draft, ok && err == nil
}

// Latest returns the number of the epoch that counts.
func Latest(root string) (latest uint64, err error) {
	names, err := disk.OS{}.List(root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	for _, name := range names {
		if number, draft, ok := parse(name); ok && !draft {
			latest = max(latest, number)
		}
	}
	if latest == 0 {
		return 0, &disk.Damage{Path: root, Offset: -1, Cause: "the log is missing; is its file system mounted on this host?"}
	}
	return latest, nil
}

// RemoveUpTo deletes the epochs below a number, and the drafts up to it. None of them can count
// once that epoch exists, so the deletion does no harm however late it comes.
func RemoveUpTo(root string, own uint64) error {
	names, err := disk.OS{}.List(root)
	for _, name := range names {
		if number, draft, ok := parse(name); ok && (number < own || draft && number == own) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(root, name)))
		}
	}
	return err
}

// Take deposes whoever had the log below root, and returns the directory in which it is now this
// Owner's. It is called once.
func (o *Owner) Take(root string, contents Contents) (dir string, err error) {
	var number uint64
	for range maxTries {
		number, err = o.createNext(root, contents)
		if !errors.Is(err, errOvertaken) {
			break
		}
	}
	if err != nil {
		return "", err
	}
	dir = Dir(root, number)
	if err := o.openMark(dir); err != nil {
		return "", err
	}
	// What stays, such as a file that the predecessor has open, goes at the next takeover.
	_ = o.timed(func() error { return RemoveUpTo(root, number) })
	return dir, o.Check()
}

var errOvertaken = errors.New("another process keeps changing the log: is the queue manager running on a third host?")

// createNext makes the epoch after the latest. The rename that names it is the moment of the takeover:
// it fails if a rival has been quicker.
func (o *Owner) createNext(root string, contents Contents) (uint64, error) {
	latest, err := Latest(root)
	if err != nil {
		return 0, err
	}
	if err := o.Check(); err != nil {
		return 0, err
	}
	old, next := Dir(root, latest), Dir(root, latest+1)
	draft := next + "." + rand.Text()
	defer os.RemoveAll(draft)
	if err = o.writeMark(old, deposed); err == nil {
		err = o.build(old, draft, contents)
	}
	if err == nil {
		err = o.timed(func() error { return errors.Join(o.fs.Rename(draft, next), o.fs.SyncDir(root)) })
	}
	// Another host may be so far ahead that its epoch of this number has already been deleted.
	switch now, listErr := Latest(root); {
	case listErr != nil:
		return 0, listErr
	case err != nil && now > latest, now > latest+1:
		return 0, errOvertaken
	}
	return latest + 1, err
}

// A view is what a directory holds at one moment.
type view struct {
	copied []byte
	linked []string
}

// readView reads the copied file first, since all that it names was there before it.
func (o *Owner) readView(dir string, contents Contents) (v view, err error) {
	if v.copied, err = o.readDirect(filepath.Join(dir, contents.Copied)); err != nil {
		return v, disk.ReadFailure(filepath.Join(dir, contents.Copied), -1, err)
	}
	for _, sub := range contents.Linked {
		names, err := o.fs.List(filepath.Join(dir, sub))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return v, err
		}
		for _, name := range names {
			// Unfinished files, and the names that NFS gives to deleted ones that are open, stay behind.
			if !strings.HasPrefix(name, ".") && filepath.Ext(name) != ".tmp" {
				v.linked = append(v.linked, filepath.Join(sub, name))
			}
		}
	}
	return v, nil
}

func (o *Owner) readDirect(path string) ([]byte, error) {
	file, err := o.fs.Open(path, disk.Commit)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size, err := file.Size()
	if err != nil {
		return nil, err
	}
	content := make([]byte, size)
	_, err = file.ReadAt(content, 0)
	return content, err
}

// build makes draft what old held at one moment, as a power cut at that moment would have left it.
func (o *Owner) build(old, draft string, contents Contents) error {
	before, err := o.readView(old, contents)
	if err != nil {
		return err
	}
	dirs := []string{draft}
	for _, sub := range contents.Linked {
		dirs = append(dirs, filepath.Join(draft, sub))
	}
	for _, dir := range dirs {
		if err := o.fs.MkdirAll(dir); err != nil {
			return err
		}
	}
	for _, name := range before.linked {
		err := o.timed(func() error { return os.Link(filepath.Join(old, name), filepath.Join(draft, name)) })
		if errors.Is(err, fs.ErrNotExist) {
			return errOvertaken
		} else if err != nil {
			return fmt.Errorf("a takeover needs hard links: %w", err)
		}
	}
	after, err := o.readView(old, contents)
	if err != nil {
		return err
	}
	if !bytes.Equal(before.copied, after.copied) || !slices.Equal(before.linked, after.linked) {
		return errOvertaken
	}
	err = errors.Join(o.writeFile(filepath.Join(draft, contents.Copied), before.copied, disk.Write),
		o.writeMark(draft, owned))
	for _, dir := range dirs {
		err = errors.Join(err, o.fs.SyncDir(dir))
	}
	o.inherit(strings.TrimSuffix(draft, filepath.Ext(draft)), before.linked)
	return err
}

func (o *Owner) writeFile(path string, content []byte, mode disk.Mode) error {
	return o.timed(func() error {
		file, err := o.fs.Open(path, mode)
		if err != nil {
			return err
		}
		_, err = file.WriteAt(content, 0)
		return errors.Join(err, file.Sync(), file.Close())
	})
}
