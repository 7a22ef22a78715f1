package mqi

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// A Conn is a connection to a queue manager. It outlives the sockets that carry it: while it is
// reconnecting, calls wait.
type Conn struct {
	dialer   *dialer
	sessions *sessionGroup
	wrapper  any
	// primary says that Connect made it, rather than Session.
	primary bool
	session [16]byte
	stop    context.CancelFunc // ends a reconnection
	ended   chan struct{}      // closed when run returns

	// mu guards what follows, and the mutable fields of links, calls, queues and consumers.
	mu           sync.Mutex
	link         *link  // nil while reconnecting, and at the end
	err          error  // why the connection has ended for good
	closing      bool   // Close is waiting for outcomes
	closeErr     error  // Close could not learn one
	committing   int    // commits that are waiting for the unit's gets
	changed      signal // link, err, closing or committing has changed
	queueManager string
	address      string
	sequence     uint64
	unit         unit
	branches     branchSet
	window       window
	tracker      tracker
	queues       queueSet
	consumers    consumerSet
	boundary     *boundary // while a move waits for one
}

// Connect connects to the named queue manager. The names "" and "*" accept whichever answers, and
// with Options.Local they mean the host's default one. The context bounds this call only.
func Connect(ctx context.Context, queueManager string, opts Options) (*Conn, error) {
	d, err := newDialer(queueManager, opts)
	if err != nil {
		return nil, err
	}
	l, err := d.connect(ctx)
	if err != nil {
		return nil, err
	}
	c := newConn(d, newSessionGroup(d.session))
	c.primary, c.session = true, d.session
	if all := d.Balancing.Type == BalanceRequestReply; all || d.Reconnect == ReconnectAny && !d.Balancing.Stay {
		c.sessions.replies = newReplies(all)
	}
	c.sessions.hold(c, l)
	return c, c.start(ctx, l)
}

func newConn(d *dialer, f *sessionGroup) *Conn {
	c := &Conn{
		dialer: d, sessions: f, ended: make(chan struct{}), tracker: tracker{on: d.Reconnect != ReconnectOff},
		queues: queueSet{}, consumers: consumerSet{byID: map[wire.ConsumerID]*Consumer{}},
	}
	if d.Wrap != nil {
		c.wrapper = d.Wrap(c)
	}
	return c
}

// Wrapper returns what Options.Wrap has made for the connection.
func (c *Conn) Wrapper() any { return c.wrapper }

// start puts the first link to use, unless the session group has been closed.
func (c *Conn) start(ctx context.Context, l *link) error {
	var life context.Context
	life, c.stop = context.WithCancel(context.WithoutCancel(ctx))
	c.link, c.queueManager, c.address = l, l.queueManager, l.address
	joined := c.sessions.join(c)
	go c.run(life, l)
	if !joined {
		err := c.close()
		return cmp.Or(err, errClosed())
	}
	return nil
}

// QueueManager returns the name of the queue manager that the connection last reached.
func (c *Conn) QueueManager() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.queueManager
}

// Address returns the instance that the connection last reached: "host(port)", or a socket's path.
func (c *Conn) Address() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.address
}

// Err returns why the connection has ended for good, or nil.
func (c *Conn) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// Options returns those in effect, with their defaults filled in.
func (c *Conn) Options() Options { return c.dialer.Options }

// Tag returns the connection tag, which a connection shares with its sessions.
func (c *Conn) Tag() [16]byte { return c.sessions.tag }

// outcomeTimeout is how long an outcome is waited for on behalf of a caller who is leaving.
const outcomeTimeout = 10 * time.Second

// Close backs out an open unit of work and ends the connection, with the sessions of one that Connect
// returned. It first waits, for up to 10 seconds and through a reconnection, for the outcome of the
// calls under way, and returns mq.CallInterrupted if one stays unknown. It may be called again.
func (c *Conn) Close() error {
	if c.primary {
		defer func() { <-c.ended }()
		return c.sessions.close()
	}
	return c.close()
}

func (c *Conn) close() error {
	ctx, cancel := context.WithTimeout(context.Background(), outcomeTimeout)
	defer cancel()
	c.mu.Lock()
	if c.unusable() != nil {
		c.mu.Unlock()
		<-c.ended
		return nil
	}
	c.closing = true
	c.changed.raise()
	for c.err == nil && c.tracker.busy() && ctx.Err() == nil {
		_ = c.waitUnlocked(ctx, &c.tracker.idle)
	}
	if l := c.link; l != nil && c.err == nil {
		l.cancelWaits(anyWait)
		c.consumers.withdraw(l)
		c.sendEmpty(l, &call{}, wire.TypeBackout) // MQDISC alone would commit
		c.sendEmpty(l, &call{then: func(*call) { l.abort(c.err) }}, wire.TypeDisconnect)
		l.out.FlushAsync()
		defer context.AfterFunc(ctx, func() { l.abort(failure(mq.ConnectionBroken, "no answer to the disconnect")) })()
	}
	c.end(errClosed())
	c.mu.Unlock()
	c.stop()
	<-c.ended
	return c.closeErr
}

// end ends the connection for good. The first cause stands.
func (c *Conn) end(cause error) {
	c.err = cmp.Or(c.err, cause)
	c.changed.raise()
	c.window.room.raise()
	c.tracker.idle.raise()
	for _, k := range c.consumers.byID {
		k.arrived.raise()
	}
}

// A signal wakes the goroutines that wait for a change made under Conn.mu. It costs nothing while
// none does.
type signal struct{ waiters chan struct{} }

func (s *signal) channel() <-chan struct{} {
	if s.waiters == nil {
		s.waiters = make(chan struct{})
	}
	return s.waiters
}

func (s *signal) raise() {
	if s.waiters != nil {
		close(s.waiters)
		s.waiters = nil
	}
}

// waitUnlocked releases mu until s is raised or ctx ends.
func (c *Conn) waitUnlocked(ctx context.Context, s *signal) error {
	raised := s.channel()
	c.mu.Unlock()
	defer c.mu.Lock()
	select {
	case <-raised:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func errClosed() error { return failure(mq.HConnError, "the connection was closed") }

// unusable says why the connection takes no more calls.
func (c *Conn) unusable() error {
	if c.err == nil && c.closing {
		return errClosed()
	}
	return c.err
}

// usable returns the link on which a call may be sent, waiting out a reconnection. It needs mu.
func (c *Conn) usable(ctx context.Context) (*link, error) {
	for {
		if err := cmp.Or(c.unusable(), ctx.Err()); err != nil {
			return nil, err
		}
		if c.link != nil && c.link.leaving == nil {
			return c.link, nil
		}
		if err := c.waitUnlocked(ctx, &c.changed); err != nil {
			return nil, err
		}
	}
}
