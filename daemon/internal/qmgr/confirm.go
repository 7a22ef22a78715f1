package qmgr

import (
	"context"

	"github.com/troika-mq/troika/daemon/internal/fifo"
	"github.com/troika-mq/troika/internal/mq"
)

// maxUnconfirmed bounds the confirms that a connection has not collected. Calls wait beyond it.
const maxUnconfirmed = 1 << 16

// A Confirm is the outcome of a PutAsync or an AckConfirmed.
type Confirm struct {
	Tag   uint64
	MsgID mq.ID // of a put
	Err   error
}

type confirmations struct {
	confirms    fifo.Queue[Confirm]
	confirmed   int // how many of them are due
	confirmNext func()
	due         chan struct{}
	unconfirmed chan struct{} // a token for each
}

// reserveConfirm waits for room for one confirm. The caller then confirms or takes the token back.
func (c *Conn) reserveConfirm(ctx context.Context) error {
	select {
	case c.unconfirmed <- struct{}{}:
		return nil
	default:
	}
	select {
	case c.unconfirmed <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-c.closed:
		return errDisconnected
	case <-c.m.journal.Done():
		return c.m.stopped()
	}
}

func (c *Conn) confirm(outcome Confirm) {
	c.confirms.Push(outcome)
	c.stream.Then(c.confirmNext)
}

// Confirms waits for at least one confirm and appends all that are due to buf, in the order of
// their calls. After an error other than the context's, the outcome of what is unconfirmed is
// unknown. One goroutine calls it in a loop.
func (c *Conn) Confirms(ctx context.Context, buf []Confirm) ([]Confirm, error) {
	for {
		c.m.lock()
		count, err := c.confirmed, c.usable(false)
		for ; c.confirmed > 0; c.confirmed-- {
			buf = append(buf, c.confirms.Pop())
		}
		c.m.unlock()
		for range count {
			<-c.unconfirmed
		}
		if count > 0 {
			return buf, nil
		}
		if err != nil {
			return buf, err
		}
		select {
		case <-c.due:
		case <-c.closed:
		case <-c.m.journal.Done():
		case <-ctx.Done():
			return buf, ctx.Err()
		}
	}
}
