package mqi

import (
	"fmt"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// receive handles what arrives on a link, until the link fails.
func (c *Conn) receive(l *link) {
	var frame wire.Frame
	for {
		err := l.next(&frame)
		if err == nil {
			c.mu.Lock()
			err = c.handle(l, &frame)
			c.review()
			if err == nil {
				err = c.drained(l)
			}
			c.mu.Unlock()
		}
		if err != nil {
			l.abort(err)
			return
		}
	}
}

func (c *Conn) handle(l *link, f *wire.Frame) error {
	in := f.Decoder()
	switch f.Type {
	case wire.TypeDeliver:
		return c.consumers.delivered(l, f, &in)
	case wire.TypeSettled:
		return c.consumers.settled(l, &in)
	case wire.TypeEnded:
		var ended wire.Ended
		ended.Code(&in)
		if k := c.consumers.byID[ended.Consumer]; k != nil && in.Err() == nil {
			k.fail(&Error{Reason: ended.Reason, Detail: string(in.Bytes())})
		}
		return in.Err()
	case wire.TypeLeave:
		return c.leave(l, &in)
	case wire.TypeMove:
		return c.asked(l, &in)
	case wire.TypeStatus:
		return l.status(f)
	}
	k := l.calls[f.Sequence]
	switch {
	case k == nil || f.Type != wire.TypeDetail && f.Type != wire.TypeResult && !f.Type.IsReply() && !f.Type.IsXAReply():
		return fmt.Errorf("%w: a segment of type %#x answers no call", wire.ErrMalformed, uint8(f.Type))
	case f.Type == wire.TypeDetail:
		k.detail = string(f.Body)
		return nil
	case f.Type.IsXAReply():
		return c.xaAnswered(l, k, f, &in)
	default:
		return c.answered(l, k, f, &in)
	}
}

// answered ends a call with a standard reply or a Result.
func (c *Conn) answered(l *link, k *call, f *wire.Frame, in *wire.Codec) error {
	var api wire.API
	if f.Type == wire.TypeResult {
		wire.Word(in, &api.Reason)
	} else {
		api.Code(in)
	}
	switch failed := api.Reason.Completion() == mq.CompletionFailed; {
	case failed && f.Type == wire.TypeResult:
		k.detail = string(in.Bytes())
	case failed:
	case f.Type == wire.TypePut1.Reply(), f.Type == wire.TypePut.Reply():
		c.putAnswered(l, k, f.Type, in)
	case k.size > 0:
		copy(k.id[:], in.Data(int32(len(k.id))))
	default:
		k.handle, k.reply, k.order = api.Handle, f.Keep(in.Bytes()), f.Order
	}
	if in.Err() != nil {
		return in.Err()
	}
	err := refusal(api.Reason, k.detail)
	k.warning = when(err == nil, api.Reason)
	switch {
	case err != nil:
	case k.ifPersistent && !k.gotPersistent():
	case k.effect == syncpointGet && k.unit == c.unit.number:
		c.unit.state, k.work.mixed = unitOpen, true
	case k.effect == syncpointPut:
		k.work.accepted(k.put)
	}
	c.finish(l, k, err)
	return nil
}

// leave obeys the server's notice. The client starts nothing more on this link and lets what is
// under way finish, so that no call is interrupted.
func (c *Conn) leave(l *link, in *wire.Codec) error {
	var leave wire.Leave
	leave.Code(in)
	if in.Err() != nil {
		return in.Err()
	}
	cause := failure(leave.Reason, "%s ended the connection", l.address)
	if leave.Flags&wire.LeaveReconnect == 0 {
		c.end(cause)
	}
	l.leaving = cause
	l.cancelWaits(anyWait)
	c.consumers.withdraw(l)
	l.out.FlushAsync()
	return nil
}
