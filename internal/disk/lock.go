package disk

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"
)

var (
	// ErrLocked means that another open file holds the lock.
	ErrLocked = errors.New("another process holds its lock")
	// ErrInherited refuses to write a file that a former owner of shared storage may still write.
	ErrInherited = errors.New("the file is inherited from an earlier active instance")
)

// A descriptor is a file of the host's file system.
type descriptor interface {
	Fd() uintptr
	Name() string
}

// Lock takes a file's exclusive lock until the file is closed, and does not wait: NFS can be slow to
// wake a waiter. A file that is not the host's has no rivals.
func Lock(file File) error {
	_, err := lockCall(file, unix.F_OFD_SETLK)
	return err
}

// Locked reports whether another open file holds a file's lock.
func Locked(file File) (bool, error) {
	kind, err := lockCall(file, unix.F_OFD_GETLK)
	return err == nil && kind != unix.F_UNLCK, err
}

func lockCall(file File, command int) (kind int16, err error) {
	f, ok := file.(descriptor)
	if !ok {
		return unix.F_UNLCK, nil
	}
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.FcntlFlock(f.Fd(), command, &lock)
	}
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		err = ErrLocked
	}
	if err != nil {
		return 0, &fs.PathError{Op: "lock", Path: f.Name(), Err: err}
	}
	return lock.Type, nil
}
