package client

import (
	"cmp"
	"slices"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

// A tracker follows the calls whose outcomes the queue manager remembers: puts, gets outside a unit,
// commits and settlements. It is idle on a connection that does not reconnect.
type tracker struct {
	on       bool
	tickets  []ticket // from head on, in order; the first is unanswered
	head     int
	received uint64 // every call up to this one has its outcome
	idle     signal // no ticket is left

	volatileNames volatileNames

	// What the last link left unanswered.
	calls     []*call // in order
	consumers []*Consumer
}

type ticket struct {
	sequence uint64
	answered bool
}

func (t *tracker) busy() bool { return t.head < len(t.tickets) }

// track notes a call that is about to be queued.
func (t *tracker) track(l *link, sequence uint64) {
	if !t.on {
		return
	}
	t.tell(l)
	if t.head > len(t.tickets)/2 {
		t.tickets, t.head = slices.Delete(t.tickets, 0, t.head), 0
	}
	t.tickets = append(t.tickets, ticket{sequence: sequence})
}

// tell lets the queue manager forget what has been received, and reports whether that is news.
func (t *tracker) tell(l *link) bool {
	if t.received <= l.told {
		return false
	}
	l.told = t.received
	l.begin(wire.TypeReceived, t.received)
	l.out.End(nil)
	return true
}

func (t *tracker) answer(sequence uint64) {
	open, i := t.tickets[t.head:], 0
	found := len(open) > 0 && open[0].sequence == sequence
	if !found {
		i, found = slices.BinarySearchFunc(open, sequence, func(t ticket, n uint64) int { return cmp.Compare(t.sequence, n) })
	}
	if !found {
		return
	}
	for open[i].answered = true; t.busy() && t.tickets[t.head].answered; t.head++ {
		t.received = t.tickets[t.head].sequence
	}
	if !t.busy() {
		t.idle.raise()
	}
}

// An account is what a queue manager says of the calls that were left unanswered.
type account struct {
	wire.Resumed
	outcomes map[uint64]*outcome
	lastPut  uint64 // the latest put that has an outcome
	cause    error  // why a forgotten call's outcome is unknown
}

// An outcome is what a call did.
type outcome struct {
	done bool // or else it is a put that counts only if its commit does
	id   ID
	got  *recovered
}

// A recovered message is that of a get whose reply was lost.
type recovered struct {
	descriptor mq.Descriptor
	data       []byte
}

// noAccount knows of no call.
func noAccount(cause error) *account {
	return &account{Resumed: wire.Resumed{Forgotten: ^uint64(0)}, cause: cause}
}

// readAccount reads the answer to a Resume.
func (l *link) readAccount() (*account, error) {
	a := &account{outcomes: map[uint64]*outcome{}, cause: failure(ErrCallInterrupted, "the queue manager no longer remembers it")}
	for {
		f, err := l.expect(wire.TypeResult, wire.TypeOutcome)
		if err != nil {
			return nil, err
		}
		in := f.Decoder()
		if f.Type == wire.TypeResult {
			var reason mq.Reason
			if wire.Word(&in, &reason); reason != 0 {
				return nil, &Error{Reason: Reason(reason), Detail: string(in.Bytes())}
			}
			a.Code(&in)
			return a, in.Err()
		}
		var told wire.Outcome
		if told.Code(&in); in.Err() != nil {
			return nil, in.Err()
		}
		o := cmp.Or(a.outcomes[f.Sequence], new(outcome))
		o.done, o.id = o.done || told.Kind != wire.OutcomeStaged, cmp.Or(o.id, ID(told.Descriptor.MsgID))
		if a.outcomes[f.Sequence] = o; told.Kind == wire.OutcomeGot {
			o.got = &recovered{told.Descriptor, f.Keep(in.Bytes())}
		} else if !told.Descriptor.MsgID.IsZero() {
			a.lastPut = max(a.lastPut, f.Sequence)
		}
	}
}

// undone returns nil if a call without an outcome is certain to have had no effect.
func (a *account) undone(sequence uint64, persistent bool) error {
	switch {
	case sequence <= a.Forgotten:
		return interrupted(a.cause)
	case sequence <= a.Doubtful && !persistent:
		return failure(ErrCallInterrupted, "it may or may not have taken effect: what became of non-persistent messages is lost in a failover")
	default:
		return nil
	}
}

// overtaken is for a put that had no effect. Calls are served in order, so it was refused if a later
// put was taken, and sent again it would land behind that one.
func (a *account) overtaken(sequence uint64) error {
	if sequence < a.lastPut {
		return failure(ErrBackedOut, "the queue manager refused the put, and its reason was lost with the connection")
	}
	return nil
}

// doubtfulQueues returns the queues that have to be open to resolve the unanswered calls.
func (t *tracker) doubtfulQueues() (queues []*Queue) {
	for _, k := range t.calls {
		switch {
		case k.effect == lonePut:
			queues = append(queues, k.put.queue)
		case k.effect == commit && k.work.witness != nil:
			queues = append(queues, k.work.witness)
		}
	}
	return queues
}

// resolve gives the calls of the failed link old their outcomes, and sends on l the puts that had no
// effect. It needs mu. l may be nil if the account is noAccount's.
func (c *Conn) resolve(old, l *link, a *account) {
	t := &c.tracker
	calls := t.calls
	for _, k := range calls { // the puts of a unit follow its commit
		if k.effect == commit {
			c.conclude(old, k, c.commitOutcome(k, a))
		}
	}
	for _, k := range calls {
		switch o := a.outcomes[k.sequence]; {
		case k.effect == commit:
		case k.effect == unitPut:
			c.conclude(old, k, unitPutOutcome(k, o))
		case k.effect == loneGet:
			c.conclude(old, k, getOutcome(k, o, a))
		case o != nil && o.done:
			k.id = o.id
			c.conclude(old, k, nil)
		default:
			if err := cmp.Or(a.undone(k.sequence, k.put.persistent()), a.overtaken(k.sequence), k.obstacle(l)); err != nil {
				c.conclude(old, k, err)
			} else {
				c.resend(l, k)
			}
		}
	}
	for _, k := range t.consumers {
		k.resolve(a)
	}
	t.calls, t.consumers = nil, nil
}

// conclude ends a call whose link has failed.
func (c *Conn) conclude(old *link, k *call, err error) {
	c.noteDoubt(err)
	if c.finish(old, k, err); err == nil && k.place != nil {
		k.place.lost = k.place.within // the queue manager has forgotten the place all the same
	}
}

// noteDoubt has Close report an outcome that it leaves unknown.
func (c *Conn) noteDoubt(err error) {
	if c.closing && ReasonOf(err) == ErrCallInterrupted {
		c.leftInDoubt = err
	}
}

func (c *Conn) commitOutcome(k *call, a *account) error {
	if k.work.empty() || a.outcomes[k.sequence] != nil {
		return nil
	}
	if err := a.undone(k.sequence, k.work.recorded()); err != nil {
		return err
	}
	for q := range c.queues {
		q.places.backOut(k.unit)
	}
	return failure(ErrBackedOut, "the connection was lost before the commit took effect; do the work again")
}

// unitPutOutcome is for a put whose unit has been ended, with whatever result.
func unitPutOutcome(k *call, o *outcome) error {
	switch end := k.work.end; {
	case end == nil || end.effect != commit || end.err != nil && ReasonOf(end.err) != ErrCallInterrupted:
		return failure(ErrBackedOut, "its unit of work was backed out")
	case end.err != nil:
		return end.err
	case o != nil:
		k.id = o.id
		return nil
	case k.put.pipelined: // its refusal would have failed the commit
		k.id = ID(k.put.Descriptor.MsgID)
		return nil
	default:
		return failure(ErrCallInterrupted, "its unit of work was committed before the put was answered, and may lack it")
	}
}

// getOutcome repeats a get that can at most have taken a message which the failover would have lost.
func getOutcome(k *call, o *outcome, a *account) error {
	switch {
	case o == nil:
		return cmp.Or(a.undone(k.sequence, true), errRetry)
	case o.got == nil:
		return failure(ErrCallInterrupted, "it took a message that the queue manager could not keep")
	default:
		k.recovered = o.got
		return nil
	}
}

// resolve gives the unanswered settlements their outcomes. One outcome speaks for all before it too.
func (k *Consumer) resolve(a *account) {
	done := 0
	for i, d := range k.settling {
		if a.outcomes[d.sequence] != nil {
			done = i + 1
		}
	}
	for k.answer(done, nil); len(k.settling) > 0; {
		d := k.settling[0]
		err := a.undone(d.sequence, true)
		gone := d.volatile && d.sequence <= a.Doubtful
		if d.requeued && a.outcomes != nil {
			err = nil // losing the link has done as much
		} else if err == nil && !gone {
			err = failure(ErrBackedOut, "the connection was lost before the acknowledgement took effect, so the message is back on the queue")
		}
		k.queue.conn.noteDoubt(err)
		k.answer(1, err)
	}
	if k.stopped {
		delete(k.queue.conn.consumers, k.id)
	}
}
