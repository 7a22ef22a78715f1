package qmgr

import (
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// Retained publications, on topics of their own. They wait on a queue that is not among the model's.

func (x *model) addRetained() {
	x.retained = &modelQueue{name: "the retained publications"}
	x.retained.maxDepth, x.retained.maxLength = modelUnlimited, modelMaxLength
	x.addStep(25, x.retainStep)
	x.addStep(10, func(*modelApp) bool { x.checkRetained(); return true })
	x.addStep(2, func(*modelApp) bool { x.clearRetained(oneOf(x, "kept/a", "kept/")); return true })
	x.onFailover = append(x.onFailover, x.checkRetained)
}

func (x *model) retainStep(app *modelApp) bool {
	topic, msg, inUnit := oneOf(x, "kept/a", "kept/a/x", "kept/b"), x.newMessage(), x.oneIn(3)
	if x.diskFull || msg.md.DeliveryDelay != 0 {
		return false
	}
	msg.md.Report = 0
	x.notePut(app.name, "retains on "+topic, msg, inUnit)
	answered, err := x.attemptFor(app, func() error {
		target := Target{Type: mq.ObjectTopic, Topic: topic}
		return app.conn.Put1(x.Context(), target, &msg.md, syncpointIf(inUnit)|mq.PutRetain, msg.body)
	})
	if answered {
		x.resolveDefaults(msg)
		x.setProperty(msg, header.TopicString, topic)
		msg.retainedOn = topic
		x.within(app, inUnit, func(u *modelUnit) { x.expect(err, x.offer(u, x.retained, msg)) })
	}
	if err == nil && !inUnit {
		app.tookEffect(msg.persistent())
	}
	return true
}

// supersede follows the commit of a put. A non-persistent publication that a failover has lost still removes the
// one before it.
func (x *model) supersede(msg *modelMessage) {
	for _, old := range slices.Clone(msg.q.messages) {
		if old != msg && old.retainedOn == msg.retainedOn && old.state == available {
			x.remove(old)
		}
	}
}

func (x *model) liveRetained(prefix string) []*modelMessage {
	live := slices.DeleteFunc(x.retained.available(), func(msg *modelMessage) bool {
		return x.expired(msg) || !strings.HasPrefix(msg.retainedOn, prefix)
	})
	slices.SortFunc(live, func(a, b *modelMessage) int { return strings.Compare(a.retainedOn, b.retainedOn) })
	return live
}

func (x *model) clearRetained(prefix string) {
	x.note("CLEAR TOPICSTR(%s*)", prefix)
	want := x.liveRetained(prefix)
	if got, err := x.m.ClearRetained(x.Context(), prefix, true); err != nil || got != len(want) {
		x.Fatalf("%d retained publications were cleared (%v), want %d", got, err, len(want))
	}
	for _, msg := range want {
		x.remove(msg)
	}
}

// checkRetained makes a subscription, and compares what it is sent.
func (x *model) checkRetained() {
	x.note("the retained publications are compared")
	h := x.subscribe(x.observer, Subscription{Topic: "kept/#"})
	want := x.liveRetained("")
	slices.SortStableFunc(want, func(a, b *modelMessage) int { return int(b.lane - a.lane) })
	for _, msg := range want {
		got, err := x.tryGet(h, mq.GetNoProperties)
		if err != nil || got.Descriptor.MsgID != msg.md.MsgID || !slices.Equal(got.Body, msg.body[msg.headers:]) {
			x.Fatalf("got %q (%v), want %s on %s", ending(got.Body), err, msg.label, msg.retainedOn)
		}
	}
	x.fails(errorOf(x.tryGet(h, 0)), mq.NoMsgAvailable)
	x.ok(h.Close(0))
}
