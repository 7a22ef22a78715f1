package agent

import (
	"cmp"
	"errors"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// hangUps notices that the library has closed a socket which nobody is reading, as during a waiting get. One epoll set
// does that for all connections, at no cost to a call.
type hangUps struct {
	descriptor int
	set        *os.File
}

func newHangUps() (*hangUps, error) {
	descriptor, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("epoll_create1", err)
	}
	err = unix.SetNonblock(descriptor, true) // so that Go's poller waits for it
	return &hangUps{descriptor, os.NewFile(uintptr(descriptor), "epoll")}, err
}

// watch adds a socket, which leaves the set when it is closed.
func (h *hangUps) watch(socket *net.UnixConn, id uint32) error {
	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}
	event := unix.EpollEvent{Events: unix.EPOLLRDHUP | unix.EPOLLONESHOT, Fd: int32(id)}
	closed := raw.Control(func(fd uintptr) { err = unix.EpollCtl(h.descriptor, unix.EPOLL_CTL_ADD, int(fd), &event) })
	return cmp.Or(closed, err)
}

// run reports each hang-up, until close.
func (h *hangUps) run(report func(id uint32)) {
	raw, err := h.set.SyscallConn()
	if err != nil {
		return
	}
	var events [16]unix.EpollEvent
	_ = raw.Read(func(fd uintptr) (done bool) {
		for {
			n, err := unix.EpollWait(int(fd), events[:], 0)
			if n <= 0 && !errors.Is(err, unix.EINTR) {
				return false
			}
			for _, event := range events[:max(n, 0)] {
				report(uint32(event.Fd))
			}
		}
	})
}

func (h *hangUps) close() { h.set.Close() }
