package amqp

import (
	"bytes"
	"encoding/binary"

	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/internal/mq"
)

// A transaction is the unit of work of its session's queue manager connection.
type transaction struct {
	id          []byte
	coordinator *incoming
	used        bool
	failure     error // of a request that never reached the queue manager
}

var (
	errUnknownTransaction = codec.Errorf(codec.UnknownTransaction,
		"the transaction has ended, or was declared on another session")
	errUnfinished = codec.Errorf(codec.IllegalState, "a message had not arrived whole")
	errRevoked    = codec.Errorf(codec.IllegalState,
		"an accepted message had gone back to its queue, since its link had ended")
)

// enlist returns the transaction that work is to be a part of, or says that there is none.
func (s *session) enlist(id []byte) (t *transaction, unknownTxn bool) {
	t = s.transaction
	if t == nil || !bytes.Equal(t.id, id) {
		return nil, true
	}
	t.used = true
	return t, false
}

// fail makes the commit of a transaction, which may be nil, fail. JMS does not wait for a transaction's
// puts, so it would not otherwise know that one is missing.
func (t *transaction) fail(cause error) {
	if t != nil && t.failure == nil {
		t.failure = cause
	}
}

// wrap wraps an outcome in the state of a transaction, unless that is nil.
func (t *transaction) wrap(outcome any) any {
	if t == nil {
		return outcome
	}
	return codec.Composite(codec.TransactionalState, t.id, outcome)
}

// coordinate handles a message to the coordinator. An error is a refusal.
func (l *incoming) coordinate(body codec.Value) error {
	kind, in := body.Composite()
	switch {
	case l.current.settled:
		return codec.Errorf(codec.IllegalState, "a request to the coordinator is settled, so it could get no answer")
	case kind == codec.Declare && in.Present():
		return codec.Errorf(codec.NotImplemented, "Troika has local transactions only: leave out the global id")
	case kind == codec.Declare:
		return l.declare()
	case kind != codec.Discharge:
		return codec.Errorf(codec.DecodeError, "a message to the coordinator is neither a declare nor a discharge")
	}
	id, rollBack := in.Bytes("txn-id"), in.Bool("fail")
	if in.Err() != nil {
		return in.Err()
	}
	return l.discharge(id, !rollBack)
}

func (l *incoming) declare() error {
	l.committing = false
	if l.transaction != nil {
		return codec.Errorf(codec.NotAllowed, "the session has a transaction already: end that one, or use another session")
	}
	if l.mustReconnect() {
		l.quiesceLocked(errMustReconnect, 0)
		return nil
	}
	l.declared++
	if l.declared == 2 { // the links may send more than one message at a time: see sendLimit
		l.eachOutgoing(func(other *outgoing) { signal(other.wakeUp) })
	}
	id := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint16(nil, l.channel), l.declared)
	l.transaction = &transaction{id: id, coordinator: l}
	l.send(codec.Disposition, asReceiver, l.current.id, nil, true, codec.Composite(codec.Declared, id))
	l.grantCredit()
	return nil
}

func (l *incoming) discharge(id []byte, commit bool) error {
	t, unknownTxn := l.enlist(id)
	if unknownTxn {
		return errUnknownTransaction
	}
	for _, e := range l.links {
		if other, ok := e.(*incoming); ok && other.arriving && other.current.transaction == t {
			other.current.transaction.fail(errUnfinished)
		}
	}
	l.watchForStaleCopies(t, commit)
	l.transaction, l.committing = nil, commit && l.product == qpidJMS
	if !commit || t.failure == nil {
		err := l.submit(request{link: l, id: l.current.id}, func() error { return l.conn.EndUnitAsync(l.ctx, 0, commit) })
		if !l.mayReject { // A failure will end the link, so no other transaction may begin on it meanwhile.
			l.drain()
		}
		return err
	}
	if err := l.submit(request{}, func() error { return l.conn.EndUnitAsync(l.ctx, 0, false) }); err != nil {
		return err
	}
	return mq.Errorf(mq.BackedOut, "a part of the transaction failed: %v", t.failure)
}

// abandonTransaction rolls back what a coordinator link that has ended had declared.
func (l *incoming) abandonTransaction() {
	l.committing = false
	if l.transaction == nil || l.transaction.coordinator != l {
		return
	}
	l.transaction = nil
	l.conn.Abandon()
}
