package amqp

import (
	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/daemon/internal/amqp/convert"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/mq"
)

// A request is a put or the end of a transaction, which has a link, or else a run of acknowledgements.
type request struct {
	link        *incoming
	id          uint32 // of its delivery
	settled     bool   // the client wants no answer
	transaction *transaction
	stray       bool // it names a transaction that is not the session's

	acknowledged []uint32 // the deliveries that the client waits for the server to settle
}

// doom makes the commit of the request's transaction fail. JMS does not wait for a transaction's puts,
// so it would not otherwise know that one is missing.
func (r *request) doom(cause error) {
	if r.transaction != nil && r.transaction.failure == nil {
		r.transaction.failure = cause
	}
}

var accepted = codec.Value(codec.Append(nil, codec.Composite(codec.Accepted)))

// submit makes a call that a confirm will follow. Only the reader does, so their order is known.
func (s *session) submit(r request, call func() error) error {
	if s.unconfirmed = append(s.unconfirmed, r); r.link != nil {
		r.link.unanswered++
	}
	if !s.confirming {
		s.confirming = true
		s.helpers.Go(s.confirm)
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
			if s.answer(confirms); err != nil {
				s.close(err)
			}
			s.considerLeaving()
			s.kick()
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
		if first >= 0 && (err != nil || r.link == nil || r.settled || r.id != done[i-1].id+1 || r.transaction != done[first].transaction) {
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
		case err != nil && r.settled:
			fail(r.link, err)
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
			if l.unanswered--; i == len(done)-1 || done[i+1].link != l {
				l.grant()
			}
		}
	}
	clear(done)
	if s.unconfirmed = s.unconfirmed[len(done):]; len(s.unconfirmed) == 0 {
		s.changed.Broadcast()
	}
}

func (s *session) accept(first *request, last uint32) {
	s.send(codec.Disposition, asReceiver, first.id, last, true, first.transaction.around(accepted))
}

func (l *incoming) reject(r *request, cause error) {
	fault := condition(cause)
	if l.coordinator && (fault.Condition == codec.TransactionRollback || fault.Condition == codec.ResourceLimitExceeded) {
		// Qpid JMS tells its application "in doubt" for this condition, and "rolled back" for any other.
		if fault.Condition = codec.TransactionRollback; l.product == qpidJMS {
			fault.Condition = codec.PreconditionFailed
		}
	}
	l.last = convert.Address{} // its queue may have gone
	l.send(codec.Disposition, asReceiver, r.id, nil, true, r.transaction.around(codec.Composite(codec.Rejected, fault)))
}

// drain waits until the session's requests are durable and answered.
func (s *session) drain() {
	for s.kick(); len(s.unconfirmed) > 0 && !s.closed; {
		s.changed.Wait()
	}
}
