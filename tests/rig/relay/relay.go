// Package relay lets a test break TCP connections. It imports nothing of Troika.
package relay

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// A Relay stands between clients and one server, and can fail in the ways that a network does.
type Relay struct {
	Address string
	mu      sync.Mutex
	pairs   []*relayed
}

type relayed struct {
	client, server net.Conn
	deaf           atomic.Bool // what the server sends is dropped, and so is either end's close
}

// New returns a relay to target, which lasts until the test ends.
func New(t testing.TB, target string) *Relay {
	l := listen(t)
	y := &Relay{Address: l.Addr().String()}
	t.Cleanup(func() { _ = l.Close(); y.Cut() })
	go func() {
		for {
			conn, err := l.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", target)
			if err != nil {
				_ = conn.Close()
				continue
			}
			p := &relayed{client: conn, server: server}
			y.mu.Lock()
			y.pairs = append(y.pairs, p)
			y.mu.Unlock()
			go p.pass(p.server, p.client)
			go p.pass(p, p.server)
		}
	}()
	return y
}

func (p *relayed) Write(b []byte) (int, error) {
	if p.deaf.Load() {
		return len(b), nil
	}
	return p.client.Write(b)
}

func (p *relayed) pass(to io.Writer, from io.Reader) {
	_, _ = io.Copy(to, from)
	if !p.deaf.Load() {
		_, _ = p.client.Close(), p.server.Close()
	}
}

// Deafen makes the present connections lose all that the server sends.
func (y *Relay) Deafen() {
	y.mu.Lock()
	defer y.mu.Unlock()
	for _, p := range y.pairs {
		p.deaf.Store(true)
	}
}

// Cut closes the present connections.
func (y *Relay) Cut() {
	y.mu.Lock()
	defer y.mu.Unlock()
	for _, p := range y.pairs {
		_, _ = p.client.Close(), p.server.Close()
	}
	y.pairs = nil
}

func listen(t testing.TB) net.Listener {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return l
}
