package qmgr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// Publications, and subscriptions that are durable, not durable or administered.

// modelPatterns says which topics each pattern has.
var modelPatterns = map[string][]string{
	"news/a": {"news/a"},
	"news/+": {"news/a", "news/b"},
	"news/#": {"news/a", "news/b", "news/a/x"},
}

type modelSubscription struct {
	name, pattern string
	selector      modelSelector
	durable       bool
	queue         string
	managed       *modelQueue // nil if it is administered
	handles       int
	shared        bool // by those who have it open
}

type modelTopics struct {
	*model
	rules map[string]string // PMSGDLV, NPMSGDLV and USEDLQ
}

func (x *model) addTopics() {
	t := &modelTopics{x, map[string]string{"PMSGDLV": "ALLDUR", "NPMSGDLV": "ALLAVAIL", "USEDLQ": "YES"}}
	x.defineObject(catalog.QModel, "SUBSCRIBER", fmt.Sprint("MAXDEPTH=", modelDepth))
	x.defineObject(catalog.Topic, "NEWS", "TOPICSTR=news", "MDURMDL=SUBSCRIBER", "MNDURMDL=SUBSCRIBER")
	x.addStep(40, t.publishStep)
	x.addStep(10, t.subscribeStep)
	x.addStep(3, t.unsubscribeStep)
	x.addStep(1, t.defineSubStep)
	x.addStep(2, t.alterTopicStep)
	x.onFailover = append(x.onFailover, func() {
		x.subscriptions = slices.DeleteFunc(x.subscriptions, func(s *modelSubscription) bool { return !s.durable })
		for _, s := range x.subscriptions {
			s.handles = 0
		}
	})
}

func (t *modelTopics) somePattern() string { return oneOf(t.model, "news/a", "news/+", "news/#") }

func (t *modelTopics) named(name string) *modelSubscription {
	return oneWhere(t.model, t.subscriptions, func(s *modelSubscription) bool { return s.name == name && name != "" })
}

func (t *modelTopics) subscribeStep(app *modelApp) bool {
	if len(app.handles) > modelHandles {
		return false
	}
	name := oneOf(t.model, "", "", "SHARED", "DURABLE.1", "DURABLE.2")
	s := &modelSubscription{name: name, pattern: t.somePattern(), selector: t.someSelector()}
	s.durable = strings.HasPrefix(name, "DURABLE")
	old := t.named(name)
	if old != nil && !t.oneIn(4) {
		s.pattern, s.selector = old.pattern, old.selector
	}
	r := Subscription{
		Name: name, Topic: s.pattern, Selector: string(s.selector), Durable: s.durable,
		Shared: name != "" && !t.oneIn(4), Replace: t.oneIn(2),
	}
	t.note("%s subscribes: %+v", app.name, r)
	want, resumes := mq.None, old != nil && old.pattern == s.pattern && old.selector == s.selector
	switch {
	case old == nil:
	case !resumes && !r.Replace:
		want = mq.SubAlreadyExists
	case old.handles > 0 && !(resumes && old.shared && r.Shared):
		want = mq.SubscriptionInUse
	}
	h, err := app.conn.Subscribe(r)
	if !t.expect(err, want) {
		return true
	}
	if resumes {
		s = old
	} else {
		t.start(s, old, h.Name())
	}
	if h.Name() != s.queue {
		t.Fatalf("the subscription's queue is %s, want %s", h.Name(), s.queue)
	}
	s.handles, s.shared = s.handles+1, r.Shared
	t.opened(&modelHandle{Handle: h, app: app, q: s.managed, subscription: s})
	return true
}

// start adds a subscription with a managed queue, in the place of old unless that is nil.
func (t *modelTopics) start(s, old *modelSubscription, queue string) {
	if old != nil {
		t.endSubscription(old)
	}
	s.queue = queue
	s.managed = t.track(modelQueue{name: queue, fills: true, managed: true, temporary: !s.durable})
	t.subscriptions = append(t.subscriptions, s)
}

func (x *model) leaveSubscription(h *modelHandle) {
	if s := h.subscription; s.handles == 1 && !s.durable {
		x.endSubscription(s)
	}
	h.subscription.handles--
}

func (x *model) endSubscription(s *modelSubscription) {
	x.subscriptions = without(x.subscriptions, s)
	switch {
	case s.managed == nil:
	case s.durable:
		s.managed.orphan = true
	default:
		x.forget(s.managed)
	}
}

// deleteOrphans deletes the queues of durable subscriptions that have gone, once no unit of work refers to them.
func (x *model) deleteOrphans() {
	for i := len(x.queues) - 1; i >= 0; i-- {
		if q := x.queues[i]; q.orphan && q.uncommitted() == 0 {
			x.forget(q)
		}
	}
}

func (t *modelTopics) unsubscribeStep(app *modelApp) bool {
	s := oneWhere(t.model, t.subscriptions, func(s *modelSubscription) bool { return s.durable })
	if s == nil {
		return false
	}
	want := mq.None
	if s.handles > 0 {
		want = mq.SubscriptionInUse
	}
	var err error
	if t.oneIn(2) {
		t.note("%s unsubscribes %s", app.name, s.name)
		err = app.conn.Unsubscribe(s.name)
	} else {
		t.note("DELETE SUB(%s)", s.name)
		err = t.m.Delete(t.Context(), catalog.Sub.Key(s.name), false)
	}
	if t.expect(err, want) {
		t.endSubscription(s)
	}
	return true
}

// defineSubStep subscribes a queue that the applications use too, or one on another queue manager.
func (t *modelTopics) defineSubStep(*modelApp) bool {
	queue := oneOf(t.model, "Q", "P", "T", "FAR")
	if t.named("TO."+queue) != nil || t.queue(queue) == nil && (queue != "FAR" || t.queue("QM2") == nil) {
		return false
	}
	s := &modelSubscription{
		name: "TO." + queue, pattern: t.somePattern(), selector: t.someSelector(), durable: true, queue: queue,
	}
	t.note("DEFINE SUB(%s) TOPICSTR(%s) SELECTOR(%s)", s.name, s.pattern, s.selector)
	t.defineObject(catalog.Sub, s.name, "TOPICSTR="+s.pattern, "DEST="+queue, "SELECTOR="+string(s.selector))
	t.subscriptions = append(t.subscriptions, s)
	return true
}

func (t *modelTopics) alterTopicStep(*modelApp) bool {
	name, value := oneOf(t.model, "PMSGDLV", "NPMSGDLV", "USEDLQ"), oneOf(t.model, "ALL", "ALLDUR", "ALLAVAIL")
	if name == "USEDLQ" {
		value = oneOf(t.model, "YES", "NO")
	}
	t.rules[name] = value
	t.change(catalog.Topic.Key("NEWS"), name+"="+value)
	return true
}

func (t *modelTopics) publishStep(app *modelApp) bool {
	topic, msg, inUnit := oneOf(t.model, modelPatterns["news/#"]...), t.newMessage(), t.oneIn(3)
	t.notePut(app.name, "publishes to "+topic, msg, inUnit)
	answered, err := t.attemptFor(app, func() error {
		return app.conn.Put1(t.Context(), Target{Type: mq.ObjectTopic, Topic: topic}, &msg.md, syncpointIf(inUnit), msg.body)
	})
	if answered {
		t.resolveDefaults(msg)
		t.setProperty(msg, header.TopicString, topic)
		t.within(app, inUnit, func(u *modelUnit) { t.expect(err, t.publish(u, topic, msg)) })
	}
	if err == nil && !inUnit {
		app.tookEffect(msg.persistent())
	}
	return true
}

// publish gives a copy to each subscription that matches, or to none.
func (t *modelTopics) publish(u *modelUnit, topic string, msg *modelMessage) mq.Reason {
	if t.diskRefuses(msg) {
		return mq.QSpaceNotAvailable
	}
	rule, before := t.rules["NPMSGDLV"], len(u.puts)
	if msg.persistent() {
		rule = t.rules["PMSGDLV"]
	}
	for _, s := range t.subscriptions {
		if !slices.Contains(modelPatterns[s.pattern], topic) || !s.selector.selects(msg) {
			continue
		}
		reason := t.offerCopy(u, s, msg)
		if reason == mq.None || t.rules["USEDLQ"] == "YES" && t.deadLetter(u, Destination{s.queue, "QM1"}, reason, msg) {
			continue
		}
		if rule == "ALL" || rule == "ALLDUR" && s.durable {
			t.withdraw(u, before)
			return mq.PublicationFailure
		}
	}
	return mq.None
}

func (t *modelTopics) offerCopy(u *modelUnit, s *modelSubscription, msg *modelMessage) mq.Reason {
	if s.queue == "FAR" {
		return t.offerRemote(u, msg.copied())
	}
	// A temporary queue keeps a persistent publication in memory.
	reason := t.offerAs(u, t.queue(s.queue), msg.copied(), msg.persistent() && s.durable)
	if reason == mq.None {
		t.report(u, confirmArrival, msg)
	}
	return reason
}
