package amqp

import (
	"fmt"
	"time"

	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/internal/mq"
)

// answerTimeout is how long after its grace a connection may wait to answer what it has taken.
const answerTimeout = 2 * time.Second

// A departure ends a connection at the server's choice, in three steps. With a farewell, nothing more is
// delivered. At the end of the client's work, or when it is overdue, the connection turns deaf. When all
// that it had taken is answered, it closes.
type departure struct {
	farewell *codec.Error
	timer    *time.Timer
	due      time.Time
	deaf     bool
}

// leave sends the client away within grace, unless it has less already.
func (c *connection) leave(farewell *codec.Error, grace time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.depart(farewell, grace)
}

// depart is leave for a caller that has the lock.
func (c *connection) depart(farewell *codec.Error, grace time.Duration) {
	due := time.Now().Add(grace)
	if c.closed || c.farewell != nil && c.due.Before(due) {
		return
	}
	if c.timer != nil {
		c.timer.Stop()
	}
	c.farewell, c.due = farewell, due
	c.eachOutgoing(func(l *outgoing) { l.interrupt() })
	c.timer = time.AfterFunc(grace, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.considerLeaving(); !c.closed && c.farewell == farewell {
			c.timer = time.AfterFunc(answerTimeout, func() {
				c.mu.Lock()
				defer c.mu.Unlock()
				if c.farewell == farewell {
					c.close(farewell)
				}
			})
		}
	})
	c.considerLeaving()
}

func (c *connection) eachOutgoing(do func(*outgoing)) {
	for _, s := range c.sessions {
		s.eachOutgoing(do)
	}
}

// work is what a connection's sessions have in hand.
type work struct {
	uncommitted bool // a transaction has puts or acknowledgements
	unsettled   bool // the client holds messages
	unanswered  bool
	awaiting    bool // replies
	// committing says that Qpid JMS has sent a commit and not yet the declaration that goes with it. It
	// takes the commit for rolled back unless both are answered.
	committing bool
}

func (c *connection) work() (w work) {
	w.unanswered = c.acks.link != nil
	for _, count := range c.awaited {
		w.awaiting = w.awaiting || count > 0
	}
	for _, s := range c.sessions {
		w.uncommitted = w.uncommitted || s.transaction != nil && s.transaction.used
		w.unsettled = w.unsettled || len(s.unsettled) > 0 || s.delivering > 0
		w.unanswered = w.unanswered || len(s.unconfirmed) > 0
		w.committing = w.committing || s.committing
	}
	return w
}

// considerLeaving takes a departure's next steps if it can. It follows every change of the work.
func (c *connection) considerLeaving() {
	if c.farewell == nil || c.closed {
		return
	}
	if c.subscribed && !c.deaf && c.farewell.Condition == codec.ConnectionRedirect {
		c.callOff()
		return
	}
	w := c.work()
	busy := w.uncommitted || w.unsettled || w.awaiting && c.farewell.Condition == codec.ConnectionRedirect
	if !w.committing && (!busy || !time.Now().Before(c.due)) {
		c.deaf = true
	}
	if c.deaf && !w.unanswered {
		c.close(c.farewell)
	}
}

// withLosses adds to the cause of a close what it does to the client's work.
func (c *connection) withLosses(cause *codec.Error) *codec.Error {
	if cause == nil || cause.Condition != codec.ConnectionForced && cause.Condition != codec.ConnectionRedirect {
		return cause
	}
	told := *cause
	switch w := c.work(); {
	case w.unanswered:
		told.Description = fmt.Sprintf("%v: a request may or may not have taken effect. %s", mq.CallInterrupted, told.Description)
	case w.uncommitted:
		told.Description = fmt.Sprintf("%v: the transaction was rolled back. %s", mq.BackedOut, told.Description)
	case w.unsettled:
		told.Description = fmt.Sprintf("%v: unacknowledged messages will be delivered again. %s", mq.BackedOut, told.Description)
	case w.awaiting:
		told.Description = fmt.Sprintf("%v: replies to a temporary queue will not come. %s", mq.CallInterrupted, told.Description)
	}
	return &told
}
