package svrconn

import (
	"context"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// maxCommands bounds the MQSC commands that one conversation has under way, and so their memory.
const maxCommands = 64

// command runs one MQSC command.
func (v *conversation) command(f *wire.Frame) error {
	sequence := f.Sequence
	switch {
	case len(f.Body) > wire.MaxCommand:
		return v.result(sequence, mq.Errorf(mq.DataLengthError, "the command is longer than %d bytes", wire.MaxCommand), nil)
	case v.commands.Load() >= maxCommands:
		return v.result(sequence, mq.Errorf(mq.CallInProgress, "%d commands are under way on this connection", maxCommands), nil)
	}
	v.commands.Add(1)
	t, caller, command := v.socket.tenure, v.caller, string(f.Body)
	return v.aside(sequence, func(ctx context.Context) error {
		result := t.execute(ctx, caller, command)
		v.commands.Add(-1)
		select {
		case <-t.qm.Done():
			return mq.CallInterrupted // a failure now says nothing of whether the change will stand
		default:
			return v.result(sequence, nil, result.Encode())
		}
	})
}
