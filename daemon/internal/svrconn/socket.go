package svrconn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/daemon/internal/budget"
	"github.com/troika-mq/troika/daemon/internal/listener"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// How much a client may leave unread before its requests are left unread too: once admitted, while the memory for
// answers is used up, and before it is admitted.
const maxBacklog, tightBacklog, pendingBacklog = 4 << 20, 64 << 10, 16 << 10

// socketCost is the memory of an admitted socket's goroutines and buffer, besides what the queue manager charges.
const socketCost = 12 << 10

// A socket is one client's network connection. One goroutine reads it and makes most of its calls.
type socket struct {
	server     *Server
	conn       *listener.Conn
	in         *wire.Reader
	out        *wire.Writer
	memory     budget.Client
	ctx        context.Context
	cancel     context.CancelCauseFunc
	goroutines sync.WaitGroup
	done       chan struct{}

	received atomic.Uint64
	calls    atomic.Uint64
	lastCall atomic.Int64 // in seconds since 1970
	waits    atomic.Int32 // its tasks and consumers
	reading  atomic.Bool  // the socket's goroutine is waiting for the client
	stopping atomic.Bool  // STOP CHANNEL has asked for its end

	// The socket's goroutine alone writes these, and only while no conversation is connected.
	tenure  *tenure
	channel channel
	agreed  bool
	user    string

	// These belong to the socket's goroutine.
	screened      *tenure                       // the tenure whose BLOCKADDR rules it has passed
	credentials   map[uint32]access.Credentials // for each conversation's next MQCONN
	conversations map[uint32]*conversation
	settling      *consumer   // the one whose settlements are being batched
	release       func() bool // unties the socket from its tenure

	// Guarded by the Server's mu.
	control      wire.Header // for segments that belong to no call
	connected    []*conversation
	askedToLeave bool
	liveness     liveness
	// admittedOn is the channel, once a conversation has connected.
	admittedOn string
	charged    bool // with socketCost
}

func newSocket(s *Server, conn *listener.Conn) *socket {
	k := &socket{
		server: s, conn: conn, out: wire.NewWriter(conn.Socket), done: make(chan struct{}),
		conversations: map[uint32]*conversation{}, credentials: map[uint32]access.Credentials{},
	}
	k.in = wire.NewReader(k, wire.SmallLimit)
	k.ctx, k.cancel = context.WithCancelCause(conn.Context)
	k.memory = s.Acceptor.Budget().Open(k.ctx, budget.Peer{
		Receiving: k.receiving, Sending: k.sending, Abort: k.abort,
	})
	k.in.SetMeter(k.memory.In)
	k.out.SetMeter(k.memory.Out)
	return k
}

// receiving is a budget.Progress. Unread answers also keep the socket from freeing what it has read.
func (k *socket) receiving() (bytes uint64, awaitsClient bool) {
	return k.received.Load() + k.out.Written(), k.reading.Load() || k.out.Writing()
}

// sending is a budget.Progress. What is queued and not yet flushed is no fault of the client's.
func (k *socket) sending() (bytes uint64, awaitsClient bool) { return k.out.Written(), k.out.Writing() }

func (k *socket) isLocal() bool { return k.conn.Unix != nil }

// abort closes the socket. A cause that is not nil goes to the error log.
func (k *socket) abort(cause error) {
	k.cancel(cause)
	k.out.Close()
}

// Read is called when the buffered requests have all been handled, which is the moment to send
// what they have produced, together.
func (k *socket) Read(p []byte) (int, error) {
	if err := k.flushSettlements(); err != nil {
		return 0, err
	}
	k.out.Flush()
	return k.receive(p)
}

// A partnerSource reads the socket for a channel between queue managers, which flushes by its own rules.
type partnerSource struct{ socket *socket }

func (s partnerSource) Read(p []byte) (int, error) { return s.socket.receive(p) }

func (k *socket) receive(p []byte) (int, error) {
	k.reading.Store(true)
	n, err := k.conn.In.Read(p)
	k.reading.Store(false)
	k.received.Add(uint64(n))
	return n, err
}

func (k *socket) serve() {
	var f wire.Frame
	err := k.open()
	for err == nil {
		if err = k.in.Next(&f); err == nil {
			err = k.handle(&f)
		}
		if err == nil && k.stopping.Load() {
			k.leaveChannel(false)
		}
		if err == nil {
			err = k.out.WaitBelow(k.ctx, k.backlogLimit())
		}
	}
	k.finish(err)
}

func (k *socket) backlogLimit() int {
	switch {
	case len(k.connected) == 0:
		return pendingBacklog
	case k.memory.Out.Tight():
		return tightBacklog
	default:
		return maxBacklog
	}
}

// errClosing ends a socket in good order, once its last frames have been sent.
var errClosing = errors.New("the channel is closing")

func (k *socket) finish(err error) {
	if k.ctx.Err() != nil {
		err = context.Cause(k.ctx)
	}
	k.cancel(nil)
	for _, v := range k.conversations {
		v.end()
	}
	if !errors.Is(err, errClosing) && !listener.IsDisconnect(err) && !fatal(err) {
		k.warn("AMQ9209E: A client's connection was closed.", "cause", err)
	}
	switch {
	case errors.Is(err, wire.ErrTooLong):
		k.sendStatus(wire.StatusMessageLength)
		k.linger()
	case errors.Is(err, wire.ErrMalformed) && k.agreed:
		k.sendStatus(wire.StatusProtocolError)
		k.linger()
	case errors.Is(err, errClosing), k.wasStopped(err):
		k.linger()
	}
	k.out.Close()
	k.goroutines.Wait()
	k.in.Close()
	k.memory.Close()
	k.conn.Release()
	if k.release != nil {
		k.release()
	}
	k.server.mu.Lock()
	delete(k.server.sockets, k)
	k.addTraffic(k.server.pastTraffic)
	k.server.mu.Unlock()
	close(k.done)
}

// warn logs a fault of this connection.
func (k *socket) warn(message string, more ...any) {
	k.server.Acceptor.Warn(message, append([]any{"address", k.conn.Address}, k.describe(more...)...)...)
}

// describe returns the attributes by which the error log names this client besides its address, and then more.
func (k *socket) describe(more ...any) (attrs []any) {
	if k.channel.name != "" {
		attrs = append(attrs, "channel", k.channel.name)
	}
	if k.user != "" {
		attrs = append(attrs, "user", k.user)
	}
	return append(attrs, more...)
}

// linger lets the client read our last frames. Closing with its requests unread would reset the
// connection, and it could lose them.
func (k *socket) linger() {
	deadline := time.Now().Add(leaveTimeout)
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	k.server.mu.Lock()
	k.liveness.wantsHeartbeats = false
	k.server.mu.Unlock()
	half, ok := k.conn.Socket.(interface{ CloseWrite() error })
	if err := k.out.WaitBelow(ctx, 0); err != nil || !ok {
		return
	}
	_ = half.CloseWrite() // if either of these fails, so does the read
	_ = k.conn.Socket.SetReadDeadline(deadline)
	_, _ = io.Copy(io.Discard, k.conn.Socket)
}

// sendStatus queues a STATUS that closes the channel.
func (k *socket) sendStatus(code wire.StatusCode) {
	k.server.mu.Lock()
	defer k.server.mu.Unlock()
	k.status(code)
}

// status needs the Server's mu.
func (k *socket) status(code wire.StatusCode) {
	h := k.control
	if h.Order == 0 {
		h = wire.Header{Shape: wire.Plain, Order: wire.LittleEndian}
	}
	h.Type, h.Flags = wire.TypeStatus, wire.FlagError|wire.FlagCloseChannel
	code.Code(k.out.Begin(h))
	k.out.End(nil)
}

// reconnectable needs the Server's mu.
func (k *socket) reconnectable() bool {
	return slices.ContainsFunc(k.connected, func(v *conversation) bool { return v.reconnectable })
}

// askToLeave asks the client to leave; tick ends the socket if it does not. It needs the Server's mu.
func (k *socket) askToLeave(reason mq.Reason, reconnect bool) {
	if k.askedToLeave {
		return
	}
	k.askedToLeave = true
	leave := wire.Leave{Reason: reason}
	if reconnect {
		leave.Flags = wire.LeaveReconnect
	}
	told := false
	for _, v := range k.connected {
		if v.has(wire.FeatureSession) {
			leave.Code(v.begin(wire.TypeLeave, 0))
			k.out.End(nil)
			told = true
		}
	}
	switch {
	case told:
	case reconnect: // other clients reconnect when their connection breaks
		k.abort(nil)
	case reason == mq.ConnectionStopping:
		k.status(wire.StatusClosedByUser)
	default:
		k.status(wire.StatusEnding)
	}
	k.out.FlushAsync()
}

func protocolError(format string, args ...any) error {
	return fmt.Errorf("%w: %s", wire.ErrMalformed, fmt.Sprintf(format, args...))
}

// handle acts on one frame. An error ends the socket.
func (k *socket) handle(f *wire.Frame) error {
	if !k.agreed {
		return k.negotiate(f)
	}
	switch f.Type {
	case wire.TypeSettle, wire.TypePutAsync, wire.TypeCredit, wire.TypeReceived:
	default:
		if err := k.flushSettlements(); err != nil {
			return err
		}
	}
	switch f.Type {
	case wire.TypeHeartbeat:
		if f.Flags&wire.FlagConfirm != 0 {
			k.answer(f, wire.TypeHeartbeat, 0)
			k.out.End(nil)
		}
		return nil
	case wire.TypeStatus:
		return closeIfAsked(f)
	case wire.TypeUserID:
		return k.identify(f)
	case wire.TypeConnAuth:
		return k.takeCredentials(f)
	case wire.TypeSocketAction:
		return k.socketAction(f)
	}
	v := k.conversations[f.Conversation]
	if k.isFirst(f.Conversation) {
		v = k.startConversation(f.Header)
	}
	if v == nil {
		return protocolError("conversation %d was not started", f.Conversation)
	}
	k.lastCall.Store(time.Now().Unix())
	k.calls.Add(1)
	return v.handle(f)
}

// isFirst reports whether a conversation is the one that starts without a socket action, and has yet to.
func (k *socket) isFirst(conversation uint32) bool {
	return len(k.conversations) == 0 && conversation <= 1
}

// answer begins a frame in the form of f.
func (k *socket) answer(f *wire.Frame, t wire.Type, flags wire.Flags) *wire.Codec {
	h := f.Header
	h.Type, h.Flags, h.Encoding = t, flags, 0
	return k.out.Begin(h)
}

func closeIfAsked(f *wire.Frame) error {
	if f.Flags&wire.FlagCloseChannel != 0 {
		return errClosing
	}
	return nil
}

func (k *socket) socketAction(f *wire.Frame) error {
	var action wire.SocketAction
	if err := f.Decode(action.Code); err != nil {
		return err
	}
	switch v := k.conversations[action.Conversation]; {
	case action.Kind == wire.ActionEnd:
		if v != nil {
			v.end()
			delete(k.conversations, action.Conversation)
			delete(k.credentials, action.Conversation)
		}
		return closeIfAsked(f)
	case action.Kind != wire.ActionStart:
		return protocolError("socket action %d", action.Kind)
	case v != nil || len(k.conversations) >= k.channel.conversations:
		return protocolError("conversation %d exists, or exceeds the %d agreed", action.Conversation, k.channel.conversations)
	}
	v := k.startConversation(wire.Header{Shape: wire.Shared, Order: f.Order, Conversation: action.Conversation})
	action.Kind = wire.ActionStarted
	action.Code(v.begin(wire.TypeSocketAction, 0))
	k.out.End(nil)
	return nil
}
