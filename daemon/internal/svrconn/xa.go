package svrconn

import (
	"context"
	"errors"
	"time"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// xa serves an XA call. A call whose outcome is unknown gets no reply, which a client takes for XAER_RMFAIL.
func (v *conversation) xa(f *wire.Frame) error {
	header, request := f.Header, wire.XARequest{Type: f.Type}
	if err := f.Decode(request.Code); err != nil {
		return err
	}
	if request.Type == wire.TypeXAEnd { // A confirm that was lost after this reply could not be made up for.
		if err := v.pipeline.drain(); err != nil {
			return err
		}
	}
	v.setSequence(f.Sequence)
	return v.perform(func(context.Context) error {
		if request.Type != wire.TypeXARecover {
			return v.replyXA(header, request.XA, v.callXA(&request), nil)
		}
		xids, err := v.recover(request.Flags, int(request.Count))
		if err != nil {
			return v.replyXA(header, request.XA, err, nil)
		}
		return v.replyXA(header, request.XA, nil, &xids)
	})
}

func (v *conversation) callXA(r *wire.XARequest) error {
	switch xa := v.conn.XA(); {
	case r.Type == wire.TypeXAStart:
		return xa.Start(r.XID, r.Flags, time.Duration(r.Timeout)*time.Second)
	case r.Type == wire.TypeXAEnd:
		return xa.End(r.XID, r.Flags)
	case r.Type == wire.TypeXAPrepare:
		return xa.Prepare(r.XID, r.Flags)
	case r.Type == wire.TypeXACommit:
		return xa.Commit(r.XID, r.Flags)
	case r.Type == wire.TypeXARollback:
		return xa.Rollback(r.XID, r.Flags)
	case r.Type == wire.TypeXAForget:
		return xa.Forget(r.XID, r.Flags)
	case r.Type == wire.TypeXAComplete:
		return mq.XAErrorf(mq.XAProtocol, "no call is asynchronous, so there is none to complete")
	case r.Flags&mq.XAAsync != 0:
		return mq.XANoAsync
	case r.Type == wire.TypeXAClose && xa.Associated():
		return mq.XAErrorf(mq.XAProtocol, "the connection is working on a branch")
	default:
		return nil
	}
}

// recover returns the next branches of a scan, whose start takes a snapshot.
func (v *conversation) recover(flags mq.XAFlags, count int) (wire.XIDs, error) {
	switch starts := flags&mq.XAStartScan != 0; {
	case flags&^(mq.XAStartScan|mq.XAEndScan) != 0 || count < 0:
		return nil, mq.XAErrorf(mq.XAInvalid, "flags %#x or count %d do not suit xa_recover", uint32(flags), count)
	case starts:
		all, err := v.conn.XA().Recover()
		if err != nil {
			return nil, err
		}
		v.scan = &all
	case v.scan == nil:
		return nil, mq.XAErrorf(mq.XAInvalid, "no scan is open: begin with TMSTARTRSCAN")
	}
	count = min(count, len(*v.scan))
	next := (*v.scan)[:count]
	*v.scan = (*v.scan)[count:]
	if flags&mq.XAEndScan != 0 {
		v.scan = nil
	}
	return next, nil
}

// replyXA answers a call, unless its outcome is no return code. Only a good recover has xids.
func (v *conversation) replyXA(request wire.Header, reply wire.XA, outcome error, xids *wire.XIDs) error {
	if outcome != nil && !errors.As(outcome, &reply.Result) {
		return outcome
	}
	if e, ok := errors.AsType[*mq.XAError](outcome); ok && v.has(wire.FeatureXA) {
		v.begin(wire.TypeDetail, request.Sequence)
		v.socket.out.End([]byte(e.Detail))
	}
	reply.Result = mq.XACodeOf(outcome)
	if xids != nil {
		reply.Result = mq.XACode(len(*xids))
	}
	request.Type, request.Flags = request.Type.Reply(), 0
	out := v.socket.out.Begin(request)
	reply.Code(out)
	if xids != nil {
		xids.Code(out)
	}
	v.socket.out.End(nil)
	return nil
}
