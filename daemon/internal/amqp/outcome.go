package amqp

import (
	"slices"

	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
)

// maxAcks bounds a batch of acknowledgements.
const maxAcks = 4096

// An outcome is the state in which the client leaves a delivery.
type outcome struct {
	kind            codec.Descriptor
	failed, notHere bool // of codec.Modified
}

func readOutcome(v codec.Value) (o outcome) {
	var in codec.Fields
	o.kind, in = v.Composite()
	if o.kind == codec.Modified {
		o.failed, o.notHere = in.Bool("delivery-failed"), in.Bool("undeliverable-here")
	}
	return o
}

func (o outcome) terminal() bool { return codec.Accepted <= o.kind && o.kind <= codec.Modified }

// withoutDetails omits the client's error or annotations, which an answer would repeat for each delivery.
func (o outcome) withoutDetails() codec.Described {
	if o.kind == codec.Modified {
		return codec.Composite(o.kind, o.failed, o.notHere)
	}
	return codec.Composite(o.kind)
}

// acks batches one link's consecutive acknowledgements, so that they become one record in the log. The
// connection flushes the batch before it waits for input, and before any request that could see the delay.
type acks struct {
	link     *outgoing
	tags     []uint64
	awaiting []uint32
}

func (c *connection) flushAcks() error {
	run := c.acks
	if run.link == nil {
		return nil
	}
	c.acks = acks{tags: run.tags[:0]}
	if c.closed {
		return nil
	}
	l := run.link
	ack := func() error { return l.consumer.AckConfirmed(l.ctx, 0, run.tags...) }
	return l.submit(request{acknowledged: run.awaiting}, ack)
}

func (s *session) disposition(in *codec.Fields) error {
	role, first := in.Mandatory("role").Bool("role"), in.Required("first")
	last, settled, state := in.Uint("last", first), in.Bool("settled"), in.Next()
	// The server settles what it receives first.
	if in.Err() != nil || role == asSender { //nolint:staticcheck // A role is a boolean only on the wire.
		return in.Err()
	}
	var t *transaction
	o := readOutcome(state)
	if o.kind == codec.TransactionalState {
		_, fields := state.Composite()
		t, _ = s.enlist(fields.Bytes("txn-id"))
		if t == nil {
			return errUnknownTransaction
		}
		o = readOutcome(fields.Next())
	}
	if !o.terminal() && !settled {
		return nil
	}
	if o.kind == codec.Released { // what it means depends on what else is unsettled
		if err := s.flushAcks(); err != nil {
			return err
		}
	}
	ids, inUnit := s.unsettledBetween(first, last), t != nil
	revoked := uint64(len(ids)) <= uint64(last-first) && serialDiff(s.revokedBelow, first) > 0
	if inUnit && o.kind == codec.Accepted && revoked {
		t.fail(errRevoked) // or the commit would confirm a removal that has not happened
	}
	for _, id := range ids {
		if d, ok := s.unsettled[id]; ok && d.link.consumer != nil && o.kind == codec.Accepted && !inUnit {
			if err := s.batchAck(id, d, settled); err != nil {
				return err
			}
		} else if ok {
			s.forget(id, d)
			if inUnit && o.kind == codec.Accepted {
				d.link.prefetch.noteAccepted(t)
			}
			if err := d.link.settle(d.tag, o, inUnit); err != nil {
				return err
			}
			if !settled {
				s.send(codec.Disposition, asSender, id, nil, true, t.wrap(o.withoutDetails()))
			}
		}
	}
	return nil
}

// forget drops a delivery that the client has settled.
func (s *session) forget(id uint32, d delivery) {
	delete(s.unsettled, id)
	d.link.prefetch.unsettled--
	if d.link.prefetch.unsettled == 0 {
		signal(d.link.wakeUp)
	}
}

// unsettledBetween returns the unsettled ids in a range, in a time that a huge range does not lengthen.
func (s *session) unsettledBetween(first, last uint32) (ids []uint32) {
	if uint64(last-first) < uint64(len(s.unsettled)) {
		for n := range last - first + 1 {
			if _, ok := s.unsettled[first+n]; ok {
				ids = append(ids, first+n)
			}
		}
		return ids
	}
	for id := range s.unsettled {
		if id-first <= last-first {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

func (s *session) batchAck(id uint32, d delivery, settled bool) error {
	if s.acks.link != d.link || len(s.acks.tags) == maxAcks {
		if err := s.flushAcks(); err != nil {
			return err
		}
	}
	if d.link.detached {
		return nil
	}
	s.forget(id, d)
	s.acks.link, s.acks.tags = d.link, append(s.acks.tags, d.tag)
	if !settled {
		s.acks.awaiting = append(s.acks.awaiting, id)
	}
	return nil
}

// settle applies an outcome at once. Of those in a transaction, only acceptance waits for the commit.
func (l *outgoing) settle(tag uint64, o outcome, inUnit bool) error {
	if !o.terminal() {
		o = l.defaultOutcome
	}
	switch k := l.consumer; {
	case k == nil:
		return nil
	case o.kind == codec.Accepted && inUnit:
		return k.AckInUnit(tag)
	case o.kind == codec.Accepted:
		return k.Ack(tag)
	case o.kind == codec.Rejected:
		return k.Reject(tag)
	case o.notHere:
		return k.Decline(o.failed, tag)
	case o.failed, o.kind == codec.Released && l.listenerFailed(tag):
		return k.Nack(tag)
	default:
		return k.Release(tag)
	}
}
