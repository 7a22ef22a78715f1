package lease

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/troika-mq/troika/internal/disk"
)

// The trials in this file need two hosts, each of which runs the same one.

const (
	writeTestDir = "amqmfsck.duet"
	holdName     = "amqmfsck.lock"
	// writeTestLines is how many lines the two hosts write together.
	writeTestLines = 100
	writeTestPause = 5 * time.Millisecond
)

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

func waitForLock(ctx context.Context, f *lockFile) error {
	for {
		if err := disk.Lock(f.File); !errors.Is(err, disk.ErrLocked) {
			return err
		}
		if err := pause(ctx, writeTestPause); err != nil {
			return fmt.Errorf("the lock of %s has not come free: %w", f.path, err)
		}
	}
}

// Hold waits for the lock of a file in dir, calls acquired, and holds the lock until the channel
// that returns is closed. It fails if the lock lapses meanwhile.
func Hold(ctx context.Context, dir string, acquired func() <-chan struct{}) error {
	f, err := open(dir, holdName, disk.Bulk)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := waitForLock(ctx, f); err != nil {
		return err
	}
	if err := f.write(Holder{}); err != nil {
		return err
	}
	for release := acquired(); ; {
		select {
		case <-release:
			return f.held()
		case <-ctx.Done():
			return nil
		case <-time.After(pollInterval):
			if err := f.held(); err != nil {
				return err
			}
		}
	}
}

// A writeTest is one host's part in writing a file by turns.
type writeTest struct {
	dir string
	// slot is 0 or 1, and slots holds the files whose locks show which processes are running.
	slot  int
	slots [2]*lockFile
}

// ConcurrentWrites writes a file in dir by turns with another process, under a lock, and checks that each sees
// all that the other wrote and that they never hold the lock together. It waits for that process.
func ConcurrentWrites(ctx context.Context, dir string) (err error) {
	d := &writeTest{dir: filepath.Join(dir, writeTestDir)}
	if err := os.MkdirAll(d.dir, 0o770); err != nil {
		return err
	}
	lines := 0
	// The process that started first finishes last.
	defer func() {
		if d.slot == 0 && (err == nil || lines <= 1) {
			_ = os.RemoveAll(d.dir) // The next run uses what is left.
		}
	}()
	for n := range d.slots {
		if d.slots[n], err = open(d.dir, fmt.Sprint("seat", n), disk.Write); err != nil {
			return err
		}
		defer d.slots[n].Close()
	}
	err = d.locked(ctx, d.takeSlot)
	for err == nil && lines < writeTestLines {
		err = d.locked(ctx, func() (err error) {
			lines, err = d.turn()
			return err
		})
		if err == nil {
			err = pause(ctx, writeTestPause)
		}
	}
	return err
}

func (d *writeTest) locked(ctx context.Context, step func() error) error {
	f, err := open(d.dir, "turn", disk.Write)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := waitForLock(ctx, f); err != nil {
		return err
	}
	return step()
}

// takeSlot takes the first free slot. The first process deletes what an interrupted run has left.
func (d *writeTest) takeSlot() error {
	if err := disk.Lock(d.slots[0].File); errors.Is(err, disk.ErrLocked) {
		d.slot = 1
		return disk.Lock(d.slots[1].File)
	} else if err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(filepath.Join(d.dir, "inside")),
		os.WriteFile(filepath.Join(d.dir, "lines"), nil, 0o660))
}

func expectedText(lines int) string {
	var text strings.Builder
	for n := range lines {
		fmt.Fprintf(&text, "line %d from seat %d\n", n, n%2)
	}
	return text.String()
}

// turn checks the file, adds a line if that is this host's to add, and returns how many there are.
func (d *writeTest) turn() (lines int, err error) {
	inside := filepath.Join(d.dir, "inside")
	if err := os.Mkdir(inside, 0o770); errors.Is(err, fs.ErrExist) {
		return 0, errors.New("both hosts have held the lock at once, or the other was killed")
	} else if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.Remove(inside)) }()
	partner, err := disk.Locked(d.slots[1-d.slot].File)
	if err != nil {
		return 0, err
	}
	path := filepath.Join(d.dir, "lines")
	content, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	lines = strings.Count(string(content), "\n")
	switch {
	case string(content) != expectedText(lines):
		return lines, fmt.Errorf("%s does not hold what the two hosts wrote", path)
	case lines >= writeTestLines:
		return lines, nil
	case !partner && lines > 1:
		return lines, errors.New("the other host has left halfway")
	case lines%2 != d.slot:
		return lines, nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return lines, err
	}
	_, err = file.WriteString(expectedText(lines + 1)[len(content):])
	return lines + 1, errors.Join(err, file.Sync(), file.Close())
}
