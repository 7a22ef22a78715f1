package amqp

import (
	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/daemon/internal/amqp/convert"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/mq"
)

// A request awaits a confirm. It is a put, the end of a transaction, or (without a link) a batch of acknowledgements.
type request struct {
	link        *incoming
	id          uint32 // of its delivery
	tag         []byte // of its delivery, on an anonymous link
	settled     bool   // the client wants no answer
	transaction *transaction
	unknownTxn  bool // it names a transaction that is not the session's

	acknowledged []uint32 // the deliveries that the client waits for the server to settle
}

var accepted = codec.Value(codec.Append(nil, codec.Composite(codec.Accepted)))

// submit makes a call that a confirm will follow. Only the reading goroutine calls it, so their order is known.
func (s *session) submit(r request, call func() error) error {
	s.unconfirmed = append(s.unconfirmed, r)
	if r.link != nil {
		r.link.unanswered++
	}
	if !s.confirming {
		s.confirming = true
		s.goroutines.Go(s.confirm)
	}
	err := s.unlocked(call)
	if err != nil {
		s.close(err)
	}
	return err
}

// confirm answers each batch of confirms in one write, until the session ends.
func (s *session) confirm() {
	var confirms []qmgr.Confirm
	for err := error(nil); err == nil; {
		confirms, err = s.conn.Confirms(s.ctx, confirms[:0])
		s.mu.Lock()
		if !s.ended {
			s.answer(confirms)
			if err != nil {
				s.close(err)
			}
			s.advanceQuiesce()
			s.flush()
		}
		s.mu.Unlock()
	}
}

func (s *session) answer(confirms []qmgr.Confirm) {
	done := s.unconfirmed[:len(confirms)]
	first := -1 // of a run of accepted messages that one frame can settle
	for i := range done {
		r, err := &done[i], confirms[i].Err
		if err != nil && mq.ReasonOf(err).Completion() != mq.CompletionFailed {
			err = nil
		}
		plain := err == nil && r.link != nil && !r.settled
		if first >= 0 && (!plain || r.id != done[i-1].id+1 || r.transaction != done[first].transaction) {
			s.accept(&done[first], done[i-1].id)
			first = -1
		}
		switch {
		case fatal(err):
			s.close(err)
		case r.link == nil:
			for _, id := range r.acknowledged {
				s.send(codec.Disposition, asSender, id, nil, true, accepted)
			}
		case err != nil && r.endsLink():
			fail(r.link, r.describe(err))
		case err != nil:
			r.link.reject(r, err)
		case !r.settled && first < 0:
			first = i
		}
	}
	if first >= 0 {
		s.accept(&done[first], done[len(done)-1].id)
	}
	for i := range done {
		if l := done[i].link; l != nil {
			l.unanswered--
			if i == len(done)-1 || done[i+1].link != l {
				l.grantCredit()
			}
		}
	}
	clear(done)
	s.unconfirmed = s.unconfirmed[len(done):]
	if len(s.unconfirmed) == 0 {
		s.changed.Broadcast()
	}
}

func (s *session) accept(first *request, last uint32) {
	s.send(codec.Disposition, asReceiver, first.id, last, true, first.transaction.wrap(accepted))
}

// endsLink reports whether only the end of its link can tell the client that a request has failed. Of a
// settled message in a transaction, the commit tells.
func (r *request) endsLink() bool {
	if r.settled {
		return r.transaction == nil || r.link.coordinator
	}
	return !r.link.mayReject
}

// describe returns what the client is told of a request's failure.
func (r *request) describe(cause error) *codec.Error {
	fault := *condition(cause)
	rolledBack := fault.Condition == codec.TransactionRollback || fault.Condition == codec.ResourceLimitExceeded
	switch {
	case r.link.coordinator && rolledBack && r.link.product == qpidJMS:
		// Qpid JMS tells its application "in doubt" for transaction:rollback, and "rolled back" for any other.
		fault.Condition = codec.PreconditionFailed
	case r.link.coordinator && rolledBack:
		fault.Condition = codec.TransactionRollback
	case r.tag != nil:
		fault.Info = codec.Map{codec.Symbol("delivery-tag"), r.tag}
	}
	return &fault
}

func (l *incoming) reject(r *request, cause error) {
	l.last = convert.Address{} // its queue may have gone
	if !r.settled {
		outcome := codec.Composite(codec.Rejected, r.describe(cause))
		l.send(codec.Disposition, asReceiver, r.id, nil, true, r.transaction.wrap(outcome))
	}
}

// drain waits until the session's requests are durable and answered.
func (s *session) drain() {
	s.flush()
	for len(s.unconfirmed) > 0 && !s.closed {
		s.changed.Wait()
	}
}
