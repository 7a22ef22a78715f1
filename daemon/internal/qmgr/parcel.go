package qmgr

import (
	"cmp"
	"context"
	"slices"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// A parcel is a message that has been given a place on a queue, and waits in memory for a commit.
// Its chunks, if it has any, are in the log.
type parcel struct {
	q          *queue
	head       store.Head
	record     []byte
	persistent bool
}

// pack makes a parcel of a message that the queue manager itself puts. The caller commits it, adds
// it to a unit, or unpacks it. It is called with the lock held, and gives it up only for a
// persistent body that needs chunks.
func (c *Conn) pack(to Target, msg *Message) (*parcel, error) {
	m := c.m
	if m.stopped != nil {
		return nil, m.stopped
	}
	way, err := m.followOwn(Destination{to.Name, to.QMgr}, msg)
	if err != nil {
		return nil, err
	}
	return c.packOn(&way, msg, 0)
}

// followOwn is follow for a message that the queue manager itself puts. It keeps the lock.
func (m *QueueManager) followOwn(to Destination, msg *Message) (path, error) {
	return m.follow(to, func(d Destination) (Route, error) {
		return m.resolver().Choose(Choice{Destination: d, Descriptor: new(msg.Descriptor), Body: msg.Body, Unasked: d.QMgr != ""})
	})
}

// packOn is pack for a name that has been followed.
func (c *Conn) packOn(way *path, msg *Message, hops uint32) (_ *parcel, err error) {
	m, q, md, body, expires := c.m, way.q, &msg.Descriptor, msg.Body, msg.expires
	if err := way.usable(); err != nil {
		return nil, err
	}
	if len(way.via) > 0 {
		expires = m.capped(expires, &attributes{maxExpiry: int32(way.via[0].Int("CAPEXPRY"))})
	}
	if way.leaves() {
		md = new(*md)
		body = way.wrap(md, body, hops)
	}
	p := &parcel{q: q, head: m.headOf(q, md, len(body), expires), persistent: md.Persistence == mq.Persistent && !msg.volatile}
	if way.immortal() {
		p.head.Expires = msg.expires
	}
	p.head.Staged = true
	chunked := p.persistent && len(body) > m.maxRecord-store.MaxHeadLength
	if err := cmp.Or(m.checkLength(q, len(body)), m.roomOn(q, p.persistent, store.VolatileCost(body[:len(body):len(body)]))); err != nil {
		return nil, err
	}
	// A short one may use the disk's reserve: a get that frees space must not cost its report.
	if chunked && m.log.Full() {
		return nil, errDiskFull
	}
	q.incoming++
	if chunked {
		if p.head.Chunks, err = c.appendChunks(context.Background(), body, func() error { return nil }); err != nil {
			q.incoming--
			return nil, err
		}
		body = nil
	}
	p.record = slices.Concat(store.AppendMessage(nil, msg.caller, &p.head, md), body)
	if !p.persistent {
		m.reserveMemory(q, store.VolatileCost(p.record))
	}
	return p, nil
}

// unpack gives up a parcel, which may be nil.
func (c *Conn) unpack(p *parcel) {
	if p != nil && c.m.stopped == nil {
		p.q.incoming--
		c.release(p)
	}
}

// release frees the memory or the chunks of a parcel that is never staged.
func (c *Conn) release(p *parcel) {
	if !p.persistent {
		c.m.reserveMemory(p.q, -store.VolatileCost(p.record))
	}
	c.discard(p.head.Chunks)
}

func localQueue(name string) Target { return Target{Type: mq.ObjectQueue, Name: name} }

// packDeadLetter packs a message for the dead-letter queue, behind a header that says why it is
// not on its destination.
func (c *Conn) packDeadLetter(destination Target, reason mq.Reason, msg *Message) (*parcel, error) {
	m := c.m
	name := m.limits.Load().deadLetterQueue
	if name == "" {
		return nil, mq.Errorf(mq.UnknownObjectName, "the queue manager has no DEADQ")
	}
	letter := *msg
	letter.Body = header.AddDeadLetter(&letter.Descriptor, header.DeadLetter{
		Reason: reason, DestQ: destination.Name, DestQMgr: cmp.Or(destination.QMgr, m.opts.Name),
		PutApplType: mq.ApplTypeQMgr, PutApplName: m.self.identity.ApplName, PutTime: m.opts.Clock.Now().UTC(),
	}, msg.Body)
	return c.pack(Target{Name: name, QMgr: m.opts.Name}, &letter)
}

// packOrDeadLetter packs a report or trigger message. It returns nil if the message is discarded.
func (c *Conn) packOrDeadLetter(to Target, msg *Message) *parcel {
	p, refusal := c.pack(to, msg)
	if refusal == nil || msg.Descriptor.Report&mq.ReportDiscardMessage != 0 {
		return p
	}
	p, err := c.packDeadLetter(to, mq.ReasonOf(refusal), msg)
	if err != nil && c.m.stopped == nil {
		c.m.warn("A report or trigger message was discarded, since neither its queue nor the dead-letter queue takes it.",
			"queue", to.Name, "cause", refusal, "deadq", err)
	}
	return p
}
