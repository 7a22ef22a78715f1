package qmgr

import (
	"sync/atomic"
	"time"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

// A Tally counts publications since the tenure began.
type Tally struct {
	Count int
	Last  time.Time
}

func (t *Tally) add(now time.Time) { t.Count, t.Last = t.Count+1, now }

// A publisher is the state of a handle that is open on a topic, or on an alias for one.
type publisher struct {
	topic    string
	name     string // see Target.Publisher
	target   string // of its alias, if it has one
	defaults atomic.Pointer[attributes]

	changes uint64          // when the rest was worked out
	rules   *catalog.Object // the nearest topic object, resolved
	barrier int
	broken  error
	Tally
}

// alias returns the alias for a topic that a target names for output, or nil.
func (ts *topics) alias(t Target, opts mq.OpenOptions) *catalog.Object {
	if t.Type != mq.ObjectQueue || opts&mq.OpenOutput == 0 || !ts.isLocal(t.QMgr) {
		return nil
	}
	if o := ts.store.Object(catalog.QAlias.Key(t.Name)); o != nil && o.Text("TARGTYPE") == "TOPIC" {
		return o
	}
	return nil
}

// openTopic opens a topic for publishing, by way of an alias unless that is nil.
func (h *Handle) openTopic(t Target, alias *catalog.Object) (err error) {
	m, p := h.c.m, &publisher{name: t.Publisher}
	switch err := h.mayOpen(); {
	case err != nil:
		return err
	case h.opts&(openInput|mq.OpenBrowse) != 0, alias == nil && h.opts&openAccess != mq.OpenOutput:
		return mq.Errorf(mq.OptionNotValidForType, "a topic is opened only for output: subscribe to receive from it")
	case !m.isLocal(t.QMgr):
		return mq.Errorf(mq.UnknownObjectQMgr, "a topic belongs to this queue manager, which is not %q", t.QMgr)
	}
	h.key = catalog.Topic.Key(t.Name)
	if alias != nil {
		h.key, p.target, t.Name = alias.Key(), alias.Text("TARGET"), alias.Text("TARGET")
		if caller := h.c.identity.Caller; caller != nil {
			if err := caller.MayOpen(access.Opening{Object: h.key, Options: h.opts, AlternateUser: h.alternateUser}); err != nil {
				return err
			}
		}
		if m.store.Object(catalog.Topic.Key(t.Name)) == nil {
			return mq.Errorf(mq.UnknownAliasBaseQ, "alias %q has TARGET(%q), which is no topic object", alias.Name(), t.Name)
		}
	}
	if p.topic, err = m.topics.fullTopic(t.Name, t.Topic); err != nil {
		return err
	}
	if err := h.authorizeTopic(m.topics.ancestry(p.topic), access.Publish); err != nil {
		return err
	}
	h.publisher = p
	h.followDefinitions()
	return nil
}

// followDefinitions brings a publisher's rules and defaults up to date.
func (h *Handle) followDefinitions() {
	m, p := h.c.m, h.publisher
	if m.stopped() != nil || p.rules != nil && p.changes == m.topics.changes {
		return
	}
	l := m.topics.ancestry(p.topic)
	p.changes, p.rules, p.barrier = m.topics.changes, l.resolved(), l.barrier()
	defaults := attributesOf(p.rules)
	defaults.putAllowed = true
	if p.target != "" {
		alias := m.topics.alias(localQueue(h.Name()), h.opts)
		if alias == nil || alias.Text("TARGET") != p.target {
			p.broken = mq.Errorf(mq.ObjectChanged, "alias %q no longer leads to topic %q: open it again", h.Name(), p.target)
			return
		}
		defaults = attributesOf(alias)
	}
	p.defaults.Store(defaults)
}

// Topic returns the whole topic string of a publisher's or subscriber's handle, and otherwise "".
func (h *Handle) Topic() string {
	if h.publisher != nil {
		return h.publisher.topic
	}
	if h.subscription != nil {
		return h.subscription.topic
	}
	return ""
}
