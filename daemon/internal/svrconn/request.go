package svrconn

import (
	"crypto/rand"
	"sync/atomic"

	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// A requester is what a handle remembers between REQUEST_MSGS.
type requester struct {
	selection wire.Selection // the client sends it only when it changes
	pushed    atomic.Uint32
}

// requestMessages is the get of IBM's clients on a shared conversation.
func (v *conversation) requestMessages(f *wire.Frame) error {
	var request wire.MessageRequest
	in := f.Decoder()
	if request.Code(&in); in.Err() != nil {
		return in.Err()
	}
	// How a client starts, stops and fences a stream of messages is not published, and a wrong guess
	// would take messages that no application sees.
	if request.Flags&wire.RequestOne == 0 {
		return protocolError("a request for a stream of messages: the listeners and read-ahead of IBM's clients are not served")
	}
	var s wire.Selection
	if o := v.objects[request.Handle]; o != nil {
		if request.Flags&wire.RequestSelection != 0 {
			o.selection = request.Selection
		}
		s = o.selection
	}
	g := &getCall{header: f.Header, api: wire.API{Handle: request.Handle}, selection: s.Index}
	g.GMO = wire.GMO{Options: request.Options, WaitMillis: request.WaitMillis, Match: s.Match}
	g.MD = wire.MD{Version: 2, Descriptor: mq.Descriptor{
		MsgID: s.MsgID, CorrelID: s.CorrelID, GroupID: s.GroupID, MsgSeqNumber: s.Sequence, Offset: s.Offset,
		CCSID: s.CCSID, Encoding: s.Encoding,
	}}
	if s.MDVersion == 1 {
		g.MD.Version = 1
	}
	if g.Length = request.MaxLength; g.Length == -1 {
		g.Length = mq.MaxMessageLength
	}
	return v.startGet(g)
}

// push answers a REQUEST_MSGS.
func (v *conversation) push(g *getCall, message *qmgr.Message, outcome error) error {
	if fatal(outcome) {
		return outcome
	}
	h, out, reason := g.header, v.socket.out, mq.ReasonOf(outcome)
	h.Encoding = 0
	if reason.Completion() == mq.CompletionFailed {
		h.Type, h.Flags = wire.TypeNotification, wire.FlagsWhole
		(&wire.Notification{Handle: g.api.Handle, Kind: wire.NotifyCheckMessage, Reason: reason}).Code(out.Begin(h))
		out.End(nil)
		return nil
	}
	m := wire.AsyncMessage{
		Handle: g.api.Handle, Index: g.object.pushed.Add(1), GlobalIndex: v.pushed.Add(1), Selection: g.selection,
		Reason: reason, Length: int32(message.Length), MD: wire.MD{Version: g.MD.Version, Descriptor: message.Descriptor},
	}
	_, _ = rand.Read(m.Token[:]) // it never fails
	if m.Index == 1 {
		m.ResolvedName = g.object.ResolvedName()
	}
	out.Push(h, m, message.Body)
	return nil
}
