package svrconn

import (
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// resume tells a client what became of the calls that its last socket left unanswered.
func (v *conversation) resume(f *wire.Frame) error {
	var request wire.Resume
	in := f.Decoder()
	if request.Code(&in); in.Err() != nil {
		return in.Err()
	}
	if v.called {
		return protocolError("a Resume that is not the first request after MQCONN")
	}
	known, err := v.conn.Resume(request.Last, request.Received)
	if err != nil {
		return v.result(f.Sequence, err, nil)
	}
	out := v.socket.out
	for i := range known.List {
		o := &known.List[i]
		outcome := wire.Outcome{Kind: wire.OutcomeDone, Descriptor: mq.Descriptor{MsgID: o.MsgID}}
		message, got, err := v.conn.Got(o)
		if err != nil {
			return err
		}
		if got {
			outcome = wire.Outcome{Kind: wire.OutcomeGot, Descriptor: message.Descriptor}
		} else if o.Staged {
			outcome.Kind = wire.OutcomeStaged
		}
		outcome.Code(v.begin(wire.TypeOutcome, o.Sequence))
		if out.End(message.Body); out.Backlog() > maxBacklog {
			out.Kick()
			if err := out.WaitBelow(v.ctx, maxBacklog/2); err != nil {
				return err
			}
		}
	}
	answer := v.begin(wire.TypeResult, f.Sequence)
	wire.Word(answer, new(mq.Reason))
	(&wire.Resumed{Forgotten: known.Forgotten, Doubtful: known.Doubtful}).Code(answer)
	out.End(nil)
	return nil
}

func (v *conversation) received(f *wire.Frame) error {
	v.conn.Received(f.Sequence)
	return nil
}
