package qmgr

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// A trigger is the part of a queue's definition that says when a trigger message is due. The zero
// trigger is off.
type trigger struct {
	typ                            string // FIRST, EVERY or DEPTH
	depth                          int    // how many messages it takes
	priority                       int
	initiationQueue, process, data string
}

func triggerOf(o *catalog.Object) trigger {
	if !o.Bool("TRIGGER") || o.Text("TRIGTYPE") == "NONE" {
		return trigger{}
	}
	t := trigger{
		typ: o.Text("TRIGTYPE"), depth: 1, priority: min(max(o.Int("TRIGMPRI"), 0), mq.MaxPriority),
		initiationQueue: o.Text("INITQ"), process: o.Text("PROCESS"), data: o.Text("TRIGDATA"),
	}
	if t.typ == "DEPTH" {
		t.depth = o.Int("TRIGDPTH")
	}
	return t
}

// triggers is the queue manager's part of triggering. None of it is logged: trigger messages are
// not persistent, and a monitor that opens its queue after a failover is sent new ones.
type triggers struct {
	served    map[string]map[*queue]struct{} // the triggered queues of each initiation queue
	arrivedOn []*queue
	disarmed  []*queue
}

// triggerState is a queue's part.
type triggerState struct {
	fresh       int // messages of enough priority that have just arrived
	lastTrigger time.Time
	// disarmed says that a depth trigger has turned triggering off, and the stored definition has yet to follow.
	disarmed bool
}

func (m *QueueManager) enrol(q *queue) {
	name := q.attrs.Load().trigger.initiationQueue
	if name == "" || q.deleted {
		return
	}
	if m.served[name] == nil {
		m.served[name] = map[*queue]struct{}{}
	}
	m.served[name][q] = struct{}{}
}

func (m *QueueManager) unenrol(q *queue) {
	name := q.attrs.Load().trigger.initiationQueue
	if delete(m.served[name], q); len(m.served[name]) == 0 {
		delete(m.served, name)
	}
}

// arrive notes that a put has become available.
func (m *QueueManager) arrive(q *queue, lane uint8) {
	q.puts++
	q.activity.LastPut = m.opts.Clock.Now()
	if q.incoming--; q.attrs.Load().transmission {
		signal(m.demand)
	}
	if t := &q.attrs.Load().trigger; t.typ != "" && int(lane) >= t.priority {
		if q.fresh++; q.fresh == 1 {
			m.arrivedOn = append(m.arrivedOn, q)
		}
	}
}

// fireTriggers judges the arrivals together, since a commit shows all its messages at once.
func (m *QueueManager) fireTriggers() {
	for _, q := range m.arrivedOn {
		switch t := &q.attrs.Load().trigger; {
		case t.typ == "EVERY":
			for range q.fresh {
				m.fire(q)
			}
		case t.typ == "DEPTH", q.messages.AvailableFrom(t.priority) <= q.fresh,
			m.opts.Clock.Now().Sub(q.lastTrigger) >= m.limits.Load().triggerInterval:
			m.triggerIfDue(q)
		}
		q.fresh = 0
	}
	m.arrivedOn = m.arrivedOn[:0]
}

// triggerIfDue fires if the queue has enough messages and, but for EVERY, nobody to serve them.
func (m *QueueManager) triggerIfDue(q *queue) {
	t := &q.attrs.Load().trigger
	if t.typ != "" && (t.typ == "EVERY" || q.inputs == 0) && q.messages.AvailableFrom(t.priority) >= t.depth {
		m.fire(q)
	}
}

// triggerIfUnserved follows a close or a backout, which may leave messages behind.
func (m *QueueManager) triggerIfUnserved(q *queue) {
	if q.attrs.Load().trigger.typ != "EVERY" {
		m.triggerIfDue(q)
	}
}

// triggerServedBy follows an initiation queue's becoming usable.
func (m *QueueManager) triggerServedBy(initiation *queue) {
	if served := m.served[initiation.name]; served != nil {
		for _, q := range slices.SortedFunc(maps.Keys(served), func(a, b *queue) int { return cmp.Compare(a.name, b.name) }) {
			m.triggerIfDue(q)
		}
	}
}

func (m *QueueManager) triggerOnChange(q *queue, old *attributes) {
	attrs := q.attrs.Load()
	before := old.trigger
	before.data = attrs.trigger.data
	if attrs.trigger != before || attrs.getAllowed && !old.getAllowed {
		m.triggerIfDue(q)
	}
	if attrs.initiates() && !old.initiates() {
		m.triggerServedBy(q)
	}
}

func (a *attributes) initiates() bool { return a.putAllowed && a.getAllowed && !a.transmission }

// fire puts a trigger message, if there is a process to start and a monitor to start it. It appends
// nothing, so a completion may call it. A trigger message triggers nothing itself.
func (m *QueueManager) fire(q *queue) {
	attrs := q.attrs.Load()
	t := &attrs.trigger
	initiation, process := m.queue(t.initiationQueue), m.store.Object(catalog.Process.Key(t.process))
	if q.disarmed || q.deleted || q.emptying != nil || !attrs.getAllowed || process == nil && !attrs.transmission ||
		initiation == nil || initiation.inputs == 0 || !initiation.attrs.Load().initiates() {
		return
	}
	content := header.Trigger{Queue: q.name, TriggerData: t.data, ApplType: -1}
	if process != nil {
		content.Process, content.ApplID = t.process, process.Text("APPLICID")
		content.ApplType = catalog.Process.Attr("APPLTYPE").Number(process.Text("APPLTYPE"))
		content.EnvData, content.UserData = process.Text("ENVRDATA"), process.Text("USERDATA")
	}
	msg := Message{Descriptor: mq.NewDescriptor()}
	md := &msg.Descriptor
	msg.Body = content.Encode(md)
	md.Persistence, md.ReplyToQMgr = mq.NotPersistent, m.opts.Name
	m.self.stamp(md, 0)
	m.applyDefaults(md, initiation.attrs.Load())
	p := m.self.packOrDeadLetter(localQueue(initiation.name), &msg)
	if p == nil {
		return
	}
	p.head.Staged = false
	m.addVolatile(p.q, p.head, p.record)
	p.q.incoming--
	if q.lastTrigger = m.opts.Clock.Now(); t.typ == "DEPTH" {
		q.disarmed, m.disarmed = true, append(m.disarmed, q)
		signal(m.work)
	}
}

// shown returns a definition as it is in effect, which a depth trigger changes ahead of the log.
func (m *QueueManager) shown(o *catalog.Object) *catalog.Object {
	if o != nil && o.Type() == catalog.QLocal {
		if q := m.queues[m.store.Queue(o.Name())]; q != nil && q.disarmed {
			return o.With("TRIGGER", "NOTRIGGER")
		}
	}
	return o
}

// settleDisarmed follows the storing of a definition that was made from the shown one.
func (m *QueueManager) settleDisarmed(q *queue) {
	m.unenrol(q)
	off := *q.attrs.Load()
	off.trigger, q.disarmed = trigger{}, false
	q.attrs.Store(&off)
}

// storeDisarmed logs the NOTRIGGER of queues whose depth trigger has fired.
func (m *QueueManager) storeDisarmed() {
	m.lock()
	queues := m.disarmed
	m.disarmed = nil
	m.unlock()
	for _, q := range queues {
		// It fails only if the queue or the tenure is gone.
		_ = m.Update(context.Background(), catalog.QLocal.Key(q.name), func(o *catalog.Object) (*catalog.Object, error) {
			if o == nil {
				return nil, mq.UnknownObjectName
			}
			return o, nil
		})
	}
}
