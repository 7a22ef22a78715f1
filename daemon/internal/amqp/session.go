package amqp

import (
	"math"

	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
)

// window is both of a session's own windows. Link credit and TCP are what pace a client.
const window = uint32(math.MaxInt32)

// A session is one queue manager connection, and so has one transaction at a time. Its channel and its
// links' handles have the numbers that the client has chosen for its own.
type session struct {
	*connection
	channel uint16
	conn    *qmgr.Conn // nil until the first link
	ended   bool
	links   map[uint32]endpoint
	// suspendedLinks holds the links that the client has detached, and whose deliveries it may still settle.
	suspendedLinks []*outgoing

	nextIncoming, nextOutgoing uint32 // transfer ids
	outgoingLimit              uint32 // the first transfer id beyond the peer's window
	nextDelivery               uint32
	unsettled                  map[uint32]delivery
	revokedBelow               uint32 // deliveries before this id may have gone back with their links
	delivering                 int    // links that have read messages and not yet sent them
	transferring               bool   // one of them is part of the way through a message

	unconfirmed []request // in the order of their confirms
	confirming  bool
	transaction *transaction
	declared    uint64
	committing  bool
	refusals    int // of commits, because of stale copies
}

func (c *connection) begin(f *codec.Frame) error {
	in := &f.Fields
	answers := !in.Next().IsNull()
	s := &session{connection: c, channel: f.Channel, links: map[uint32]endpoint{}, unsettled: map[uint32]delivery{}}
	s.nextIncoming, s.outgoingLimit = in.Required("next-outgoing-id"), min(in.Required("incoming-window"), window)
	in.Required("outgoing-window")
	switch {
	case in.Err() != nil:
		return in.Err()
	case answers:
		return codec.Errorf(codec.IllegalState, "a begin has a remote-channel, but the server has begun no session")
	case f.Channel >= maxSessions:
		return codec.Errorf(codec.FramingError,
			"channel %d is beyond channel-max: a connection has at most %d sessions", f.Channel, maxSessions)
	case c.sessions[f.Channel] != nil:
		return codec.Errorf(codec.IllegalState, "channel %d has a session already", f.Channel)
	}
	if err := c.memory.State.Claim(sessionCost); err != nil {
		return err
	}
	c.sessions[f.Channel] = s
	s.send(codec.Begin, s.channel, s.nextOutgoing, window, window, uint32(maxLinks-1))
	return nil
}

func (s *session) handle(f *codec.Frame) error {
	switch f.Descriptor {
	case codec.Attach:
		return s.attach(&f.Fields)
	case codec.Flow:
		return s.flow(&f.Fields)
	case codec.Transfer:
		return s.transfer(&f.Fields, f.Payload)
	case codec.Disposition:
		return s.disposition(&f.Fields)
	case codec.Detach:
		return s.detach(&f.Fields)
	default:
		s.drain()
		s.end(!f.Fields.Present())
		s.send(codec.End)
		return nil
	}
}

// endWithError ends the session once its requests are answered. The connection's other sessions go on.
func (s *session) endWithError(fault *codec.Error) error {
	if err := s.flushAcks(); err != nil {
		return err
	}
	s.drain()
	s.end(false)
	s.send(codec.End, fault)
	s.discarding[s.channel] = true
	return nil
}

func (s *session) send(performative codec.Descriptor, fields ...any) {
	s.connection.send(s.channel, codec.Composite(performative, fields...))
}

// end frees all that the session holds, and backs out its transaction.
func (s *session) end(orderly bool) {
	s.releaseSuspended()
	for _, l := range s.links {
		l.release(orderly)
	}
	if s.conn != nil {
		s.conn.Close()
	}
	if !s.ended {
		s.memory.State.Give(sessionCost + linkCost*len(s.links))
	}
	s.ended = true
	delete(s.sessions, s.channel)
	s.changed.Broadcast()
}

func (s *session) releaseSuspended() {
	for _, l := range s.suspendedLinks {
		l.release(true)
	}
	s.suspendedLinks = nil
}

func (s *session) eachOutgoing(do func(*outgoing)) {
	for _, l := range s.links {
		if l, ok := l.(*outgoing); ok {
			do(l)
		}
	}
}

// sendFlow tells the peer of the session's state, and of a link's if its fields are given.
func (s *session) sendFlow(link ...any) {
	s.send(codec.Flow, append([]any{s.nextIncoming, window, s.nextOutgoing, window}, link...)...)
}

// A flow is what a flow frame says of a link.
type flow struct {
	counted       bool
	count, credit uint32
	drain, echo   bool
}

func (s *session) flow(in *codec.Fields) error {
	limit := in.Uint("next-incoming-id", 0) + min(in.Required("incoming-window"), window)
	in.Required("next-outgoing-id")
	in.Required("outgoing-window")
	forLink := in.Present()
	handle := in.Uint("handle", 0)
	f := flow{counted: in.Present()}
	f.count, f.credit = in.Uint("delivery-count", 0), min(in.Uint("link-credit", 0), window)
	in.Skip(1)
	f.drain, f.echo = in.Bool("drain"), in.Bool("echo")
	if in.Err() != nil {
		return in.Err()
	}
	if !s.windowOpen() {
		s.changed.Broadcast()
	}
	s.outgoingLimit = limit
	if !forLink {
		if f.echo {
			s.sendFlow()
		}
		return nil
	}
	l, err := s.link(handle)
	if err == nil && !l.base().detached {
		l.flow(f)
	}
	return err
}

// serialDiff returns a minus b for serial numbers, which wrap around.
func serialDiff(a, b uint32) int { return int(int32(a - b)) }

func (s *session) windowOpen() bool { return serialDiff(s.outgoingLimit, s.nextOutgoing) > 0 }

func (s *session) link(handle uint32) (endpoint, error) {
	if l := s.links[handle]; l != nil {
		return l, nil
	}
	return nil, codec.Errorf(codec.UnattachedHandle, "channel %d has no link with handle %d", s.channel, handle)
}

// unlocked releases the connection's lock for a call that may wait.
func (c *connection) unlocked(call func() error) error {
	c.mu.Unlock()
	defer c.mu.Lock()
	return call()
}
