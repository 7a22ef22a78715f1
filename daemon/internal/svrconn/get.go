package svrconn

import (
	"context"
	"errors"
	"time"

	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// A getCall is one MQGET or REQUEST_MSGS.
type getCall struct {
	header wire.Header
	api    wire.API
	wire.Get
	object    *object
	selection uint16 // the index of a REQUEST_MSGS's
}

func (v *conversation) get(f *wire.Frame) error {
	g := &getCall{header: f.Header}
	in := f.Decoder()
	g.api.Code(&in)
	if g.Code(&in); in.Err() != nil {
		return in.Err()
	}
	return v.startGet(g)
}

func (v *conversation) startGet(g *getCall) error {
	var err error
	waits := g.GMO.Options&mq.GetWait != 0 && g.GMO.WaitMillis != 0
	if g.object, err = v.object(g.api.Handle); waits && g.GMO.WaitMillis < mq.WaitUnlimited {
		err = mq.WaitIntervalError
	}
	if err != nil {
		return v.answerGet(g, &qmgr.Message{}, err)
	}
	request := v.getRequest(g)
	if !v.sharesSocket() {
		atOnce := request
		atOnce.Options &^= mq.GetWait
		if message, err := g.object.Get(v.ctx, atOnce); !waits || !errors.Is(err, mq.NoMsgAvailable) {
			return v.answerGet(g, &message, err)
		}
	}
	return v.aside(g.header.Sequence, func(ctx context.Context) error {
		message, err := g.object.Get(ctx, request)
		return v.answerGet(g, &message, v.unlessCancelled(err))
	})
}

func (v *conversation) getRequest(g *getCall) qmgr.GetRequest {
	request := qmgr.GetRequest{
		Options: g.GMO.Options, Match: g.GMO.Match, MsgID: g.MD.MsgID, CorrelID: g.MD.CorrelID,
		GroupID: g.MD.GroupID, Sequence: g.MD.MsgSeqNumber, Offset: g.MD.Offset,
		Wait: time.Duration(g.GMO.WaitMillis) * time.Millisecond, MaxLength: int(g.Length),
		CCSID: g.MD.CCSID, Encoding: g.MD.Encoding, Call: g.header.Sequence,
	}
	// The application has accepted no cut but its buffer's, so what the channel cannot carry stays.
	if limit := v.longest(g); request.MaxLength > limit {
		request.MaxLength = limit
		request.Options &^= mq.GetAcceptTruncated
	}
	return request
}

// longest returns the most data that the answer to a get can hold.
func (v *conversation) longest(g *getCall) int {
	c := &v.socket.channel
	if g.header.Type == wire.TypeRequestMessages {
		return min(c.maxMessage, wire.MaxAsyncLength(c.segmentSize))
	}
	return c.maxMessage
}

// unlessCancelled makes a wait that the client has cancelled end like one that has run out.
func (v *conversation) unlessCancelled(err error) error {
	if errors.Is(err, context.Canceled) && v.ctx.Err() == nil {
		return mq.NoMsgAvailable
	}
	return err
}

func (v *conversation) answerGet(g *getCall, message *qmgr.Message, outcome error) error {
	if errors.Is(outcome, mq.TruncatedMsgFailed) && len(message.Body) < int(g.Length) {
		outcome = mq.Errorf(mq.DataLengthError, "the message has %d bytes and the channel's MAXMSGL is %d", message.Length, v.longest(g))
	}
	if g.header.Type == wire.TypeRequestMessages {
		return v.push(g, message, outcome)
	}
	if mq.ReasonOf(outcome).Completion() == mq.CompletionFailed {
		*message = qmgr.Message{}
	} else {
		g.MD.Descriptor, g.GMO.ResolvedName = message.Descriptor, g.object.ResolvedName()
	}
	g.GMO.GroupStatus = groupStatus(message.Descriptor.MsgFlags)
	g.Length, g.GMO.ReturnedLength = int32(message.Length), int32(len(message.Body))
	out, err := v.reply(&g.header, g.api.Handle, outcome)
	if err != nil {
		return err
	}
	g.Code(out)
	v.socket.out.End(message.Body)
	return nil
}

func groupStatus(flags int32) uint8 {
	switch {
	case flags&mq.FlagLastInGroup != 0:
		return 'L'
	case flags&mq.FlagInGroup != 0:
		return 'G'
	}
	return ' '
}

// await answers once a get would find a message.
func (v *conversation) await(f *wire.Frame) error {
	var await wire.Await
	in := f.Decoder()
	if await.Code(&in); in.Err() != nil {
		return in.Err()
	}
	sequence := f.Sequence
	o, err := v.object(await.Handle)
	if err != nil {
		return v.result(sequence, err, nil)
	}
	request := qmgr.GetRequest{
		Options: await.Options &^ mq.GetWait, Wait: time.Duration(await.WaitMillis) * time.Millisecond,
		Match: wire.Matching(await.MsgID, await.CorrelID, await.GroupID),
		MsgID: await.MsgID, CorrelID: await.CorrelID, GroupID: await.GroupID,
	}
	if err := o.Await(v.ctx, request); !errors.Is(err, mq.NoMsgAvailable) {
		return v.result(sequence, err, nil)
	}
	request.Options |= mq.GetWait
	return v.aside(sequence, func(ctx context.Context) error {
		return v.result(sequence, v.unlessCancelled(o.Await(ctx, request)), nil)
	})
}
