package peer

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
)

// ErrUnreachable marks a failure to connect, as against that of a connection once made.
var ErrUnreachable = errors.New("the peer cannot be reached")

// A Stream gives raft's transport connections that have passed the handshake. Raft's addresses
// are ids; the network knows where each name is.
type Stream struct {
	network  *Network
	id       string
	incoming chan net.Conn
	ctx      context.Context
	stop     context.CancelFunc
}

// OpenStream returns the Stream for one run of raft. Only one may be open at a time.
func (n *Network) OpenStream(id string) *Stream {
	s := &Stream{network: n, id: id, incoming: make(chan net.Conn, 16)}
	s.ctx, s.stop = context.WithCancel(n.ctx)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.accept = s.incoming
	return s
}

// Done is closed when the stream or its network has been closed.
func (s *Stream) Done() <-chan struct{} { return s.ctx.Done() }

// Accept implements net.Listener.
func (s *Stream) Accept() (net.Conn, error) {
	select {
	case conn := <-s.incoming:
		return conn, nil
	case <-s.ctx.Done():
		return nil, net.ErrClosed
	}
}

// Close also ends the open connections.
func (s *Stream) Close() error {
	s.stop()
	s.network.mu.Lock()
	s.network.accept = nil
	s.network.mu.Unlock()
	s.network.Disconnect()
	return nil
}

// Addr implements net.Listener.
func (s *Stream) Addr() net.Addr { return idAddress(s.id) }

// Dial connects to the instance with a raft id.
func (s *Stream) Dial(id string) (net.Conn, error) {
	name := InstanceOf(id)
	p, ok := s.network.Peer(name)
	if !ok {
		return nil, fmt.Errorf("%w: instance %q is not configured", ErrUnreachable, name)
	}
	conn, err := s.network.open(s.ctx, s.network.credential(), name, p.Address, hello{To: id})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	l := s.network.link(conn, name)
	if s.ctx.Err() != nil {
		return nil, errors.Join(ErrUnreachable, l.Close())
	}
	return l, nil
}

// InstanceOf returns the instance name in a raft id.
func InstanceOf(id string) string {
	name, _, _ := strings.Cut(id, "#")
	return name
}

type idAddress string

func (idAddress) Network() string  { return "troika" }
func (a idAddress) String() string { return string(a) }
