package installer

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/troika-mq/troika/internal/layout"
	"golang.org/x/sys/unix"
)

// claimPatience covers a process that was killed a moment ago and is still being torn down.
const claimPatience = 500 * time.Millisecond

// Claim makes the caller the only process that runs or deletes an existing instance, until it
// closes the result or ends. The error wraps ErrRunning if another has done so.
func Claim(qm layout.QueueManager) (io.Closer, error) {
	if err := Check(qm); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(qm.LockFile(), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := claim(qm, file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func claim(qm layout.QueueManager, file *os.File) error {
	for deadline := time.Now().Add(claimPatience); ; time.Sleep(10 * time.Millisecond) {
		err := lock(file, unix.F_OFD_SETLK)
		if err == nil {
			break
		}
		if !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EACCES) {
			return fmt.Errorf("locking %s: %w", file.Name(), err)
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("queue manager '%s' %w on the data in %s: end it with endmqm first",
				qm.Name, ErrRunning, qm.DataDir)
		}
	}
	// The previous holder may have been a Delete.
	held, err := file.Stat()
	if err != nil {
		return err
	}
	if current, err := os.Stat(file.Name()); err != nil || !os.SameFile(held, current) {
		return notFound(qm)
	}
	return Check(qm)
}

// exclusively calls change while no other process changes the data root.
func exclusively(root layout.Root, change func() error) error {
	file, err := os.OpenFile(filepath.Join(string(root), "mqs.lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := lock(file, unix.F_OFD_SETLKW); err != nil {
		return fmt.Errorf("locking %s: %w", file.Name(), err)
	}
	return change()
}

func lock(file *os.File, command int) error {
	for {
		err := unix.FcntlFlock(file.Fd(), command, &unix.Flock_t{Type: unix.F_WRLCK})
		if !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
