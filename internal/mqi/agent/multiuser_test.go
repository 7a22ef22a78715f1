//go:build multiuser

package agent

import (
	"errors"
	"io"
	"runtime"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/troika-mq/troika/tests/rig"
)

func TestRootsAgentServesNoProgramThatHasGivenUpRoot(t *testing.T) {
	p := &program{T: t}
	p.startAgent()
	var pair [2]int
	made := make(chan error)
	go func() {
		runtime.LockOSThread() // only this thread changes its user, and it ends with the goroutine
		var err error
		if _, _, errno := syscall.RawSyscall(unix.SYS_SETRESUID, 65534, 65534, 65534); errno != 0 {
			err = errno
		} else {
			pair, err = unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		}
		made <- err
	}()
	p.ok(<-made)
	socket, err := Adopt(pair[0])
	p.ok(err)
	defer socket.Close()
	p.send(kindAttach, 1, unix.UnixRights(pair[1]))
	p.ok(errors.Join(unix.Close(pair[1]), socket.SetDeadline(time.Now().Add(rig.Patience))))
	_, _ = socket.Write(encode(verbCommit)) // it may be closed already
	if _, err := socket.Read(make([]byte, 1)); !errors.Is(err, io.EOF) && !errors.Is(err, unix.ECONNRESET) {
		t.Errorf("the socket has not been closed: %v", err)
	}
}
