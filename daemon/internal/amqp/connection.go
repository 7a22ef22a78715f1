package amqp

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/daemon/internal/balance"
	"github.com/troika-mq/troika/daemon/internal/listener"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/catalog"
)

const (
	// maxFrameSize is the largest frame, in either direction.
	maxFrameSize = 64 << 10
	// maxBacklog is how much may wait to be written before the connection's work waits too.
	maxBacklog = 1 << 20
	// maxSessions and maxLinks bound the channel numbers, and each session's handles.
	maxSessions, maxLinks = 1024, 1024
	// lingerTimeout is how long a peer has to read the close frame. Closing the socket before then could
	// reset it, and destroy answers that the peer has yet to read.
	lingerTimeout = 2 * time.Second
	// writeTimeout is how long a peer has to read one backlog.
	writeTimeout = 2 * time.Minute
)

// A connection has a goroutine that reads and one that writes. Each session that puts or settles has
// one for confirms, and each link that delivers has one.
type connection struct {
	server     *Server
	port       *port
	accepted   *listener.Conn
	tcp        net.Conn
	socket     net.Conn // tcp, or TLS over it
	in         *bufio.Reader
	ctx        context.Context // ends when nothing more will be queued for the peer
	cancel     context.CancelFunc
	goroutines sync.WaitGroup
	wake       chan struct{}

	// These are set by the handshake.
	definition                      *catalog.Object
	caller                          *access.Caller
	container, application, product string
	tag                             [16]byte
	idleTimeout, heartbeat          time.Duration
	frameSize, maxMessage           int

	mu             sync.Mutex
	changed        sync.Cond // the backlog, a window or what is unconfirmed has shrunk, or something has ended
	own            *qmgr.Conn
	out            []byte
	writing        int
	closed         bool
	sessions       map[uint16]*session
	discarding     map[uint16]bool // channels whose session the server has ended, until the client ends it too
	partial        int             // bytes of messages that have begun to arrive
	buffered       int             // bytes of messages that links have read and not yet queued
	acks           acks
	awaited        replies
	subscribed     bool // so a move would leave a subscription and its messages behind
	usage          balance.Usage
	cancelMove     func() // has Move withdraw its redirect
	leaveBalancing func() // takes it out of its application's instances
	received, sent uint64
	quiescing
	metering
}

func newConnection(s *Server, p *port, conn *listener.Conn) *connection {
	c := &connection{
		server: s, port: p, accepted: conn, tcp: conn.Socket, socket: conn.Socket, frameSize: maxFrameSize,
		wake: make(chan struct{}, 1), sessions: map[uint16]*session{}, discarding: map[uint16]bool{},
		awaited: replies{}, leaveBalancing: func() {},
	}
	c.changed.L = &c.mu
	c.ctx, c.cancel = context.WithCancel(conn.Context)
	return c
}

func (c *connection) warn(message string, attributes ...any) {
	c.accepted.Reporter("channel", c.port.channel)(message, attributes...)
}

func (c *connection) serve() {
	defer c.accepted.Release()
	c.openAccounts()
	defer c.memory.Close()
	if err := c.handshake(); err == nil {
		c.mu.Lock()
		err = c.open()
		c.goroutines.Go(c.write)
		for err == nil && !c.closed {
			err = c.step()
		}
		c.end(err)
		c.mu.Unlock()
	} else {
		c.shutWrites()
	}
	_, _ = io.Copy(io.Discard, c.tcp) // until the peer closes, or lingerTimeout
	c.goroutines.Wait()
}

// step handles one frame. It is called with the lock held, and gives it up to wait.
func (c *connection) step() error {
	if !codec.HasFrame(c.in) {
		if err := c.flushAcks(); err != nil {
			return err
		}
		c.advanceQuiesce()
		c.flush()
		c.awaitRoom()
		if c.closed {
			return nil
		}
		var deadline time.Time
		if c.idleTimeout > 0 {
			deadline = time.Now().Add(c.idleTimeout)
		}
		_ = c.tcp.SetReadDeadline(deadline) // the read fails too
	}
	f, err := c.readFrame()
	if err == nil {
		err = c.awaitMemoryFor(f.Payload)
	}
	defer c.chargePartial()
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded) && !c.closed:
		return codec.Errorf(codec.ResourceLimitExceeded,
			"the client was silent for %v, the idle timeout of the channel's AMQPKA", c.idleTimeout)
	case err != nil:
		return err
	case c.closed || c.ignoresInput || f.Descriptor == codec.Unknown:
		return nil
	}
	if err := c.handle(&f); err != nil {
		return err
	}
	if c.closeCause != nil {
		err = c.flushAcks()
		c.advanceQuiesce()
	}
	return err
}

func (c *connection) readFrame() (codec.Frame, error) {
	c.mu.Unlock()
	defer c.mu.Lock()
	f, err := codec.ReadFrame(c.in)
	if err == nil && f.Type != codec.TypeAMQP {
		err = codec.Errorf(codec.FramingError, "a frame has type %d", f.Type)
	}
	return f, err
}

func (c *connection) handle(f *codec.Frame) error {
	if f.Descriptor != codec.Disposition && f.Descriptor != codec.Flow {
		if err := c.flushAcks(); err != nil || c.ignoresInput {
			return err
		}
	}
	s := c.sessions[f.Channel]
	switch {
	case f.Descriptor == codec.Close:
		return c.onClose(!f.Fields.Present())
	case c.discarding[f.Channel]:
		if f.Descriptor == codec.End {
			delete(c.discarding, f.Channel)
		}
		return nil
	case f.Descriptor == codec.Begin:
		return c.begin(f)
	case f.Descriptor < codec.Attach || f.Descriptor > codec.End:
		return codec.Errorf(codec.IllegalState, "performative %#x has no place on an open connection", uint64(f.Descriptor))
	case s == nil:
		return codec.Errorf(codec.IllegalState, "channel %d has no session", f.Channel)
	}
	err := s.handle(f)
	if fault, ok := errors.AsType[*codec.Error](err); ok && fault.Condition == codec.UnattachedHandle {
		return s.endWithError(fault)
	}
	return err
}

// onClose answers once the client's work is durable and its client id is free.
func (c *connection) onClose(orderly bool) error {
	for _, s := range c.sessions {
		s.drain()
		s.end(orderly)
	}
	c.server.unregister(c)
	c.close(nil)
	return nil
}

// end closes the connection and its sessions, when the reading goroutine has finished.
func (c *connection) end(cause error) {
	if fault, ok := errors.AsType[*codec.Error](cause); ok && !c.closed {
		c.warn("AMQ9504E: An AMQP connection was closed.", "application", c.application, "cause", fault)
	}
	_ = c.flushAcks() // so that messages which the client has accepted do not come again
	c.close(cause)
	for _, s := range c.sessions {
		s.end(false)
	}
	c.server.unregister(c)
}

// close queues the last frame and backs out the client's work. It needs the lock.
func (c *connection) close(cause error) {
	if c.closed {
		return
	}
	c.send(0, codec.Composite(codec.Close, c.describeLosses(condition(cause))))
	c.closed = true
	c.leaveBalancing()
	c.cancel()
	_ = c.tcp.SetDeadline(time.Now().Add(lingerTimeout)) // it may be closed
	for _, s := range c.sessions {
		if s.conn != nil {
			s.conn.Close()
		}
	}
	if c.own != nil {
		c.own.Close()
	}
	if c.timer != nil {
		c.timer.Stop()
	}
	c.changed.Broadcast()
	c.flush()
}

// send queues a frame, which goes out after the next flush.
func (c *connection) send(channel uint16, performative codec.Described, payload ...[]byte) {
	if c.closed {
		return
	}
	bytes := transferOverhead
	for _, part := range payload {
		bytes += len(part)
	}
	c.growOut(bytes)
	start := len(c.out)
	c.out = codec.AppendFrame(c.out, codec.TypeAMQP, channel, performative, payload...)
	size := len(c.out) - start
	if size > c.frameSize && performative.Descriptor != codec.Close && performative.Descriptor != codec.Open {
		c.out = c.out[:start]
		c.close(codec.Errorf(codec.FrameSizeTooSmall,
			"an answer has %d bytes, and the client's max-frame-size is %d", size, c.frameSize))
	}
}

func (c *connection) flush() {
	if len(c.out) > 0 || c.closed {
		signal(c.wake)
	}
}

func (c *connection) hasRoom() bool { return len(c.out)+c.writing < c.backlogLimit() }

func (c *connection) awaitRoom() {
	for len(c.out)+c.writing >= 2*c.backlogLimit() && !c.closed {
		c.changed.Wait()
	}
}

// write sends whatever has gathered during the last write, and the heartbeats.
func (c *connection) write() {
	var beats <-chan time.Time
	if c.heartbeat > 0 {
		ticker := time.NewTicker(c.heartbeat)
		defer ticker.Stop()
		beats = ticker.C
	}
	var spare []byte
	for {
		beat := false
		select {
		case <-c.wake:
		case <-beats:
			beat, spare = true, nil
		}
		c.mu.Lock()
		if beat && len(c.out) == 0 && !c.closed {
			c.out = codec.AppendFrame(nil, codec.TypeAMQP, 0, nil)
		}
		batch, last := c.out, c.closed
		c.out, c.writing = spare[:0], len(batch)
		if !last {
			_ = c.tcp.SetWriteDeadline(time.Now().Add(writeTimeout)) // the write fails too
		}
		c.mu.Unlock()
		err := c.writeBatch(batch)
		c.mu.Lock()
		c.writing, spare = 0, recycle(batch)
		c.changed.Broadcast()
		if err != nil {
			c.close(err)
		}
		c.mu.Unlock()
		if last || err != nil {
			c.shutWrites()
			return
		}
	}
}

func (c *connection) shutWrites() {
	if half, ok := c.socket.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite() // the peer may have gone
	}
	_ = c.tcp.SetDeadline(time.Now().Add(lingerTimeout))
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
