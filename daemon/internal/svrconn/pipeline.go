package svrconn

import (
	"slices"
	"sync/atomic"

	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// A pipeline carries the confirms of a conversation's pipelined puts and settlements.
type pipeline struct {
	conversation *conversation
	put          wire.PutAsync // decoded into again and again, which spares allocations
	unconfirmed  atomic.Int64
	confirmed    chan struct{} // signalled after each batch; nil until the first confirm is due
}

// A confirm's tag is a put's sequence number, or else this bit, a consumer and a count.
const settlementTag = 1 << 63

func (v *conversation) putAsync(f *wire.Frame) error {
	put := &v.pipeline.put
	in := f.Decoder()
	put.Code(&in)
	if in.Err() != nil {
		return in.Err()
	}
	if f.Sequence&settlementTag != 0 {
		return protocolError("sequence number %d", f.Sequence)
	}
	body, err := v.takeDelay(f, in.Bytes(), &put.Options, &put.Descriptor)
	if err != nil {
		return err
	}
	o, err := v.objects.find(put.Handle)
	if err == nil {
		err = v.checkLength(len(body))
	}
	if err != nil {
		// The queue manager would not know of this refusal, and would commit the rest of the unit.
		return protocolError("a pipelined put: %v", err)
	}
	v.pipeline.expectConfirm()
	v.setSequence(f.Sequence)
	v.passContext(put.Options, put.Context)
	return o.PutAsync(v.ctx, f.Sequence, &put.Descriptor, put.Options, body)
}

func (p *pipeline) expectConfirm() {
	p.unconfirmed.Add(1)
	if p.confirmed == nil {
		p.confirmed = make(chan struct{}, 1)
		p.conversation.socket.goroutines.Go(func() { p.conversation.fail(p.sendConfirms()) })
	}
}

// sendConfirms writes each batch of confirms in one go, until the conversation ends.
func (p *pipeline) sendConfirms() error {
	v := p.conversation
	var confirms []qmgr.Confirm
	for {
		var err error
		if confirms, err = v.conn.Confirms(v.ctx, confirms[:0]); err != nil {
			return err
		}
		for i := range confirms {
			if err := v.sendConfirm(&confirms[i]); err != nil {
				return err
			}
		}
		p.unconfirmed.Add(-int64(len(confirms)))
		signal(p.confirmed)
		if slices.ContainsFunc(confirms, func(c qmgr.Confirm) bool { return c.Tag&settlementTag == 0 }) {
			v.socket.out.Flush()
		} else {
			v.socket.out.FlushAsync() // the same commit has often brought deliveries, and one write can take both
		}
	}
}

func (v *conversation) sendConfirm(c *qmgr.Confirm) error {
	if c.Tag&settlementTag == 0 || fatal(c.Err) {
		return v.result(c.Tag, c.Err, c.MsgID[:])
	}
	settled := wire.Settled{Consumer: wire.ConsumerID(c.Tag >> 16), Count: uint32(uint16(c.Tag))}
	settled.Reason = mq.ReasonOf(c.Err)
	settled.Code(v.begin(wire.TypeSettled, 0))
	v.socket.out.End(nil)
	return nil
}

// drain waits until every confirm is queued for the client.
func (p *pipeline) drain() error {
	for p.unconfirmed.Load() > 0 {
		select {
		case <-p.confirmed:
		case <-p.conversation.ctx.Done():
			return p.conversation.ctx.Err()
		}
	}
	return nil
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
