package agent

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqi"
)

// pollInterval is how often a consumer tries again if its wait would take a message, and there are other consumers.
const pollInterval = 50 * time.Millisecond

// dispatch gets messages for the consumers and calls them, until the connection is no longer started or the library
// wants it for something else.
//
// While there are messages, the consumers take turns with gets that do not wait. Then all wait together, in a call that
// takes no message. One whose options do not allow that polls, unless it is alone. So no message is taken before its
// consumer can be called.
func dispatch(s *session, c *call) error {
	b := &s.callbacks
	if b.running {
		return mq.CallInProgress
	}
	ctx, cancel := context.WithCancel(s.ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		select {
		case <-b.woken:
			cancel()
		case <-ctx.Done():
		}
	})
	defer watcher.Wait()
	defer cancel()
	for b.ended = 0; b.state == started && ctx.Err() == nil; s.makeDueCalls() {
		if s.startConsumers(); len(b.due) > 0 {
			continue
		}
		if !slices.ContainsFunc(b.consumers, (*consumer).active) {
			// The library's thread can end. MQCTL starts another once the program has registered or resumed a consumer.
			c.reply.addInteger(suspended)
			return mq.Reason(cmqc.MQRC_NO_CALLBACKS_ACTIVE)
		}
		if !s.takeTurns(ctx) && b.state == started {
			s.awaitMessage(ctx)
		}
	}
	c.reply.addInteger(b.state)
	switch {
	case b.ended != 0:
		return b.ended
	case b.state == suspended:
		c.warning = cmqc.MQRC_CONNECTION_SUSPENDED
	}
	return nil
}

// takeTurns tries the consumers in turn, and reports whether one had a message or a callback has left calls due.
func (s *session) takeTurns(ctx context.Context) bool {
	b := &s.callbacks
	for range len(b.consumers) {
		if b.state != started || len(b.consumers) == 0 || len(b.due) > 0 {
			return true
		}
		b.next = (b.next + 1) % len(b.consumers)
		k := b.consumers[b.next]
		if !k.active() || k.hindrance != 0 && time.Now().Before(k.retryAt) {
			continue
		}
		g, err := k.nextGet(s)
		if err == nil {
			err = k.object.Get(ctx, &g.raw)
		}
		if k.take(s, g, err) {
			return true
		}
	}
	return len(b.due) > 0
}

// A waiter is one consumer's part in awaitMessage.
type waiter struct {
	consumer *consumer
	get      *getCall
	err      error
	takes    bool // it is the get itself
}

// awaitMessage returns when a consumer may have a message, or has something else to do.
func (s *session) awaitMessage(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var waits []*waiter
	var waiting sync.WaitGroup
	active := slices.DeleteFunc(slices.Clone(s.callbacks.consumers), func(k *consumer) bool { return !k.active() })
	for _, k := range active {
		due := k.quietUntil
		if k.hindrance != 0 {
			due = k.retryAt
		}
		if !due.IsZero() {
			defer time.AfterFunc(time.Until(due), cancel).Stop()
		}
		if k.hindrance != 0 {
			continue
		}
		w := &waiter{consumer: k}
		if w.get, w.err = k.nextGet(s); len(active) > 1 && !w.get.raw.CanAwait() {
			defer time.AfterFunc(pollInterval, cancel).Stop()
			continue
		}
		waits = append(waits, w)
		waiting.Go(func() {
			defer cancel()
			w.run(ctx)
		})
	}
	if len(active) > 0 {
		<-ctx.Done()
	}
	waiting.Wait()
	for _, w := range waits {
		// A message that has been taken is delivered whatever has happened since. The next turn meets any error again.
		found := w.err == nil || errors.Is(w.err, mq.TruncatedMsgFailed) || errors.Is(w.err, mq.CallInterrupted)
		if w.takes && found {
			w.consumer.take(s, w.get, w.err)
		}
	}
}

func (w *waiter) run(ctx context.Context) {
	raw := &w.get.raw
	switch raw.Wait = mqi.WaitForever; {
	case w.err != nil:
	case raw.CanAwait():
		w.err = w.get.object.Await(ctx, raw)
	default:
		w.takes, w.err = true, w.get.object.Get(ctx, raw)
	}
}

// endDispatch stops a connection that can deliver nothing more, and tells its callbacks why.
func (s *session) endDispatch(reason mq.Reason) {
	b := &s.callbacks
	b.state, b.ended = stopped, reason
	// The handler has heard of a failed reconnection already.
	if b.handler != nil && b.handler.state == cmqc.MQCS_NONE && reason != mq.ReconnectFailed {
		s.tell(b.handler, cmqc.MQCC_FAILED, reason)
	}
	for _, k := range slices.Clone(b.consumers) {
		if state := k.state; k.active() {
			k.state = cmqc.MQCS_STOPPED
			s.tell(&k.callback, cmqc.MQCC_FAILED, reason)
			if k.state == cmqc.MQCS_STOPPED {
				k.state = state
			}
		}
	}
	s.stopConsumers()
}
