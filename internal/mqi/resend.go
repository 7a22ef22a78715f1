package mqi

import (
	"bytes"
	"cmp"
	"sync"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// A sentPut is a put as it was sent, kept until its answer in case it has to be sent again.
type sentPut struct {
	wire.PutAsync
	queue       *Queue
	contextFrom *Queue
	body        []byte
	reply       *PutReply // nil unless its caller wants one
	pipelined   bool
	byDefault   bool // it is persistent if its queue's default still is
	abandoned   bool // its caller has stopped waiting

	buffer []byte // reused for short bodies
}

// maxReused keeps a few long bodies from leaving a long buffer with every put of the window.
const maxReused = 4096

var sentPuts = sync.Pool{New: func() any { return new(sentPut) }}

// hold copies the body where the caller could otherwise change it too early. A long body is written later, from its own
// slice, and any body may have to be sent again.
func (p *sentPut) hold(body []byte, private, again bool) {
	switch {
	case private || len(body) > mq.MaxMessageLength:
	case len(body) > wire.MaxCopied:
		body = bytes.Clone(body)
	case again:
		p.buffer = append(p.buffer[:0], body...)
		body = p.buffer
	}
	p.body = body
}

func (p *sentPut) recycle() {
	*p = sentPut{buffer: when(cap(p.buffer) <= maxReused, p.buffer)}
	sentPuts.Put(p)
}

// persistent reports whether the put is certain to leave a record if it takes effect.
func (p *sentPut) persistent() bool {
	return p.Descriptor.Persistence == mq.Persistent || p.byDefault && !p.queue.volatile
}

// mayBeCompact reports whether the put can do without the standard form, whose reply has the descriptor.
func (p *sentPut) mayBeCompact() bool { return p.reply == nil && !p.queue.unopened() }

// resendError says why a put that had no effect cannot be sent on l.
func (k *call) resendError(l *link) error {
	p := k.put
	_, open := p.queue.conn.queues[p.queue]
	switch {
	case l == nil || p.abandoned:
		return failure(mq.BackedOut, "the connection was lost before the put took effect")
	case !open && !p.queue.unopened():
		return p.queue.err
	case k.position != nil && k.position.lost:
		return errPositionLost()
	case p.contextFrom != nil:
		return failure(mq.ContextNotAvailable, "the saved context was lost with the connection")
	default:
		return cmp.Or(l.fits(len(p.body)), l.checkDelay(p.Descriptor.DeliveryDelay))
	}
}

// resend sends a put again, as a new call. Its earlier number can no longer take effect.
func (k *call) resend(l *link) {
	earlier := k.sequence
	k.put.byDefault = k.put.byDefault && !k.put.queue.volatile // as the new handle was told
	k.put.queue.queuePut(l, k, k.put.mayBeCompact())
	k.put.queue.conn.tracker.answer(earlier)
}

// maxVolatileNames bounds a volatileNames. Forgetting a name costs its next Put1 one record in the log.
const maxVolatileNames = 4096

// volatileNames holds the queues whose default was not to be persistent at their last Put1. For any
// other queue, the client presumes that a Put1 leaves a record, and the server sees that it does.
type volatileNames map[queueName]struct{}

type queueName struct{ queue, queueManager string }

func (n volatileNames) has(q *Queue) bool {
	_, found := n[queueName{q.name, q.target.QueueManager}]
	return found
}

// learn notes the persistence that a Put1 got by default.
func (n *volatileNames) learn(q *Queue, persistence int32) {
	name := queueName{q.name, q.target.QueueManager}
	if persistence != mq.NotPersistent {
		delete(*n, name)
		return
	}
	if *n == nil || len(*n) >= maxVolatileNames {
		*n = volatileNames{}
	}
	(*n)[name] = struct{}{}
}
