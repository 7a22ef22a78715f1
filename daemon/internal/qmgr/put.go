package qmgr

import (
	"cmp"
	"context"
	"slices"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/mq"
)

const (
	putSync     = mq.PutSyncpoint | mq.PutNoSyncpoint
	putPass     = mq.PutPassIdentity | mq.PutPassAllContext
	putContext  = putPass | mq.PutDefaultContext | mq.PutNoContext | mq.PutSetIdentity | mq.PutSetAllContext
	putResponse = mq.PutAsyncResponse | mq.PutSyncResponse // the front end's choice of Put or PutAsync

	putSupported = putSync | putContext | putResponse | mq.PutNewMsgID | mq.PutNewCorrelID |
		mq.PutFailIfQuiescing | mq.PutResolveLocalQueue | mq.PutLogicalOrder
)

// A put is one message on its way in.
type put struct {
	h        *Handle
	q        *queue // the handle's, or where a remote handle's name leads
	opts     mq.PutOptions
	caller   store.CallID
	sender   *store.CallID // takes its place, for a Sender
	head     store.Head
	md       mq.Descriptor
	body     []byte
	record   []byte  // the whole record, if the message is to wait in memory
	report   *parcel // its confirmation of arrival
	member   store.GroupPosition
	immortal bool
	presumed bool // its client takes it for persistent by default

	async   bool
	refused bool            // if async
	outcome Confirm         // its Err is a warning at most
	done    <-chan struct{} // unless async
}

func (p *put) persistent() bool { return p.md.Persistence == mq.Persistent }
func (p *put) inUnit() bool     { return p.opts&mq.PutSyncpoint != 0 }

// Put is MQPUT. It fills in md's output fields, and keeps neither md nor body. If the error is a
// warning (see mq.Reason.Completion) the message was put.
func (h *Handle) Put(ctx context.Context, md *mq.Descriptor, opts mq.PutOptions, body []byte) error {
	p := put{h: h, opts: opts, body: body}
	h.c.calls.Lock()
	err := p.submit(ctx, md)
	h.c.calls.Unlock()
	if err != nil {
		return err
	}
	return cmp.Or(h.c.m.await(p.done), p.outcome.Err)
}

// Put1 is MQPUT1: it opens a queue, puts one message and closes it.
func (c *Conn) Put1(ctx context.Context, t Target, md *mq.Descriptor, opts mq.PutOptions, body []byte) error {
	_, err := c.Put1Presuming(ctx, t, md, opts, body, false)
	return err
}

// Put1Presuming is Put1 for a client that has had no open to tell it the queue's default persistence,
// which it returns. If the client presumes that to be persistent, the put is as after AnnouncePersistence.
func (c *Conn) Put1Presuming(
	ctx context.Context, t Target, md *mq.Descriptor, opts mq.PutOptions, body []byte, persistent bool,
) (defaultPersistence int32, err error) {
	if t.Type != mq.ObjectQueue && t.Type != mq.ObjectTopic {
		return 0, mq.Errorf(mq.ObjectTypeError, "a message can be put only to a queue or a topic")
	}
	if opts&mq.PutLogicalOrder != 0 {
		return 0, mq.Errorf(mq.OptionsError, "logical order needs an open queue")
	}
	open := mq.OpenOutput | mq.OpenOptions(opts)&openContext // these options have the same values
	if opts&mq.PutAlternateUser != 0 {
		open, opts = open|mq.OpenAlternateUser, opts&^mq.PutAlternateUser
	}
	h, err := c.open(t, open, false)
	if err != nil {
		return 0, err
	}
	defer func() { _ = h.Close(0) }() // fails only if the connection has closed it
	// A temporary queue takes no persistent message, whatever becomes of its default.
	h.announced = persistent && (h.q == nil || h.q.name != t.Name || !h.q.messages.Temporary())
	return h.DefaultPersistence(), h.Put(ctx, md, opts, body)
}

// PutAsync is Put without the wait. If it returns nil, one Confirm with this tag follows, also for
// a refused put; a refusal within a unit of work makes its commit a backout. It blocks only for
// back-pressure, and for a body that takes several records.
func (h *Handle) PutAsync(ctx context.Context, tag uint64, md *mq.Descriptor, opts mq.PutOptions, body []byte) error {
	return h.c.putAsync(ctx, &put{h: h, opts: opts, body: body, async: true, outcome: Confirm{Tag: tag}}, md)
}

func (c *Conn) putAsync(ctx context.Context, p *put, md *mq.Descriptor) error {
	if err := c.reserveConfirm(ctx); err != nil {
		return err
	}
	c.calls.Lock()
	defer c.calls.Unlock()
	refusal := p.submit(ctx, md)
	if p.refused = refusal != nil; !p.refused {
		return nil
	}
	c.m.lock()
	defer c.m.unlock()
	if err := cmp.Or(ctx.Err(), c.usable(false)); err != nil {
		<-c.unconfirmed
		return err
	}
	if p.inUnit() && c.unit.failedPut == nil {
		c.unit.failedPut = refusal
	}
	c.confirm(Confirm{Tag: p.outcome.Tag, Err: refusal})
	return nil
}

// submit accepts the message and arranges its answer, or refuses it.
func (p *put) submit(ctx context.Context, md *mq.Descriptor) (refusal error) {
	c, m := p.h.c, p.h.c.m
	defer func() { m.counters.put(p, refusal) }()
	p.caller = c.nextCall()
	if err := p.prepare(md); err != nil {
		return err
	}
	if p.persistent() && p.sender != nil {
		p.caller = *p.sender
	}
	if p.h.publisher != nil {
		return p.publish(ctx)
	}
	if p.persistent() {
		if len(p.body) > m.maxRecord-store.MaxHeadLength {
			return p.submitChunked(ctx)
		}
		if err := m.waitRoom(ctx); err != nil {
			return err
		}
	}
	p.encode()
	m.lock()
	defer m.unlock()
	if err := p.admitWithReport(); err != nil {
		return err
	}
	return p.accept()
}

func (p *put) checkOptions() error {
	switch h, opts := p.h, p.opts; {
	case h.opts&mq.OpenOutput == 0:
		return mq.Errorf(mq.NotOpenForOutput, "%q is not open for output", h.Name())
	case opts&mq.PutRetain != 0:
		return mq.Errorf(mq.FunctionNotSupported, "publications cannot be retained: use a durable subscription")
	case opts&^putSupported != 0:
		return mq.Errorf(mq.OptionsError, "put options %#x are not supported", opts&^putSupported)
	case several(opts&putSync) || several(opts&putContext) || several(opts&putResponse):
		return mq.Errorf(mq.OptionsError, "put options %#x do not go together", opts)
	case opts&mq.PutSetAllContext != 0 && h.opts&mq.OpenSetAllContext == 0:
		return mq.Errorf(mq.NotOpenForSetAll, "queue %q is not open to set all context", h.Name())
	case opts&mq.PutSetIdentity != 0 && h.opts&(mq.OpenSetIdentity|mq.OpenSetAllContext) == 0:
		return mq.Errorf(mq.NotOpenForSetIdent, "queue %q is not open to set identity context", h.Name())
	case opts&mq.PutPassAllContext != 0 && h.opts&(mq.OpenPassAllContext|mq.OpenSetAllContext) == 0:
		return mq.Errorf(mq.NotOpenForPassAll, "queue %q is not open to pass all context", h.Name())
	case opts&mq.PutPassIdentity != 0 && h.opts&openContext == 0:
		return mq.Errorf(mq.NotOpenForPassIdent, "queue %q is not open to pass identity context", h.Name())
	default:
		return nil
	}
}

// prepare does all that needs no lock, unless context is passed or the order is logical.
func (p *put) prepare(md *mq.Descriptor) error {
	if err := cmp.Or(p.checkOptions(), checkDescriptor(md)); err != nil {
		return err
	}
	c := p.h.c
	if p.q = p.h.q; p.h.remote != nil {
		p.h.remote.refreshDefaults(c.m)
	} else if p.h.publisher != nil {
		c.m.lock()
		p.h.followDefinitions()
		c.m.unlock()
	} else if err := c.m.checkLength(p.q, len(p.body)); err != nil {
		return err
	}
	named := p.h.named()
	if md.Report&requestedReports != 0 {
		if err := p.h.authorizeReports(md); err != nil {
			return err
		}
	}
	if p.opts&putPass != 0 {
		if err := c.passContext(md, p.opts); err != nil {
			return err
		}
	}
	c.stamp(md, p.opts)
	if err := cmp.Or(checkWidths(md), p.placeInGroup(md)); err != nil {
		return err
	}
	p.md, p.outcome.MsgID, p.caller.MsgID = *md, md.MsgID, md.MsgID
	p.presumed = p.h.announced && md.Persistence == mq.PersistenceAsQueue
	c.m.applyDefaults(&p.md, named)
	switch {
	case p.md.Priority > mq.MaxPriority:
		p.outcome.Err = mq.Errorf(mq.PriorityExceedsMaximum, "priority %d is delivered as %d", p.md.Priority, mq.MaxPriority)
	case md.Report&^knownReports != 0:
		p.outcome.Err = mq.Errorf(mq.UnknownReportOption, "report options %#x are carried without effect", md.Report&^knownReports)
	}
	if p.member = memberOf(&p.md); p.h.remote != nil {
		if err := p.address(); err != nil {
			return err
		}
	}
	if p.h.publisher != nil {
		return nil
	}
	p.head = c.m.headOf(p.q, &p.md, len(p.body), c.m.capped(c.m.expiresAfter(md.Expiry), named))
	if p.immortal {
		p.head.Expires = c.m.expiresAfter(md.Expiry)
	}
	p.head.Staged = p.inUnit() || p.md.Report&mq.ReportCOA != 0
	return nil
}

func (m *QueueManager) checkLength(q *queue, length int) error {
	if limit := q.attrs.Load().maxLength; length > limit {
		return mq.Errorf(mq.MsgTooBigForQ, "the message has %d bytes and MAXMSGL of queue %q is %d", length, q.name, limit)
	}
	return m.checkOwnLength(length)
}

func (m *QueueManager) checkOwnLength(length int) error {
	if limit := min(m.limits.Load().maxLength, mq.MaxMessageLength); length > limit {
		return mq.Errorf(mq.MsgTooBigForQMgr, "the message has %d bytes and the queue manager's MAXMSGL is %d", length, limit)
	}
	return nil
}

// headOf returns what the index has to know of a message on a queue.
func (m *QueueManager) headOf(q *queue, md *mq.Descriptor, length int, expires int64) store.Head {
	attrs, lane := q.attrs.Load(), md.Priority
	if attrs.fifo {
		lane = attrs.priority
	}
	head := store.Head{
		QueueID: q.messages.ID(), Lane: uint8(min(max(lane, 0), mq.MaxPriority)), Length: length,
		MsgID: md.MsgID, CorrelID: md.CorrelID, Expires: m.capped(expires, attrs), GroupPosition: memberOf(md),
	}
	head.ExpiryReport = head.Expires != 0 && md.Report&mq.ReportExpiration != 0
	return head
}

func (p *put) encode() {
	c := p.h.c
	c.head = store.AppendMessage(c.head[:0], p.caller, &p.head, &p.md)
	if p.head.Staged || !p.persistent() {
		p.record = slices.Concat(c.head, p.body)
	}
}

// admit decides whether there is a place for the message.
func (p *put) admit() error {
	h, m := p.h, p.h.c.m
	if err := cmp.Or(h.usable(p.opts&mq.PutFailIfQuiescing != 0), h.current()); err != nil {
		return err
	}
	if !h.named().putAllowed {
		return putInhibited(h.Name())
	}
	if h.remote != nil {
		if err := p.q.steady(); err != nil {
			return err
		}
	}
	switch err := m.roomOn(p.q, p.persistent(), store.VolatileCost(p.record)); {
	case err != nil:
		return err
	case p.persistent() && m.log.Full():
		return errDiskFull
	case p.inUnit():
		return h.c.roomInUnit()
	default:
		return nil
	}
}

var errDiskFull = mq.Errorf(mq.QSpaceNotAvailable, "the log's disk is nearly full: free some space or get some messages")

func putInhibited(queue string) error {
	return mq.Errorf(mq.PutInhibited, "queue %q has PUT(DISABLED)", queue)
}

// roomOn decides whether a queue takes a message, which needs so much memory if it is not persistent.
func (m *QueueManager) roomOn(q *queue, persistent bool, memory int64) error {
	switch attrs := q.attrs.Load(); {
	case !attrs.putAllowed:
		return putInhibited(q.name)
	case persistent && q.messages.Temporary():
		return mq.Errorf(mq.PersistentNotAllowed, "queue %q is temporary, and takes only non-persistent messages", q.name)
	case q.depth() >= attrs.maxDepth:
		return mq.Errorf(mq.QFull, "queue %q has reached its MAXDEPTH of %d", q.name, attrs.maxDepth)
	case !persistent:
		return m.roomInMemory(q, memory, queueWeight)
	default:
		return nil
	}
}

// admitWithReport is admit, and also packs the confirmation of arrival if one is wanted.
func (p *put) admitWithReport() error {
	err := p.admit()
	if err != nil || p.md.Report&mq.ReportCOA == 0 {
		return err
	}
	c := p.h.c
	p.report = c.packReport(arrivalReport, &Message{Descriptor: p.md, Body: p.body, Length: len(p.body), expires: p.head.Expires})
	if err = p.admit(); err != nil { // the lock may have been given up
		c.unpack(p.report)
	}
	return err
}

// accept sends an admitted message on its way.
func (p *put) accept() error {
	c, q := p.h.c, p.q
	q.incoming++
	p.rememberPresumed()
	if !p.persistent() {
		c.m.reserveMemory(q, store.VolatileCost(p.record))
		c.rememberVolatile(p.caller, p.inUnit(), nil)
	}
	c.advance(&p.h.putGroup, p.member, p.inUnit(), p.persistent())
	switch {
	case p.inUnit():
		if err := c.addToUnit(&parcel{q, p.head, p.record, p.persistent()}, p.report); err != nil {
			return err
		}
	case p.head.Staged:
		c.commitAlone(p.caller, nil, &parcel{q, p.head, p.record, p.persistent()}, p.report)
	case p.persistent():
		c.append(c.head, p.body)
		c.then(c.m.arrival(q, p.head.Lane))
	default:
		head, record := p.head, p.record
		c.then(func() {
			c.m.addVolatile(q, head, record)
			c.m.arrive(q, head.Lane)
		})
	}
	if p.async {
		c.confirm(p.outcome)
	} else {
		p.done = c.caughtUp()
	}
	return nil
}

// addVolatile hands a non-persistent message to the store, held if it belongs to a unit.
func (m *QueueManager) addVolatile(q *queue, head store.Head, record []byte) store.Ref {
	m.reserveMemory(q, -store.VolatileCost(record))
	return q.messages.AddVolatile(&head, record, head.Staged)
}
