package qmgr

import (
	"cmp"
	"slices"
	"strings"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/topic"
)

// topics is the state of publish and subscribe.
type topics struct {
	topicObjects map[string]*catalog.Object // by TOPICSTR, if they have one
	topicStrings map[string]string          // of those, by name
	changes      uint64                     // counts the changes to definitions

	subscribers   topic.Tree[*subscription]
	subscriptions map[*subscription]struct{}
	subscribed    map[string]*subscription // by name, if they have one
	orphans       map[string]struct{}      // managed queues that have lost their subscriptions
}

// beginTopics takes up the stored topics and subscriptions.
func (m *QueueManager) beginTopics() {
	m.topics = topics{
		topicObjects: map[string]*catalog.Object{}, topicStrings: map[string]string{},
		subscriptions: map[*subscription]struct{}{}, subscribed: map[string]*subscription{}, orphans: map[string]struct{}{},
	}
	for _, o := range slices.Concat(m.store.Objects(catalog.Topic.Family()), m.store.Objects(catalog.Sub.Family())) {
		m.refreshTopics(o.Key(), o)
	}
	for _, o := range m.store.Objects(catalog.Queues) {
		if o.Managed() { // a tenure can end between the records of a queue and of its subscription
			m.orphans[o.Name()] = struct{}{}
		}
	}
	for s := range m.subscriptions {
		delete(m.orphans, s.terms.to.Queue)
	}
}

// refreshTopics is told of every change to a definition, which is nil once deleted.
func (m *QueueManager) refreshTopics(key catalog.Key, o *catalog.Object) {
	switch m.changes++; key.Family {
	case catalog.Sub.Family():
		m.refreshSubscription(key.Name, o)
	case catalog.Topic.Family():
		delete(m.topicObjects, m.topicStrings[key.Name])
		delete(m.topicStrings, key.Name)
		if o == nil {
			return
		}
		if s := o.Text("TOPICSTR"); s != "" && m.topicObjects[s] == nil {
			m.topicObjects[s], m.topicStrings[key.Name] = o, s
		}
	}
}

// checkTopic decides whether a topic object may be stored. old is nil for a new one.
func (m *QueueManager) checkTopic(old, o *catalog.Object) error {
	m.lock()
	defer m.unlock()
	s := o.Text("TOPICSTR")
	switch other := m.topicObjects[s]; {
	case old != nil && old.Text("TOPICSTR") != s:
		return mq.Errorf(mq.TopicStringError, "the TOPICSTR of %q cannot change: delete the topic and define it again", o.Name())
	case other != nil && old == nil:
		return mq.Errorf(mq.TopicStringError, "topic %q has that TOPICSTR already", other.Name())
	case s == "":
		return nil
	}
	if _, levels := topic.Stem(s); levels < topic.Levels(s) {
		return mq.Errorf(mq.TopicStringError, "the TOPICSTR of a topic object cannot have a wildcard: name the level above it")
	}
	return topic.Check(s)
}

// fullTopic returns the topic string that a topic object, an application's string, or both stand for.
func (m *QueueManager) fullTopic(object, own string) (string, error) {
	if object != "" {
		o := m.store.Object(catalog.Topic.Key(object))
		if o == nil {
			return "", mq.Errorf(mq.UnknownObjectName, "topic object %q does not exist", object)
		}
		own = topic.Join(o.Text("TOPICSTR"), own)
	}
	return own, topic.Check(own)
}

// A lineage is the topic objects at and above a topic string, nearest first. It ends with the root's.
type lineage []*catalog.Object

func (m *QueueManager) lineage(s string) (l lineage) {
	for at := range topic.Upward(s) {
		if o := m.topicObjects[at]; o != nil {
			l = append(l, o)
		}
	}
	return append(l, cmp.Or(m.store.Object(catalog.Topic.Key(catalog.BaseTopic)), catalog.New(catalog.Topic, catalog.BaseTopic)))
}

// rootValues stand in where even the root says ASPARENT.
var rootValues = map[string]string{
	"DURSUB": "YES", "PUB": "ENABLED", "SUB": "ENABLED", "DEFPSIST": "NO", "DEFPRTY": "0", "PMSGDLV": "ALLDUR", "NPMSGDLV": "ALLAVAIL",
	"MDURMDL": "SYSTEM.DURABLE.MODEL.QUEUE", "MNDURMDL": "SYSTEM.NDURABLE.MODEL.QUEUE", "USEDLQ": "YES", "CAPEXPRY": "NOLIMIT",
}

// resolved returns the nearest object with the values that it inherits.
func (l lineage) resolved() *catalog.Object {
	values := map[string]catalog.Value{}
	for attr, value := range rootValues {
		if i := slices.IndexFunc(l, func(o *catalog.Object) bool { return o.Text(attr) != "" && o.Text(attr) != "ASPARENT" }); i >= 0 {
			value = l[i].Text(attr)
		}
		values[attr] = catalog.Value{value}
	}
	return l[0].WithAll(values)
}

// barrier returns how many levels a subscription must spell out to pass every WILDCARD(BLOCK).
func (l lineage) barrier() int {
	for _, o := range l[:len(l)-1] {
		if o.Text("WILDCARD") == "BLOCK" {
			return topic.Levels(o.Text("TOPICSTR"))
		}
	}
	return 0
}

// authorizeTopic checks for authority on any of a lineage's objects.
func (h *Handle) authorizeTopic(l lineage, need access.Authority) error {
	caller := h.c.identity.Caller
	if caller == nil {
		return nil
	}
	opening := access.Opening{Object: l[0].Key(), Need: need, Options: h.opts & (openContext | mq.OpenAlternateUser), AlternateUser: h.alternateUser}
	for _, o := range l[1:] {
		opening.Above = append(opening.Above, o.Key())
	}
	return caller.MayOpen(opening)
}

// TopicStatus is the state of a topic string.
type TopicStatus struct {
	Topic string
	// Object is the nearest topic object, with the values that it inherits.
	Object        *catalog.Object
	Publishers    []PublisherStatus
	Subscriptions []SubscriptionStatus // those that its publications reach
}

// PublisherStatus is the state of a handle that is open on a topic.
type PublisherStatus struct {
	Connection uint64
	Tally
}

// TopicStatuses returns, in order, the topic strings that match a pattern and have a topic object, a
// publisher or a subscription at or below them.
func (m *QueueManager) TopicStatuses(pattern string) (statuses []TopicStatus) {
	publishers := m.topicsInUse()
	var filter topic.Tree[bool]
	filter.Add(pattern, true)
	for s, open := range publishers {
		if len(filter.Match(s)) == 0 {
			continue
		}
		m.lock()
		l := m.lineage(s)
		status := TopicStatus{Topic: s, Object: l.resolved(), Publishers: open}
		for _, sub := range m.reached(s, l.barrier()) {
			status.Subscriptions = append(status.Subscriptions, sub.status())
		}
		m.unlock()
		statuses = append(statuses, status)
	}
	slices.SortFunc(statuses, func(a, b TopicStatus) int { return strings.Compare(a.Topic, b.Topic) })
	return statuses
}

// topicsInUse returns the publishers of each topic string in the tree.
func (m *QueueManager) topicsInUse() map[string][]PublisherStatus {
	m.lock()
	defer m.unlock()
	used := map[string][]PublisherStatus{}
	note := func(s string) {
		for at := range topic.Upward(s) {
			if _, noted := used[at]; !noted {
				used[at] = nil
			}
		}
	}
	for s := range m.topicObjects {
		note(s)
	}
	for s := range m.subscriptions {
		note(s.terms.stem)
	}
	for _, c := range m.connections {
		for h := range c.handles {
			if p := h.publisher; p != nil {
				note(p.topic)
				used[p.topic] = append(used[p.topic], PublisherStatus{c.id, p.Tally})
			}
		}
	}
	return used
}
