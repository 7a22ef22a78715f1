package qmgr

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// A publication is a put to a topic. Each subscription gets a copy of its own, and one commit record
// shows them all. A persistent publication has that record even if no copy is persistent: it is
// what tells the outcome after a failover, and what keeps a deposed instance from confirming.
type publication struct {
	*put
	properties header.Properties // with the topic string
	bare       Message           // without properties
	marked     Message           // with them
	copies     []offprint
	parcels    []*parcel
}

// An offprint is a publication as one subscription is to have it.
type offprint struct {
	to    *subscription
	terms *terms
	Message
}

// publish is submit for a topic.
func (p *put) publish(ctx context.Context) error {
	m, pub := p.h.c.m, &publication{put: p}
	if err := m.checkOwnLength(len(p.body)); err != nil {
		return err
	}
	if p.persistent() {
		if err := m.waitRoom(ctx); err != nil {
			return err
		}
	}
	if err := pub.mark(); err != nil {
		return err
	}
	if err := pub.choose(); err != nil {
		return err
	}
	m.lock()
	defer m.unlock()
	if err := pub.admit(); err != nil {
		return err
	}
	if err := pub.packAll(); err != nil {
		for _, packed := range pub.parcels {
			p.h.c.unpack(packed)
		}
		return err
	}
	return pub.accept()
}

// mark adds the topic string to the message's properties.
func (p *publication) mark() (err error) {
	p.bare = Message{Descriptor: p.md}
	if p.properties, p.bare.Body, err = header.TakeProperties(&p.bare.Descriptor, p.body); err != nil {
		return err
	}
	if p.properties == nil {
		p.properties = header.Properties{}
	}
	delete(p.properties, header.SubscriberData)
	p.properties[header.TopicString] = p.h.publisher.topic
	p.marked, err = p.with(p.properties)
	return err
}

func (p *publication) with(properties header.Properties) (msg Message, err error) {
	msg = p.bare
	msg.Body, err = header.AddProperties(&msg.Descriptor, properties, msg.Body)
	return msg, err
}

// reached returns the subscriptions whose topics match, and that no WILDCARD(BLOCK) keeps out.
func (m *QueueManager) reached(topic string, barrier int) []*subscription {
	return slices.DeleteFunc(m.subscribers.Match(topic), func(s *subscription) bool { return s.terms.stemLevels < barrier })
}

// choose finds who is to have a copy. Selectors are evaluated without the lock.
func (p *publication) choose() error {
	m, from := p.h.c.m, p.h.publisher
	m.lock()
	for _, s := range m.reached(from.topic, from.barrier) {
		p.copies = append(p.copies, offprint{to: s, terms: s.terms})
	}
	m.unlock()
	p.copies = slices.DeleteFunc(p.copies, func(o offprint) bool {
		return from.name != "" && o.terms.except == from.name || !o.terms.selector.Matches(&p.md, p.properties)
	})
	if limit := m.lsnsPerRecord() / 2; len(p.copies) > limit { // each may have a report
		return mq.Errorf(mq.PublicationFailure, "topic %.60q reaches %d subscriptions and the limit is %d", from.topic, len(p.copies), limit)
	}
	return nil
}

// print makes a subscription's copy.
func (p *publication) print(o *offprint) (err error) {
	switch t := o.terms; {
	case t.unmarked:
		o.Message = Message{Descriptor: p.md, Body: p.body}
	case t.userData != "":
		properties := maps.Clone(p.properties)
		properties[header.SubscriberData] = t.userData
		o.Message, err = p.with(properties)
	default:
		o.Message = p.marked
	}
	m := p.h.c.m
	expires := m.capped(m.expiresAfter(p.md.Expiry), p.h.named())
	o.expires, o.Length = m.capped(expires, &attributes{maxExpiry: int32(p.h.publisher.rules.Int("CAPEXPRY"))}), len(o.Body)
	o.terms.apply(&o.Descriptor)
	return err
}

func (p *publication) admit() error {
	h, from := p.h, p.h.publisher
	switch err := cmp.Or(h.usable(p.opts&mq.PutFailIfQuiescing != 0), from.broken); {
	case err != nil:
		return err
	case !h.named().putAllowed:
		return putInhibited(h.Name())
	case !from.rules.Bool("PUB"):
		return mq.Errorf(mq.PutInhibited, "topic %.60q has PUB(DISABLED), at or above topic object %q", from.topic, from.rules.Name())
	case p.persistent() && h.c.m.log.Full():
		return errDiskFull
	case p.inUnit():
		return h.c.roomInUnit()
	default:
		return nil
	}
}

// packAll gives every copy its place. It gives the lock up for bodies that need chunks.
func (p *publication) packAll() error {
	m := p.h.c.m
	var logged int64
	for _, o := range p.copies {
		if p.persistent() && !o.terms.temporary {
			logged += int64(len(p.marked.Body))
		}
	}
	if err := m.roomInLog(logged); err != nil && (logged > maxBuffered || len(p.body) > m.maxRecord-store.MaxHeadLength) {
		return mq.Errorf(mq.ResourceProblem, "%v", err)
	}
	m.stagedBytes += logged
	defer func() { m.stagedBytes -= logged }()
	rule := p.h.publisher.rules.Text("NPMSGDLV")
	if p.persistent() {
		rule = p.h.publisher.rules.Text("PMSGDLV")
	}
	for i := range p.copies {
		o := &p.copies[i]
		if o.to.ended {
			continue
		}
		refusal := p.pack(o)
		o.Body = nil // one with USERDATA is its own, and the memory limit counts only parcels
		if err := p.h.usable(false); err != nil {
			return err
		}
		if refusal == nil {
			continue
		}
		if sharedShortage(refusal) {
			return refusal
		}
		if rule == "ALL" || rule == "ALLDUR" && o.to.durable {
			return mq.Errorf(mq.PublicationFailure, "nobody has received it, since subscription %.60q cannot: %v", o.terms.title(), refusal)
		}
		m.warn("A subscription misses publications, as its topic's PMSGDLV or NPMSGDLV allows.", "subscription", o.terms.title(), "cause", refusal)
		o.to = nil
	}
	return nil
}

// pack packs a copy for its destination or, failing that, for the dead-letter queue.
func (p *publication) pack(o *offprint) error {
	c, m, to := p.h.c, p.h.c.m, o.terms.to
	if err := p.print(o); err != nil {
		return err
	}
	if p.inUnit() && len(p.parcels) == 0 && p.persistent() {
		o.caller = p.caller
	}
	way, refusal := m.followOwn(to, &o.Message)
	var packed *parcel
	if refusal == nil {
		if o.terms.priority == priorityOfQueue {
			o.Descriptor.Priority = way.defaultPriority()
		}
		o.volatile = way.q.messages.Temporary()
		if o.volatile || !p.persistent() {
			refusal = m.roomInMemory(way.q, 0, subscriberWeight)
		}
		if refusal == nil {
			packed, refusal = c.packOn(&way, &o.Message, 0)
		}
		o.volatile = false
	}
	switch {
	case refusal == nil:
		if p.parcels = append(p.parcels, packed); !way.leaves() {
			o.caller = store.CallID{}
			p.parcels = append(p.parcels, c.packReport(arrivalReport, &o.Message))
		}
		return nil
	case m.stopped != nil || sharedShortage(refusal) || !p.h.publisher.rules.Bool("USEDLQ"):
		return refusal
	case !p.persistent() && m.deadLettersPastShare():
		return refusal
	}
	packed, err := c.packDeadLetter(Target{Name: to.Queue, QMgr: to.QMgr}, mq.ReasonOf(refusal), &o.Message)
	if err != nil {
		return refusal
	}
	p.parcels = append(p.parcels, packed)
	return nil
}

// sharedShortage reports whether a copy was refused through no fault of its subscriber. The publisher
// is then refused, whatever PMSGDLV or NPMSGDLV says.
func sharedShortage(refusal error) bool {
	return errors.Is(refusal, errMemoryFull) || errors.Is(refusal, errDiskFull)
}

// defaultPriority returns the DEFPRTY of the name that was followed.
func (p *path) defaultPriority() int32 {
	if len(p.via) > 0 {
		return int32(p.via[0].Int("DEFPRTY"))
	}
	return p.q.attrs.Load().priority
}

func (p *publication) accept() error {
	c, now := p.h.c, p.h.c.m.opts.Clock.Now()
	p.h.publisher.add(now)
	p.rememberPresumed()
	for _, o := range p.copies {
		if o.to != nil {
			o.to.add(now)
		}
	}
	c.advance(&p.h.putGroup, p.member, p.inUnit(), p.persistent())
	if !p.persistent() || p.inUnit() { // a record's outcome, if there is one too, adds up with this
		c.rememberVolatile(p.caller, p.inUnit(), nil)
	}
	if p.inUnit() {
		c.unit.logged = c.unit.logged || p.persistent()
		for _, packed := range p.parcels {
			if packed != nil && len(packed.head.Chunks) > 0 {
				c.unit.stagedBytes += int64(packed.head.Length)
				c.m.stagedBytes += int64(packed.head.Length)
			}
		}
		if err := c.addToUnit(p.parcels...); err != nil {
			return err
		}
	} else {
		u, caller := &unit{logged: p.persistent()}, store.CallID{}
		if u.add(p.parcels...); u.logged {
			caller = p.caller
		}
		c.finish(u, caller) // choose has seen that they fit
	}
	if p.async {
		c.confirm(p.outcome)
	} else {
		p.done = c.caughtUp()
	}
	return nil
}
