package service

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// An account is the user that programs run as. The zero value is this process's own.
type account struct {
	credential  *syscall.Credential
	environment []string
}

// accountName is a variable so that a test can name an account that its host has.
var accountName = "mqm"

func serviceAccount() (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	u, err := user.Lookup(accountName)
	if errors.As(err, new(user.UnknownUserError)) {
		return account{}, nil
	} else if err != nil {
		return account{}, fmt.Errorf("looking up user %s: %w", accountName, err)
	}
	groups, _ := u.GroupIds() // Fewer groups can only lessen authority.
	var ids []uint32
	for _, text := range append([]string{u.Uid, u.Gid}, groups...) {
		id, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			return account{}, fmt.Errorf("looking up user %s: %w", accountName, err)
		}
		ids = append(ids, uint32(id))
	}
	return account{
		credential:  &syscall.Credential{Uid: ids[0], Gid: ids[1], Groups: ids[2:]},
		environment: []string{"USER=" + u.Username, "LOGNAME=" + u.Username, "HOME=" + u.HomeDir},
	}, nil
}

// create opens a file to append to, with the account's authority. An empty path discards.
func (a account) create(path string) (*os.File, error) {
	path = cmp.Or(path, os.DevNull)
	var fd int
	outcome := make(chan error)
	go func() {
		runtime.LockOSThread() // for good: the thread, with its changed identity, ends with this goroutine
		err := a.assume()
		if err == nil {
			// Without O_NONBLOCK, a FIFO that nobody reads would hold up every command.
			fd, err = unix.Open(path, unix.O_WRONLY|unix.O_CREAT|unix.O_APPEND|unix.O_CLOEXEC|unix.O_NOCTTY|unix.O_NONBLOCK,
				0o640)
		}
		outcome <- err
	}()
	if err := <-outcome; err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	if err := unix.SetNonblock(fd, false); err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	return os.NewFile(uintptr(fd), path), nil
}

// assume gives the calling thread, and no other, the account's access to files.
func (a account) assume() error {
	if a.credential == nil {
		return nil
	}
	var groups []int
	for _, id := range a.credential.Groups {
		groups = append(groups, int(id))
	}
	return errors.Join(unix.Setgroups(groups), unix.Setfsgid(int(a.credential.Gid)), unix.Setfsuid(int(a.credential.Uid)))
}
