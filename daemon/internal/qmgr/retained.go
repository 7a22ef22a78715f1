package qmgr

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/daemon/internal/uow"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/topic"
)

// The limits of retained publications: their number, and the total length of their topic strings.
const (
	maxRetained           = 100_000
	maxRetainedTopicBytes = 32 << 20
)

// retainedAttributes are those of the queue of retained publications, which has no definition.
var retainedAttributes = attributes{maxDepth: math.MaxInt, maxLength: mq.MaxMessageLength, putAllowed: true}

func (p *put) retains() bool { return p.opts&mq.PutRetain != 0 }

// mayRetain says why the publication cannot be retained, or returns nil.
func (p *publication) mayRetain() error {
	m, to := p.h.c.m, p.h.publisher.topic
	switch count, bytes := m.store.RetainedSize(); {
	case p.due != 0:
		return mq.Errorf(mq.OptionsError, "a publication with a delivery delay cannot be retained")
	case topic.IsPrivate(to):
		return mq.Errorf(mq.PutNotRetained, "a temporary topic retains no publication")
	case m.store.Retained(to) == 0 && (count >= maxRetained || bytes+len(to) > maxRetainedTopicBytes):
		return mq.Errorf(mq.PutNotRetained, "%d publications are retained, with %d bytes of topic strings, and the "+
			"limits are %d and %d: remove some with CLEAR TOPICSTR", count, bytes, maxRetained, maxRetainedTopicBytes)
	default:
		return m.requireLevel(store.SecondLevel, "a retained publication")
	}
}

// reserveRetainedUnlocking adds the copy that is to be retained to the publication's reservations.
func (p *publication) reserveRetainedUnlocking() error {
	m := p.h.c.m
	q, md := m.queues.of(m.store.RetainedQueue()), p.withTopic.Descriptor
	md.Report &^= requestedReports // Later subscribers cause no reports.
	// A persistent publication must not come back after a failover once a non-persistent one has replaced it.
	old := m.store.Retained(p.h.publisher.topic)
	if !p.persistent() && (p.inUnit() || q.Incoming() > 0 || old != 0 && m.store.Entry(old).LSN != 0) {
		if err := p.reserveRetainedAsUnlocking(q, &mq.Descriptor{Persistence: mq.Persistent}, nil); err != nil {
			return err
		}
	}
	if err := p.reserveRetainedAsUnlocking(q, &md, p.withTopic.Body); err != nil {
		return err
	}
	return p.h.usable(false)
}

func (p *publication) reserveRetainedAsUnlocking(q *queue, md *mq.Descriptor, body []byte) error {
	c, r := p.h.c, q.newReservation(md, len(body), p.expires)
	r.Head.Staged, r.Head.Topic, r.Head.GroupPosition = true, p.h.publisher.topic, store.GroupPosition{}
	c.head = r.Encode(c.head, store.CallID{}, md, body)
	if err := cmp.Or(q.checkLength(len(body)), q.room(r.Persistent, r.Memory())); err != nil {
		return err
	}
	if err := c.stream.ReserveUnlocking(context.Background(), &r, func() error { return nil }); err != nil {
		return err
	}
	p.reservations = append(p.reservations, &r)
	return nil
}

// liveRetained returns a topic's retained publication, unless it has none or that has expired.
func (c *core) liveRetained(topic string) (_ store.Entry, found bool) {
	ref := c.store.Retained(topic)
	if ref == 0 {
		return store.Entry{}, false
	}
	entry := c.store.Entry(ref)
	return entry, !c.expiry.expired(&entry)
}

// unretain removes retained publications. The caller waits for the queue manager's stream.
func (c *core) unretain(refs []store.Ref) {
	var logged []ha.LSN
	for _, ref := range refs {
		if lsn := c.store.Entry(ref).LSN; lsn != 0 {
			logged = append(logged, lsn)
		} else {
			c.store.RemoveVolatile(ref)
		}
	}
	for part := range slices.Chunk(logged, c.journal.LSNsPerRecord()) {
		c.stream.Append(store.AppendUnretain(nil, part))
	}
}

// ClearRetained removes the retained publication of a topic or, if generic, those of all the topics that begin
// with it. It returns how many there were.
func (m *QueueManager) ClearRetained(ctx context.Context, topic string, generic bool) (int, error) {
	m.lock()
	defer m.unlock()
	topics, cleared := []string{topic}, 0
	if err := cmp.Or(m.stopped(), ctx.Err()); err != nil {
		return 0, err
	} else if generic {
		topics = m.store.RetainedTopics(topic)
	}
	for step := range slices.Chunk(topics, clearStep) {
		var refs []store.Ref
		for _, s := range step {
			if _, found := m.liveRetained(s); found {
				refs = append(refs, m.store.Retained(s))
			}
		}
		m.unretain(refs)
		m.stream.CatchUpUnlocking()
		if m.stopped() != nil {
			return cleared, uow.ErrInterrupted
		}
		cleared += len(refs)
	}
	return cleared, nil
}

// RequestRetained is MQSUBRQ: it sends the handle's subscription the retained publications that it matches, and
// returns how many they are.
func (h *Handle) RequestRetained() (int, error) {
	m := h.c.m
	m.topics.retaining.Lock()
	defer m.topics.retaining.Unlock()
	m.lock()
	defer m.unlock()
	switch err := h.usable(false); {
	case err != nil:
		return 0, err
	case h.subscription == nil:
		return 0, errNotSubscribed
	case m.topics.expired(h.subscription.terms):
		return 0, mq.Errorf(mq.NoSubscription, "subscription %.60q has expired", h.subscription.terms.title())
	}
	sent, err := m.topics.sendRetainedUnlocking(h.subscription.terms)
	if err == nil && sent == 0 {
		err = mq.Errorf(mq.NoRetainedMsg, "no retained publication matches the subscription")
	}
	return sent, err
}

// sendRetainedUnlocking commits a copy of each retained publication that a subscription matches, or of none, and
// waits for the log. It needs ts.retaining.
func (ts *topics) sendRetainedUnlocking(t *terms) (int, error) {
	if ts.stopped() == nil && ts.queues.of(ts.store.RetainedQueue()).Incoming() > 0 {
		_ = ts.journal.AwaitUnlocking() // Some may be on their way through the log. A stop is seen below.
	}
	if err := ts.stopped(); err != nil {
		return 0, err
	}
	candidates := []string{t.stem}
	if t.stem != t.pattern {
		candidates = ts.store.RetainedTopics(t.stem)
	}
	if len(candidates) == 0 || len(candidates) == 1 && ts.store.Retained(candidates[0]) == 0 {
		return 0, nil
	}
	stream := uow.NewStream(ts.quota)
	b := retainedBatch{ts, t, &reserver{core: ts.core, stream: stream, router: ts.router}, stream.Begin()}
	err := b.fillUnlocking(candidates)
	if ts.stopped() != nil {
		return 0, ts.stopped()
	}
	if err == nil {
		_, err = b.unit.Commit(store.CallID{})
	}
	if err != nil {
		b.unit.BackOut()
		return 0, mq.Errorf(mq.RetainedNotDelivered, "subscription %.60q cannot take its retained publications: %v",
			t.title(), err)
	}
	stream.CatchUpUnlocking()
	return b.unit.Size(), ts.stopped()
}

// A retainedBatch is the unit of work in which one subscription is sent its retained publications.
type retainedBatch struct {
	topics   *topics
	to       *terms
	reserver *reserver
	unit     *uow.Unit
}

func (b *retainedBatch) fillUnlocking(candidates []string) error {
	ts := b.topics
	var filter topic.Tree[bool]
	filter.Add(b.to.pattern, true)
	ts.unlock()
	candidates = slices.DeleteFunc(candidates, func(s string) bool { return filter.Match(s) == nil || !b.to.spells(s) })
	ts.lock()
	for _, s := range candidates {
		if ts.stopped() == nil && b.to.stemLevels < ts.ancestry(s).barrier(s) {
			continue
		}
		msg, err := b.copyUnlocking(s)
		if err == nil && msg != nil {
			err = b.addUnlocking(msg)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// copyUnlocking returns the subscription's copy of a topic's retained publication, or nil if it is to have none.
func (b *retainedBatch) copyUnlocking(topic string) (*Message, error) {
	ts := b.topics
	for tried := ha.LSN(0); ts.stopped() == nil; {
		entry, found := ts.liveRetained(topic)
		if !found {
			return nil, nil
		}
		ts.unlock()
		msg := new(Message)
		err := ts.read(entry, mq.MaxMessageLength, msg)
		if err == nil {
			msg, err = b.to.copyOfRetained(msg)
		}
		_ = ts.journal.WaitRoom(context.Background()) // fails only with the tenure
		ts.lock()
		if !errors.Is(err, ha.ErrNotKept) || entry.LSN == tried { // Otherwise a commit has just replaced it.
			return msg, cmp.Or(ts.stopped(), err)
		}
		tried = entry.LSN
	}
	return nil, ts.stopped()
}

// copyOfRetained changes a retained publication into the subscription's copy, or returns nil if it is not selected.
func (t *terms) copyOfRetained(msg *Message) (*Message, error) {
	properties, body, err := header.TakeProperties(&msg.Descriptor, msg.Body)
	if err != nil || properties == nil {
		return nil, err
	}
	if properties[header.Retained] = true; !t.selector.Matches(&msg.Descriptor, properties) {
		return nil, nil
	}
	if t.noProperties {
		delete(properties, header.Retained)
		delete(properties, header.TopicString)
	} else if t.userData != "" {
		properties[header.SubscriberData] = t.userData
	}
	msg.Body, err = header.AddProperties(&msg.Descriptor, properties, body)
	msg.Length, msg.Descriptor.BackoutCount = len(msg.Body), 0
	t.apply(&msg.Descriptor)
	return msg, err
}

func (b *retainedBatch) addUnlocking(msg *Message) error {
	ts := b.topics
	way, err := ts.router.resolveOwn(b.to.to, msg)
	if err = cmp.Or(err, b.unit.Room(math.MaxInt)); err != nil {
		return err
	}
	if b.to.priority == mq.PriorityOfSubscribersQueue {
		msg.Descriptor.Priority = way.defaultPriority()
	}
	msg.volatile = way.q.Messages.Temporary()
	if msg.volatile || msg.Descriptor.Persistence != mq.Persistent {
		err = ts.queues.roomForCopy(way.q, store.VolatileCost(slices.Clip(msg.Body))+store.MaxHeadLength)
	} else if ts.log.Full() {
		err = uow.ErrDiskFull
	}
	if err != nil {
		return err
	}
	reserved, err := b.reserver.reserveOnPathUnlocking(&way, msg, 0)
	if err != nil {
		return err
	}
	return b.unit.Put(reserved)
}
