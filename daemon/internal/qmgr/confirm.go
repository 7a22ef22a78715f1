package qmgr

import (
	"context"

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
	confirms    fifo[Confirm]
	confirmed   int // how many of them are due
	confirmNext func()
	due         chan struct{}
	unconfirmed chan struct{} // a token for each
}

func (c *Conn) initConfirms() {
	c.due, c.unconfirmed = make(chan struct{}, 1), make(chan struct{}, maxUnconfirmed)
	c.confirmNext = func() {
		if c.confirmed++; c.confirmed == 1 {
			signal(c.due)
		}
	}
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
	case <-c.m.done:
		return c.m.stopped
	}
}

func (c *Conn) confirm(outcome Confirm) {
	c.confirms.push(outcome)
	c.then(c.confirmNext)
}

// Confirms waits for at least one confirm and appends all that are due to buf, in the order of
// their calls. After an error other than the context's, the outcome of what is unconfirmed is
// unknown. One goroutine calls it in a loop.
func (c *Conn) Confirms(ctx context.Context, buf []Confirm) ([]Confirm, error) {
	for {
		c.m.lock()
		count, err := c.confirmed, c.usable(false)
		for ; c.confirmed > 0; c.confirmed-- {
			buf = append(buf, c.confirms.pop())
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
		case <-c.m.done:
		case <-ctx.Done():
			return buf, ctx.Err()
		}
	}
}
