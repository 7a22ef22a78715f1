// Package amqp is the server side of AMQP 1.0. It turns frames into calls on a qmgr.Conn, one for each
// session, and holds no queueing rule of its own.
//
// Invariants:
//   - Whatever a peer sends, or fails to send or read, costs that connection only.
//   - A message is accepted, and a commit answered, only once the queue manager has confirmed it.
//     Work whose outcome is unknown gets no answer: its connection is closed.
//   - When the server chooses to end a connection it stops taking requests, answers all that it has
//     taken, and only then closes. A commit that a client sees fail by this has not happened.
//   - A connection's mutex covers its sessions and links. It is taken before the Server's and the queue
//     manager's, and is given up for any call that may wait.
package amqp

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/daemon/internal/balance"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/pki"
)

const (
	// leaveTimeout is how long a client has to reach the end of its work when its channel or the
	// instance ends.
	leaveTimeout = time.Second
	// settleTimeout is how long a client has to settle what it holds of a link that can deliver no more.
	settleTimeout = 5 * time.Second
	// maxPending bounds the connections that have yet to be admitted.
	maxPending = 1024
)

// Config describes the instance that a Server belongs to.
type Config struct {
	Logger *slog.Logger
	// Warn logs what clients cause, at a bounded rate.
	Warn access.Reporter
	// Settings are those of qm.ini.
	Settings *config.QueueManager
	// Credential returns the queue manager's key repository, or why it has none.
	Credential func() (*pki.Credential, error)
	// AdmitRemote may turn away an authorized client.
	AdmitRemote func() error
	// Balance may be nil.
	Balance *balance.Registry
	// Sockets is the share of file descriptors that clients of every protocol have.
	Sockets interface {
		Borrow() bool
		Return()
	}
}

// A Server runs one tenure's AMQP channels.
type Server struct {
	Config
	qm            *qmgr.QueueManager
	leaveTimeout  time.Duration
	settleTimeout time.Duration
	ctx           context.Context
	end           context.CancelFunc
	goroutines    sync.WaitGroup

	mu          sync.Mutex
	opened      bool
	ending      bool
	ports       map[string]*port
	connections map[*connection]struct{}
	pending     map[string][]*connection // by origin, oldest first
	admitted    map[*connection]struct{}
	sole        map[string]*connection // by container id
}

// New returns a Server that admits nobody until Open. It closes when qm is done.
func New(qm *qmgr.QueueManager, cfg Config) *Server {
	s := &Server{
		Config: cfg, qm: qm, leaveTimeout: leaveTimeout, settleTimeout: settleTimeout,
		ports: map[string]*port{}, connections: map[*connection]struct{}{},
		pending: map[string][]*connection{}, admitted: map[*connection]struct{}{}, sole: map[string]*connection{},
	}
	s.ctx, s.end = context.WithCancel(context.Background())
	s.goroutines.Go(s.closeWithTenure)
	return s
}

func (s *Server) accept(p *port, l net.Listener) {
	for {
		socket, err := l.Accept()
		switch {
		case err == nil:
			s.adopt(p, socket)
		case errors.Is(err, net.ErrClosed):
			return
		default:
			s.Warn("A connection could not be accepted.", "channel", p.channel, "cause", err)
			time.Sleep(portRetry)
		}
	}
}

func (s *Server) adopt(p *port, socket net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.connections)-len(s.admitted) >= maxPending {
		s.displace()
	}
	if s.ending {
		_ = socket.Close()
		return
	}
	if !s.Sockets.Borrow() {
		s.displace()
		s.Warn("AMQ9513E: A connection was closed: clients have all the file descriptors that can be spared. "+
			"Raise the instance's limit on open files.", "address", socket.RemoteAddr(), "channel", p.channel)
		_ = socket.Close()
		return
	}
	address, _ := netip.ParseAddrPort(socket.RemoteAddr().String()) // it is TCP
	c := newConnection(s, p, socket, address.Addr().Unmap())
	origin := access.Origin(c.address)
	s.connections[c], s.pending[origin] = struct{}{}, append(s.pending[origin], c)
	s.goroutines.Go(func() {
		c.serve()
		s.Sockets.Return()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.unpend(c)
		delete(s.connections, c)
	})
}

// displace closes the oldest connection that has yet to be admitted from the origin that has most, so
// that idle ones cannot keep every client out. It needs mu.
func (s *Server) displace() {
	var most []*connection
	for _, waiting := range s.pending {
		if len(waiting) > len(most) {
			most = waiting
		}
	}
	if most != nil {
		oldest := most[0]
		oldest.abort()
		s.unpend(oldest)
	}
}

func (s *Server) unpend(c *connection) {
	origin := access.Origin(c.address)
	if s.pending[origin] = slices.DeleteFunc(s.pending[origin], func(other *connection) bool { return other == c }); len(s.pending[origin]) == 0 {
		delete(s.pending, origin)
	}
}

// register admits an authorized client, if there is room.
func (s *Server) register(c *connection, sole bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	most := c.definition.Int("MAXINST")
	switch {
	case s.ending || s.ports[c.port.channel] != c.port:
		return mq.Errorf(mq.ChannelNotAvailable, "the channel or the queue manager is ending")
	case c.port.instances >= most:
		return codec.Errorf(codec.ResourceLimitExceeded, "%v: the channel has the %d connections that its MAXINST allows", mq.ChannelNotAvailable, most)
	case s.sole[c.container] != nil:
		err := codec.Errorf(codec.InvalidField, "client id %.100q is in use: give each connection its own", c.container)
		err.Info = codec.Map{codec.Symbol("invalid-field"), codec.Symbol("container-id")}
		return err
	case sole:
		s.sole[c.container] = c
	}
	s.unpend(c)
	s.admitted[c] = struct{}{}
	c.port.instances++
	return nil
}

func (s *Server) unregister(c *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, ok := s.admitted[c]; !ok {
		return
	}
	delete(s.admitted, c)
	c.port.instances--
	if s.sole[c.container] == c {
		delete(s.sole, c.container)
	}
}

func (s *Server) clients() []*connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.admitted))
}

// Leave begins an orderly end: it closes the ports, and each connection at the end of its work or after
// leaveTimeout. Call it before qmgr's Quiesce or Stop and before a hand-over.
func (s *Server) Leave(ctx context.Context) {
	s.closePorts()
	clients := s.clients()
	for _, c := range clients {
		c.leave(codec.Errorf(codec.ConnectionForced, "%v: this instance is ending or handing over", mq.QMgrQuiescing), s.leaveTimeout)
	}
	ctx, cancel := context.WithTimeout(ctx, s.leaveTimeout+answerTimeout)
	defer cancel()
	for _, c := range clients {
		select {
		case <-c.ctx.Done():
		case <-ctx.Done():
		}
	}
}

// Close ends every connection at once. Their last frames get a moment to go out, which it does not
// wait for, so that a silent client delays no other tenure.
func (s *Server) Close() {
	s.closePorts()
	s.end()
	s.mu.Lock()
	for _, waiting := range s.pending {
		for _, c := range waiting {
			c.abort()
		}
	}
	s.mu.Unlock()
	for _, c := range s.clients() {
		c.mu.Lock()
		c.close(mq.Errorf(mq.ConnectionBroken, "this instance is no longer the active one"))
		c.mu.Unlock()
	}
}

// Wait returns when the goroutines of a closed Server have ended.
func (s *Server) Wait() { s.goroutines.Wait() }
