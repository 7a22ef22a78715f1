package lease

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/troika-mq/troika/internal/disk"
)

// Probe tests, in a scratch directory below dir, every property of a shared file system that a queue manager
// needs and one host can check. It calls passed for each test that succeeds.
func Probe(dir string, passed func(what string)) error {
	scratch, err := os.MkdirTemp(dir, "amqmfsck-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	for _, trial := range []struct {
		what string
		try  func(dir string) error
	}{
		{"a synced write is read back past the cache", tryWrite},
		{"a lock shuts others out, and goes when its file is closed", tryLock},
		{"a hard link outlives the first name", tryLink},
		{"a rename never replaces a directory that holds files", tryRename},
	} {
		if err := trial.try(scratch); err != nil {
			return fmt.Errorf("in %s it is not so that %s: %w", dir, trial.what, err)
		}
		passed(trial.what)
	}
	return nil
}

func tryWrite(dir string) error {
	if err := Create(dir); err != nil {
		return err
	}
	l, err := openLease(dir)
	if err != nil {
		return err
	}
	defer l.Close()
	page, back := disk.Aligned(disk.PageSize), make([]byte, disk.PageSize)
	_, _ = rand.Read(page) // never fails
	if _, err := l.active.WriteAt(page, 0); err != nil {
		return err
	}
	if _, err := l.active.ReadAt(back, 0); err != nil || bytes.Equal(page, back) {
		return err
	}
	return errors.New("other bytes came back")
}

func tryLock(dir string) error {
	second, err := open(dir, activeName, disk.Commit)
	if err != nil {
		return err
	}
	defer second.Close()
	first, err := open(dir, activeName, disk.Commit)
	if err != nil {
		return err
	}
	firstErr, secondErr := disk.Lock(first.File), disk.Lock(second.File)
	if err := errors.Join(firstErr, first.Close()); err != nil {
		return err
	}
	if !errors.Is(secondErr, disk.ErrLocked) {
		return errors.Join(errors.New("a second lock was not refused as taken"), secondErr)
	}
	ctx, cancel := context.WithTimeout(context.Background(), shortestLease)
	defer cancel()
	return waitForLock(ctx, second)
}

func tryLink(dir string) error {
	first, second := filepath.Join(dir, standbyName), filepath.Join(dir, "link")
	if err := os.Link(first, second); err != nil {
		return err
	}
	if err := os.Remove(first); err != nil {
		return err
	}
	if content, err := os.ReadFile(second); err != nil || len(content) == disk.PageSize {
		return err
	}
	return errors.New("its content has changed")
}

func tryRename(dir string) error {
	from, to := filepath.Join(dir, "from"), filepath.Join(dir, "to")
	if err := errors.Join(os.Mkdir(from, 0o700), os.MkdirAll(filepath.Join(to, "content"), 0o700)); err != nil {
		return err
	}
	// os.Rename would refuse by itself.
	if unix.Rename(from, to) == nil {
		return errors.New("it was replaced")
	}
	return nil
}
