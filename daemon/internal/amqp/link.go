package amqp

import (
	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/daemon/internal/amqp/convert"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/mq"
)

// Roles, and settlement modes.
const (
	asSender, asReceiver = false, true

	sendUnsettled, sendSettled, sendMixed = 0, 1, 2
	settleFirst, settleSecond             = 0, 1
)

// An endpoint is an incoming or an outgoing link.
type endpoint interface {
	base() *link
	flow(flow)
	// release frees what the link holds, and may be repeated. With orderly the client has asked for it.
	release(orderly bool)
}

// A link is what the two kinds have in common.
type link struct {
	*session
	handle  uint32
	queue   *qmgr.Handle    // nil if it has none
	creator bool            // of that queue
	node    convert.Address // the dynamic node that it has made, if any
	durable string          // the name of its subscription, if that outlives it
	// count is the delivery count, and limit its value once all credit is used.
	count, limit uint32
	// detached says that the server has ended the link. Its handle is taken until the client has too.
	detached bool
	// suspended says that the client has detached the link, and may still settle its deliveries.
	suspended bool
}

func (l *link) base() *link { return l }

func (l *link) credit() int { return max(serialDiff(l.limit, l.count), 0) }

func (l *link) closeQueue() {
	if l.node.Name != "" {
		l.server.nodes.Delete(l.node)
	}
	if l.creator {
		delete(l.awaited, l.queue.Name())
	}
	if l.queue != nil {
		_ = l.queue.Close(0) // fails only if its connection has closed it
	}
}

// An attach is a client's request for a link.
type attach struct {
	name             string
	handle           uint32
	role             bool
	sendMode, settle uint32
	source, target   codec.Value
	count            uint32
	maxMessage       uint64
	desired          codec.Value
}

// A terminus is a source or a target.
type terminus struct {
	kind           codec.Descriptor
	address        string
	durability     uint32
	expiry         codec.Value
	dynamic        bool
	mode           string
	filters        codec.Value
	defaultOutcome codec.Value
	outcomes       codec.Value
	capabilities   codec.Value
}

func readTerminus(v codec.Value) (t terminus, err error) {
	var in codec.Fields
	t.kind, in = v.Composite()
	if t.kind != codec.Source && t.kind != codec.Target {
		return t, in.Err()
	}
	t.address, t.durability, t.expiry = in.Text("address"), in.Uint("durable", 0), in.Next()
	in.Skip(1)
	t.dynamic = in.Bool("dynamic")
	nodeProperties := in.Next()
	if t.kind == codec.Source {
		t.mode, t.filters, t.defaultOutcome, t.outcomes = in.Text("distribution-mode"), in.Next(), in.Next(), in.Next()
	}
	t.capabilities = in.Next()
	if in.Err() != nil {
		return t, in.Err()
	}
	return t, checkNodeProperties(nodeProperties)
}

func (t *terminus) isDurable() bool { return t.durability > 0 || t.expiry.Text() == "never" }

func (t *terminus) destination() convert.Address {
	return convert.ParseAddress(t.address, t.capabilities.Has("topic") || t.capabilities.Has("temporary-topic"))
}

func (s *session) attach(in *codec.Fields) (err error) {
	a := attach{name: in.Mandatory("name").Text("name"), handle: in.Required("handle")}
	a.role = in.Mandatory("role").Bool("role")
	a.sendMode, a.settle = in.Uint("snd-settle-mode", sendMixed), in.Uint("rcv-settle-mode", settleFirst)
	a.source, a.target = in.Next(), in.Next()
	in.Skip(2)
	a.count = in.Uint("initial-delivery-count", 0)
	a.maxMessage, _ = in.Next().Unsigned()
	in.Skip(1)
	a.desired = in.Next()
	switch {
	case in.Err() != nil:
		return in.Err()
	case len(a.name) > maxName || a.sendMode > sendMixed || a.settle > settleSecond:
		return codec.Errorf(codec.InvalidField,
			"a link's name has more than %d bytes, or its settlement mode does not exist", maxName)
	case a.handle >= maxLinks:
		return codec.Errorf(codec.FramingError,
			"handle %d is beyond handle-max: a session has at most %d links", a.handle, maxLinks)
	case s.links[a.handle] != nil:
		return codec.Errorf(codec.HandleInUse, "channel %d has a link with handle %d already", s.channel, a.handle)
	case s.conn == nil:
		if s.conn, err = s.connect(); err != nil {
			return err
		}
	}
	if err := s.memory.State.Claim(linkCost); err != nil { // A refused link would have to be kept too.
		return err
	}
	s.releaseSuspended()    // the new link may be for the same messages
	if a.role == asSender { //nolint:staticcheck // A role is a boolean only on the wire.
		return s.attachIncoming(&a)
	}
	return s.attachOutgoing(&a)
}

// fail ends a link for a cause of its own, and the connection for any other.
func fail(e endpoint, cause error) {
	l := e.base()
	switch {
	case l.detached:
	case fatal(cause):
		l.close(cause)
	case l.suspended:
		e.release(false)
	default:
		e.release(false)
		l.send(codec.Detach, l.handle, l.durable == "", condition(cause))
	}
}

func (s *session) detach(in *codec.Fields) error {
	handle, closing := in.Required("handle"), in.Bool("closed")
	if in.Err() != nil {
		return in.Err()
	}
	l, err := s.link(handle)
	if err != nil {
		return err
	}
	s.drain()
	if !l.base().detached {
		orderly := !in.Present()
		if out, ok := l.(*outgoing); ok && orderly && !closing && out.canSuspend() {
			out.suspend()
		} else {
			l.release(orderly)
		}
		if name := l.base().durable; name != "" && closing {
			if err = s.unlocked(func() error { return s.conn.Unsubscribe(name) }); fatal(err) {
				return err
			}
		}
		s.send(codec.Detach, handle, closing, condition(err))
	}
	delete(s.links, handle)
	s.memory.State.Give(linkCost)
	return nil
}

// openQueue opens what a terminus names. For a dynamic one it makes a queue from the channel's TMPMODEL,
// and gives the terminus its name.
func (l *link) openQueue(t *terminus, options mq.OpenOptions, selector string) (*qmgr.Handle, error) {
	s := l.session
	if t.dynamic && t.destination().Topic {
		l.nameTemporaryTopic(t)
	}
	if !t.dynamic || t.destination().Topic {
		return s.openAddress(t.destination(), options, selector)
	}
	h, err := s.openTarget(qmgr.Target{
		Type: mq.ObjectQueue, Name: s.definition.Text("TMPMODEL"), DynamicName: s.definition.Text("TMPQPRFX"),
		Selector: selector, Temporary: true,
	}, options)
	if err == nil {
		l.nameDynamicNode(t, h.Name())
		l.creator = true
		s.awaited[t.address] = 0
	}
	return h, err
}

func (s *session) openAddress(to convert.Address, options mq.OpenOptions, selector string) (*qmgr.Handle, error) {
	target := qmgr.Target{Type: mq.ObjectQueue, Name: to.Name, QMgr: to.QueueManager, Selector: selector}
	switch {
	case to.Topic:
		target = s.topicTarget(to.Name)
	case to.Name == "" || len(to.Name) > maxName:
		return nil, mq.Errorf(mq.UnknownObjectName, "the address is missing, or has more than %d bytes", maxName)
	}
	return s.openTarget(target, options)
}

// openTarget releases the connection's lock while it opens.
func (s *session) openTarget(target qmgr.Target, options mq.OpenOptions) (*qmgr.Handle, error) {
	s.mu.Unlock()
	defer s.mu.Lock()
	return s.conn.Open(target, options)
}
