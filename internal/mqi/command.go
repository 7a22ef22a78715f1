package mqi

import (
	"context"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqsc"
	"github.com/troika-mq/troika/internal/wire"
)

// Command runs one MQSC command. That the queue manager has rejected it is in the result, and is no error.
func (c *Conn) Command(ctx context.Context, command string) (*mqsc.Result, error) {
	if len(command) > wire.MaxCommand {
		return nil, failure(mq.DataLengthError, "the command is longer than %d bytes", wire.MaxCommand)
	}
	k, err := c.invoke(ctx, func(l *link, k *call) error {
		k.effect = notIdempotent
		c.begin(l, k, wire.TypeCommand)
		l.out.End([]byte(command))
		return nil
	})
	if err != nil {
		return nil, err
	}
	result, err := mqsc.DecodeResult(k.reply)
	if err != nil {
		return nil, interrupted(err)
	}
	return result, nil
}
