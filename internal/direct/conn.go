//go:build linux && !race

package direct

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"unsafe"
)

// maxCall bounds the bytes of one call, since the garbage collector cannot start during it.
const maxCall = 256 << 10

type socket interface {
	net.Conn
	syscall.Conn
}

type conn struct {
	socket  socket
	raw     syscall.RawConn
	in, out transfer
}

// A tcpConn or a unixConn has the direct Read and Write, and every other method of its socket.
type (
	tcpConn struct {
		*net.TCPConn
		direct *conn
	}
	unixConn struct {
		*net.UnixConn
		direct *conn
	}
)

func (c tcpConn) Read(p []byte) (int, error)   { return c.direct.Read(p) }
func (c tcpConn) Write(p []byte) (int, error)  { return c.direct.Write(p) }
func (c unixConn) Read(p []byte) (int, error)  { return c.direct.Read(p) }
func (c unixConn) Write(p []byte) (int, error) { return c.direct.Write(p) }

// A transfer is the call in progress in one direction. It is kept, so that no call allocates.
type transfer struct {
	mu    sync.Mutex
	data  []byte
	done  int
	errno syscall.Errno
	// try reports false if the socket is not ready.
	try func(fd uintptr) bool
}

// Conn returns a connection with all the methods of a TCP or Unix stream socket, and any other kind as it is.
func Conn(c net.Conn) net.Conn {
	switch s := c.(type) {
	case *net.TCPConn:
		if d := newConn(s); d != nil {
			return tcpConn{s, d}
		}
	case *net.UnixConn:
		if d := newConn(s); d != nil {
			return unixConn{s, d}
		}
	}
	return c
}

// newConn returns nil for a socket that is not open.
func newConn(s socket) *conn {
	raw, err := s.SyscallConn()
	if err != nil {
		return nil
	}
	d := &conn{socket: s, raw: raw}
	d.in.try = func(fd uintptr) bool { return d.in.call(syscall.SYS_READ, fd) != syscall.EAGAIN }
	d.out.try = func(fd uintptr) bool {
		for d.out.call(syscall.SYS_WRITE, fd) == 0 && d.out.done < len(d.out.data) {
		}
		return d.out.errno != syscall.EAGAIN
	}
	return d
}

func (t *transfer) call(number, fd uintptr) syscall.Errno {
	rest := t.data[t.done:]
	for {
		n, _, errno := syscall.RawSyscall(number, fd, uintptr(unsafe.Pointer(&rest[0])), uintptr(min(len(rest), maxCall)))
		if t.errno = errno; errno == 0 {
			t.done += int(n)
		}
		if errno != syscall.EINTR {
			return errno
		}
	}
}

func (c *conn) Read(p []byte) (int, error) {
	if len(p) == 0 {
		return c.socket.Read(p)
	}
	n, err := c.run("read", &c.in, p, c.raw.Read)
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return n, err
}

func (c *conn) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return c.socket.Write(p)
	}
	return c.run("write", &c.out, p, c.raw.Write)
}

func (c *conn) run(op string, t *transfer, p []byte, whenReady func(func(uintptr) bool) error) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data, t.done = p, 0
	err := whenReady(t.try)
	t.data = nil
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		failure.Op = op
	} else if err == nil && t.errno != 0 {
		source := c.socket.LocalAddr()
		err = &net.OpError{Op: op, Net: source.Network(), Source: source, Addr: c.socket.RemoteAddr(),
			Err: os.NewSyscallError(op, t.errno)}
	}
	return t.done, err
}
