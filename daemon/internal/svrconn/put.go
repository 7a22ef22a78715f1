package svrconn

import (
	"cmp"
	"context"

	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// A putCall is one MQPUT or MQPUT1.
type putCall struct {
	header wire.Header
	api    wire.API
	od     wire.OD // of an MQPUT1
	wire.Put
	object  *object
	body    []byte
	refusal error
}

func (v *conversation) put(f *wire.Frame) error {
	p := &putCall{header: f.Header}
	in := f.Decoder()
	p.api.Code(&in)
	if f.Type == wire.TypePut1 {
		p.od.Code(&in)
	} else {
		p.object, p.refusal = v.objects.find(p.api.Handle)
	}
	if p.od.HasExtras() {
		return v.replyEmpty(&f.Header, 0, errExtras)
	}
	p.Code(&in)
	body, err := v.takeDelay(f, in.Data(p.Length), &p.PMO.Options, &p.MD.Descriptor)
	if err := cmp.Or(in.Err(), err); err != nil {
		return err
	}
	p.body, p.Length = body, int32(len(body))
	if p.PMO.Records != 0 {
		p.refusal = errExtras
	}
	if err := v.checkLength(len(p.body)); err != nil {
		p.refusal = err
	}
	kept := 0
	if v.sharesSocket() { // The socket's next frame is read while the put waits.
		p.body, kept = f.Keep(p.body), len(p.body)
		v.socket.memory.In.Take(kept)
	}
	v.setSequence(f.Sequence)
	v.passContext(p.PMO.Options, p.PMO.Context)
	return v.perform(func(ctx context.Context) error {
		defer v.socket.memory.In.Give(kept)
		return v.finishPut(ctx, p)
	})
}

// takeDelay moves a put's delivery delay from its options and data to its descriptor, and returns the body.
func (v *conversation) takeDelay(f *wire.Frame, data []byte, opts *mq.PutOptions, md *mq.Descriptor) ([]byte, error) {
	md.DeliveryDelay = 0
	if *opts&wire.PutDelayed == 0 || !v.has(wire.FeatureDelay) {
		return data, nil
	}
	*opts &^= wire.PutDelayed
	in := wire.Decoder(data, f.Order)
	(*wire.Delay)(&md.DeliveryDelay).Code(&in)
	return in.Bytes(), in.Err()
}

// passContext names the source of the next put's context. The queue manager refuses a put that lacks one.
func (v *conversation) passContext(options mq.PutOptions, from wire.Handle) {
	if options&wire.PassesContext == 0 {
		return
	}
	var source *qmgr.Handle
	if o := v.objects[from]; o != nil {
		source = o.Handle
	}
	v.conn.PassContextFrom(source)
}

func (v *conversation) checkLength(length int) error {
	if limit := v.socket.channel.maxMessage; length > limit {
		return errTooLong(length, limit)
	}
	return nil
}

func errTooLong(length, limit int) error {
	return mq.Errorf(mq.DataLengthError, "the message has %d bytes and the channel's MAXMSGL is %d", length, limit)
}

func (v *conversation) finishPut(ctx context.Context, p *putCall) error {
	outcome, name, owner := p.refusal, p.od.Name, cmp.Or(p.od.QueueManager, v.socket.tenure.qm.Name())
	switch {
	case outcome != nil:
	case p.object != nil:
		outcome, name = p.object.Put(ctx, &p.MD.Descriptor, p.PMO.Options, p.body), p.object.ResolvedName()
		owner = p.object.ResolvedQMgr()
	default:
		outcome = v.put1(ctx, p)
		name = v.socket.tenure.qm.ResolvedName(name)
	}
	if mq.ReasonOf(outcome).Completion() != mq.CompletionFailed {
		p.PMO.KnownDestinations, p.PMO.ResolvedName, p.PMO.ResolvedQueueManager = 1, name, owner
	}
	out, err := v.reply(&p.header, p.api.Handle, outcome)
	if err != nil {
		return err
	}
	if p.header.Type == wire.TypePut1 {
		p.od.Selection, p.od.ObjectString = "", ""
		p.od.Code(out)
	}
	p.Code(out)
	v.socket.out.End(nil)
	return nil
}

// put1 is MQPUT1. The client does not know the queue's default persistence, so the outcome is recorded as
// for a persistent message unless the client asks with PutUnrecorded that it not be.
func (v *conversation) put1(ctx context.Context, p *putCall) error {
	md, options, extended := &p.MD.Descriptor, p.PMO.Options, v.has(wire.FeatureDefaults)
	if extended {
		options &^= wire.PutUnrecorded
	}
	presumed := p.PMO.Options&wire.PutUnrecorded == 0
	persistence, err := v.conn.Put1Presuming(ctx, targetOf(&p.od), md, options, p.body, presumed)
	if extended && md.Persistence == mq.PersistenceAsQueue {
		md.Persistence = persistence
	}
	return err
}

// endUnit is MQCMIT and MQBACK.
func (v *conversation) endUnit(f *wire.Frame) error {
	header, end := f.Header, v.conn.Backout
	if f.Type == wire.TypeCommit {
		end = v.conn.Commit
	}
	v.setSequence(f.Sequence)
	return v.perform(func(ctx context.Context) error { return v.replyEmpty(&header, 0, end(ctx)) })
}

// disconnect is MQDISC. Its reply follows every confirm.
func (v *conversation) disconnect(f *wire.Frame) error {
	if err := v.pipeline.drain(); err != nil {
		return err
	}
	v.cancel() // so that the end of its waits is not taken for a failure
	v.setSequence(f.Sequence)
	outcome := v.conn.Disconnect(v.socket.ctx)
	v.conn.EndSession()
	v.end()
	return v.replyEmpty(&f.Header, 0, outcome)
}
