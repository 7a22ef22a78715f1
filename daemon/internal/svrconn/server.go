// Package svrconn is the server side of the MQ channel protocol, for applications. It turns frames
// into calls on a qmgr.Conn, and holds no queueing rule of its own.
//
// Invariants:
//   - Whatever a peer sends, or fails to send or read, costs that socket only.
//   - A conversation's calls reach the queue manager in the order of their arrival. Only a wait
//     and an MQSC command step aside, so that the socket is still read meanwhile.
//   - A call whose outcome is unknown gets no answer: its socket is closed, and the client asks
//     again when it resumes its session.
//   - When a socket ends, its units of work are backed out and its waits end.
package svrconn

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/daemon/internal/balance"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqsc"
)

const (
	// handshakeTimeout is how long a socket may exist without a connected conversation.
	handshakeTimeout = 10 * time.Second
	// watchedHeartbeat bounds the HBINT of a client that reconnects. One that vanishes is dropped after twice that.
	watchedHeartbeat = 15 * time.Second
	// leaveTimeout is how long a client that is told to leave has to finish its calls.
	leaveTimeout = time.Second
	// acceptPause follows a failed accept, as when file descriptors have run out.
	acceptPause = 50 * time.Millisecond
)

// Config describes the instance that a Server belongs to.
type Config struct {
	// DataRoot is the directory whose owner is an administrator.
	DataRoot string
	Logger   *slog.Logger
	TLS      TLS
	// AdmitRemote, if set, may turn away an authorized client that does not come by the Unix socket.
	AdmitRemote func() error
	// Partners, if set, takes the connections of other queue managers.
	Partners Partners
}

// An Executor runs one MQSC command for a user.
type Executor func(ctx context.Context, caller *access.Caller, command string) *mqsc.Result

// A Server lives as long as its instance. It turns clients away as a standby until Activate.
type Server struct {
	dataRoot          string
	admitRemote       func() error
	partners          Partners
	tls               TLS
	log               *throttle
	refusals          *throttle // apart, so that a flood of broken connections hides none
	maxSockets        int
	maxPending        int
	socketsPerStretch int
	handshakeTimeout  time.Duration
	watchedHeartbeat  time.Duration
	goroutines        sync.WaitGroup

	// mu guards what follows, each tenure's mutable fields, and what a socket shows to others.
	mu        sync.Mutex
	tenure    *tenure // nil on a standby
	sockets   map[*socket]struct{}
	pending   crowd
	listeners map[net.Listener]struct{}
	registry  *balance.Registry // for the next tenure
	watching  bool
	closed    bool
	// pastTraffic is that of the sockets that have closed, by channel.
	pastTraffic map[string]Traffic
}

// A tenure is one period as the active instance.
type tenure struct {
	qm       *qmgr.QueueManager
	execute  Executor
	registry *balance.Registry // may be nil
	ctx      context.Context
	end      context.CancelFunc

	quiescing bool
	sessions  map[[16]byte]*socket
}

// New returns a Server with no listener and no queue manager.
func New(cfg Config) *Server {
	return &Server{
		dataRoot: cfg.DataRoot, admitRemote: cfg.AdmitRemote, tls: cfg.TLS, log: newThrottle(cfg.Logger), handshakeTimeout: handshakeTimeout,
		refusals: newThrottle(cfg.Logger), maxSockets: socketLimit(), maxPending: maxPending, partners: cfg.Partners, watchedHeartbeat: watchedHeartbeat,
		sockets: make(map[*socket]struct{}), listeners: make(map[net.Listener]struct{}), pastTraffic: map[string]Traffic{},
		socketsPerStretch: socketsPerStretch,
	}
}

// Serve accepts connections until l or the Server is closed, and then returns nil. Connections
// outlive their listener. Those of a Unix socket are local, and are known by peer credentials.
func (s *Server) Serve(l net.Listener) error {
	s.mu.Lock()
	s.listeners[l] = struct{}{}
	if s.closed {
		_ = l.Close()
	}
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.listeners, l)
	}()
	for {
		conn, err := l.Accept()
		switch {
		case err == nil:
			if !s.adopt(conn) {
				s.log.warn("AMQ9513E: A connection was closed: clients have all the file descriptors that can be spared. "+
					"Raise the instance's limit on open files.", "address", conn.RemoteAddr(), "connections", s.maxSockets)
			}
		case errors.Is(err, net.ErrClosed):
			return nil
		default:
			s.log.warn("A connection could not be accepted.", "listener", l.Addr().String(), "cause", err)
			time.Sleep(acceptPause)
		}
	}
}

// adopt serves a connection or closes it. It returns false if there was no room.
func (s *Server) adopt(conn net.Conn) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, local := conn.(*net.UnixConn); s.closed || !s.makeRoom(local) {
		_ = conn.Close()
		return s.closed
	}
	k := newSocket(s, conn)
	s.pending.add(k)
	s.sockets[k] = struct{}{}
	s.goroutines.Go(k.serve)
	if !s.watching {
		s.watching = true
		s.goroutines.Go(s.watch)
	}
	return true
}

// Activate admits clients to qm. When qm is done they are dropped, and the Server is a standby again.
func (s *Server) Activate(qm *qmgr.QueueManager, execute Executor) {
	t := &tenure{qm: qm, execute: execute, sessions: make(map[[16]byte]*socket)}
	t.ctx, t.end = context.WithCancel(context.Background())
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		t.end()
		return
	}
	if s.tenure != nil {
		s.tenure.end()
	}
	s.tenure, t.registry = t, s.registry
	s.goroutines.Go(func() {
		select {
		case <-qm.Done():
			t.end()
		case <-t.ctx.Done():
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.tenure == t {
			s.tenure = nil
		}
	})
}

// active returns the present tenure, or nil. It needs mu.
func (s *Server) active() *tenure {
	if s.tenure == nil || s.tenure.ctx.Err() != nil {
		return nil
	}
	return s.tenure
}

// Quiesce begins an orderly end: it refuses new clients and, with reconnect, tells reconnectable
// ones to leave and waits up to a second for them to finish their calls. Call it before
// qmgr's Quiesce or Stop and before a hand-over.
func (s *Server) Quiesce(ctx context.Context, reconnect bool) {
	s.mu.Lock()
	if t := s.active(); t != nil {
		t.quiescing = true
	}
	s.mu.Unlock()
	if reconnect {
		awaitEnd(ctx, s.dismiss(mq.QMgrQuiescing, true, (*socket).reconnectable))
	}
}

// Stop ends the clients that remain, with MQRC_Q_MGR_STOPPING unless Quiesce told them to reconnect,
// and waits for their connections to end. Call it before qmgr's Stop. The Server is then a standby.
func (s *Server) Stop() {
	ctx := context.Background()
	s.Quiesce(ctx, false)
	awaitEnd(ctx, s.dismiss(mq.QMgrStopping, false, func(*socket) bool { return true }))
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tenure != nil {
		s.tenure.end()
	}
}

// dismiss tells the chosen sockets that have a connected conversation to leave, and returns them.
func (s *Server) dismiss(reason mq.Reason, reconnect bool, chosen func(*socket) bool) []*socket {
	s.mu.Lock()
	defer s.mu.Unlock()
	var dismissed []*socket
	for k := range s.sockets {
		if len(k.connected) > 0 && chosen(k) {
			k.dismiss(reason, reconnect)
			dismissed = append(dismissed, k)
		}
	}
	return dismissed
}

func awaitEnd(ctx context.Context, sockets []*socket) {
	for _, k := range sockets {
		select {
		case <-k.done:
		case <-ctx.Done():
			return
		}
	}
}

// Close closes the listeners, drops every connection and waits for their goroutines.
func (s *Server) Close() {
	s.mu.Lock()
	s.closed = true
	if s.tenure != nil {
		s.tenure.end()
	}
	for l := range s.listeners {
		_ = l.Close() // its owner may have closed it already
	}
	for k := range s.sockets {
		k.abort(nil)
	}
	s.mu.Unlock()
	s.goroutines.Wait()
}
