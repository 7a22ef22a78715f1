package qmgr

import (
	"fmt"
	"slices"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// Triggers. Queue T has one of any type, and a monitor comes and goes.

const (
	modelTriggerDepth    = 3
	modelTriggerInterval = 3000 // milliseconds
)

type modelTriggers struct {
	monitor *Handle // nil while there is none
	due     int     // trigger messages that this step must bring
	spare   int     // more that it may bring
}

func (x *model) addTriggers() {
	x.change(catalog.QMgr.Key("QM1"), fmt.Sprint("TRIGINT=", modelTriggerInterval))
	x.defineObject(catalog.Process, "SERVER", "APPLICID=server")
	x.defineQueue(modelQueue{name: "INITIATION", use: unmodelled})
	x.defineQueue(modelQueue{name: "T", fills: true},
		"INITQ=INITIATION", "PROCESS=SERVER", fmt.Sprint("TRIGDPTH=", modelTriggerDepth))
	x.addStep(6, x.monitorStep)
	x.addStep(6, x.setTriggerStep)
	x.addStep(6, x.endServersStep)
	x.onSettle = append(x.onSettle, x.checkTriggers)
	x.onFailover = append(x.onFailover, x.triggersAfterFailover)
	x.onEnd = append(x.onEnd, x.closeMonitor)
}

func (x *model) monitorStep(*modelApp) bool {
	if x.triggers.monitor != nil {
		if !x.oneIn(4) {
			return false
		}
		x.closeMonitor()
		return true
	}
	x.note("the trigger monitor starts")
	x.triggers.monitor = x.openOn(x.observer, "INITIATION")
	if q := x.queue("T"); q != nil {
		x.triggerIfDue(q)
	}
	return true
}

func (x *model) closeMonitor() {
	if x.triggers.monitor != nil {
		x.note("the trigger monitor ends")
		x.ok(x.triggers.monitor.Close(0))
		x.triggers.monitor = nil
	}
}

func (x *model) setTriggerStep(*modelApp) bool {
	q := x.queue("T")
	if q == nil {
		return false
	}
	q.triggerType, q.triggerPriority = oneOf(x, "FIRST", "EVERY", "DEPTH"), oneOf[int32](x, 0, 0, 5)
	x.alter(q, "TRIGGER=NOTRIGGER")
	x.alter(q, "TRIGGER=TRIGGER", "TRIGTYPE="+q.triggerType, fmt.Sprint("TRIGMPRI=", q.triggerPriority))
	x.triggerIfDue(q)
	return true
}

// endServersStep closes the handles on T, since most triggers need it to have no readers.
func (x *model) endServersStep(*modelApp) bool {
	q := x.queue("T")
	return q != nil && x.closeAll(q)
}

func (x *model) triggersAfterFailover() {
	x.triggers = modelTriggers{}
	q := x.queue("T")
	if q == nil {
		return
	}
	q.lastTrigger = 0
	if x.cutShort && q.triggerType == "" { // the log may not have had a depth trigger's NOTRIGGER yet
		x.alter(q, "TRIGGER=NOTRIGGER")
	}
}

// triggering counts the messages that count for a queue's trigger.
func (q *modelQueue) triggering(messages []*modelMessage) (n int) {
	for _, msg := range messages {
		if msg.q == q && msg.state == available && msg.lane >= q.triggerPriority {
			n++
		}
	}
	return n
}

// triggerOnArrival follows the commit of some puts.
func (x *model) triggerOnArrival(puts []*modelMessage) {
	i := slices.IndexFunc(puts, func(msg *modelMessage) bool { return msg.q.triggerType != "" })
	if i < 0 {
		return
	}
	q := puts[i].q
	switch fresh := q.triggering(puts); {
	case fresh == 0:
	case q.triggerType == "EVERY":
		for range fresh {
			x.fireTrigger(q)
		}
	case q.triggerType == "DEPTH", q.triggering(q.messages) == fresh,
		x.timeOfDay().UnixMilli()-q.lastTrigger >= modelTriggerInterval:
		x.triggerIfDue(q)
	}
}

// triggerOnBackout expects one trigger message, and allows one for each message that has come back.
func (x *model) triggerOnBackout(gets []*modelMessage) {
	if i := slices.IndexFunc(gets, func(msg *modelMessage) bool { return msg.q.triggerType != "" }); i >= 0 {
		before := x.triggers.due
		x.triggerIfUnserved(gets[i].q)
		x.triggers.spare += (x.triggers.due - before) * (len(gets) - 1)
	}
}

func (x *model) triggerIfUnserved(q *modelQueue) {
	if q.triggerType != "EVERY" {
		x.triggerIfDue(q)
	}
}

func (x *model) triggerIfDue(q *modelQueue) {
	needed := 1
	if q.triggerType == "DEPTH" {
		needed = modelTriggerDepth
	}
	if q.triggerType != "" && (q.triggerType == "EVERY" || q.inputs == 0) && q.triggering(q.messages) >= needed {
		x.fireTrigger(q)
	}
}

func (x *model) fireTrigger(q *modelQueue) {
	if x.triggers.monitor == nil || q.unreadable() != mq.None {
		return
	}
	x.note("  %s has a trigger of type %s", q.name, q.triggerType)
	x.triggers.due++
	if q.lastTrigger = x.timeOfDay().UnixMilli(); q.triggerType == "DEPTH" {
		q.triggerType = ""
	}
}

// checkTriggers takes the step's trigger messages.
func (x *model) checkTriggers() {
	t, count := &x.triggers, 0
	for t.monitor != nil {
		msg, err := x.tryGet(t.monitor, 0)
		if err != nil {
			x.fails(err, mq.NoMsgAvailable)
			break
		}
		content, err := header.DecodeTrigger(&msg.Descriptor, msg.Body)
		if x.ok(err); content.Queue != "T" || content.ApplID != "server" {
			x.Fatalf("the trigger message is %+v", content)
		}
		count++
	}
	if count < t.due || count > t.due+t.spare {
		x.Fatalf("%d trigger messages, want %d to %d", count, t.due, t.due+t.spare)
	}
	t.due, t.spare = 0, 0
}
