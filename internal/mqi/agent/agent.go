// Package agent serves the C library, libmqm, from a process of its own. The library checks pointers and flattens
// them, and the agent does the rest of each MQI call with package mqi. docs/internals/agent.md has their protocol.
//
// One agent serves one program. Each of the program's connections has a socket, and a goroutine that serves its calls
// one at a time. When the socket or the program ends, the connection's unit of work is backed out.
//
// A reply changes only a structure's output fields, and no more of it than its version covers. An option that neither
// the agent nor the queue manager has is refused. No request, however malformed, ends the agent.
package agent

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/troika-mq/troika/internal/direct"
)

// The packets of the control socket.
//
//	0 version   4 kind   8 the connection's id
const (
	protocolVersion = 1
	packetLength    = 12

	kindAttach = 1 // it carries the connection's socket
	kindWake   = 2
)

// An agent holds what a program's connections share.
type agent struct {
	handles    messageHandles
	lastObject atomic.Int32 // no two objects get the same handle, so a stale one is noticed
	running    sync.WaitGroup

	mu       sync.Mutex
	sessions map[uint32]*session
}

func newAgent() *agent {
	return &agent{sessions: map[uint32]*session{}, handles: messageHandles{byID: map[int64]*messageHandle{}}}
}

// Serve serves the connections that arrive on the control socket, until the library closes that. It tells grown
// how many it has whenever one arrives.
func Serve(ctx context.Context, control *net.UnixConn, grown func(connections int)) error {
	a := newAgent()
	defer a.running.Wait()
	hangUps, err := newHangUps()
	if err != nil {
		return err
	}
	defer hangUps.close()
	a.running.Go(func() { hangUps.run(a.hangUp) })
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(ctx, func() { control.Close() })()
	packet, rights := make([]byte, packetLength+1), make([]byte, unix.CmsgSpace(4))
	for {
		n, rightsLength, _, _, err := control.ReadMsgUnix(packet, rights)
		switch {
		case errors.Is(err, io.EOF), ctx.Err() != nil:
			return nil
		case err != nil:
			return err
		case n != packetLength || le.Uint32(packet) != protocolVersion:
			return errors.New("the MQI library is of another release: install troika-client and troika-mqi of one release")
		}
		switch id := le.Uint32(packet[8:]); le.Uint32(packet[4:]) {
		case kindAttach:
			// After a failure the socket is closed, which the library reports.
			if socket, err := socketOf(rights[:rightsLength]); err == nil {
				grown(a.attach(ctx, id, socket, hangUps))
			}
		case kindWake:
			if s := a.session(id); s != nil {
				s.callbacks.wake()
			}
		}
	}
}

// socketOf returns the socket that a packet has brought.
func socketOf(rights []byte) (*net.UnixConn, error) {
	messages, err := unix.ParseSocketControlMessage(rights)
	var descriptors []int
	if len(messages) > 0 {
		descriptors, err = unix.ParseUnixRights(&messages[0])
	}
	if err != nil || len(descriptors) == 0 {
		return nil, cmp.Or(err, errors.New("the packet has no socket"))
	}
	// A program that has given up root still has the control socket of root's agent.
	maker, err := unix.GetsockoptUcred(descriptors[0], unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil || int(maker.Uid) != os.Geteuid() || int(maker.Gid) != os.Getegid() {
		unix.Close(descriptors[0])
		return nil, cmp.Or(err, errors.New("the socket is another user's"))
	}
	return Adopt(descriptors[0])
}

// Adopt takes over the descriptor of a Unix socket.
func Adopt(descriptor int) (*net.UnixConn, error) {
	file := os.NewFile(uintptr(descriptor), "libmqm")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	socket, ok := conn.(*net.UnixConn)
	if !ok {
		conn.Close()
		return nil, errors.New("it is not a Unix socket")
	}
	return socket, nil
}

// attach starts a session, and returns how many there are.
func (a *agent) attach(ctx context.Context, id uint32, socket *net.UnixConn, hangUps *hangUps) int {
	s := newSession(ctx, a, direct.Conn(socket))
	a.mu.Lock()
	a.sessions[id] = s
	count := len(a.sessions)
	a.mu.Unlock()
	if err := hangUps.watch(socket, id); err != nil {
		s.cancel()
	}
	a.running.Go(func() {
		s.run()
		a.mu.Lock()
		defer a.mu.Unlock()
		if a.sessions[id] == s {
			delete(a.sessions, id)
		}
	})
	return count
}

func (a *agent) session(id uint32) *session {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.sessions[id]
}

func (a *agent) hangUp(id uint32) {
	if s := a.session(id); s != nil {
		s.cancel()
	}
}
