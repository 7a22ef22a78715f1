package peer

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/hashicorp/raft"
)

// errUnreachable marks a failure to connect, as against that of a connection once made.
var errUnreachable = errors.New("the peer cannot be reached")

// streamLayer gives raft's transport connections that have passed the handshake. Raft's addresses
// are ids; the network knows where each name is.
type streamLayer struct {
	network  *Network
	id       string
	incoming chan net.Conn
	ctx      context.Context
	stop     context.CancelFunc
}

func (n *Network) newStreamLayer(id string) *streamLayer {
	s := &streamLayer{network: n, id: id, incoming: make(chan net.Conn, 16)}
	s.ctx, s.stop = context.WithCancel(n.ctx)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.accept = s.incoming
	return s
}

func (s *streamLayer) Accept() (net.Conn, error) {
	select {
	case conn := <-s.incoming:
		return conn, nil
	case <-s.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (s *streamLayer) Close() error {
	s.stop()
	s.network.mu.Lock()
	s.network.accept = nil
	s.network.mu.Unlock()
	s.network.cut(func(string) bool { return true })
	return nil
}

func (s *streamLayer) Addr() net.Addr { return idAddress(s.id) }

func (s *streamLayer) Dial(id raft.ServerAddress, _ time.Duration) (net.Conn, error) {
	name := InstanceOf(string(id))
	p, ok := s.network.peer(name)
	if !ok {
		return nil, fmt.Errorf("%w: instance %q is not configured", errUnreachable, name)
	}
	conn, err := s.network.dial(s.ctx, name, p.Address, string(id))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errUnreachable, err)
	}
	l := s.network.link(conn, name)
	if s.ctx.Err() != nil {
		return nil, errors.Join(errUnreachable, l.Close())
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
