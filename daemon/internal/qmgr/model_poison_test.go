package qmgr

import (
	"slices"

	"github.com/troika-mq/troika/internal/mq"
)

// Poison messages. Queue P has a BOTHRESH, and in half of the runs a BOQNAME.

func (x *model) addPoison() {
	p := modelQueue{name: "P", fills: true}
	p.backoutThreshold, p.backoutQueue = 2, oneOf(x, "", "BACKOUT")
	x.defineQueue(p, "BOTHRESH=2", "BOQNAME="+p.backoutQueue)
	x.defineQueue(modelQueue{name: "BACKOUT"})
	if !x.has("consumers") {
		x.addConsumers()
	}
	x.addStep(10, x.failRepeatedlyStep)
	x.addStep(5, x.rejectStep)
}

func (a *modelMessage) poisoned() bool {
	return a.state == available && a.q.backoutThreshold > 0 && a.backouts >= a.q.backoutThreshold
}

// failRepeatedlyStep has a consumer of P give back all that it is given, which soon makes poison.
func (x *model) failRepeatedlyStep(app *modelApp) bool {
	h := oneWhere(x, app.handles, func(h *modelHandle) bool { return h.q.name == "P" })
	if h == nil {
		return false
	}
	if h.consumer == nil || len(h.consumer.unsettled) == 0 {
		return x.consume(h)
	}
	d := h.consumer.unsettled[0]
	h.consumer.unsettled, h.consumer.failed = h.consumer.unsettled[1:], true
	x.note("%s calls Nack for %s", h.name, d.msg.label)
	if x.has("failovers") && d.msg.logged && !x.expired(d.msg) && x.oneIn(10) {
		x.nackAndFail(h.consumer, d)
		return true
	}
	x.ok(h.consumer.Nack(d.tag))
	x.nack(d.msg)
	return true
}

// nackAndFail ends the tenure while the backout is counted and the message moved. It must end up on one queue.
func (x *model) nackAndFail(k *modelConsumer, d modelDelivery) {
	x.log.holdBack()
	depth := x.committedDepth("P")
	x.ok(k.Nack(d.tag))
	if x.commitSome(func() bool { return x.log.uncommitted() == 0 }) > 0 {
		x.release(d.msg, true)
	}
	if x.committedDepth("P") < depth && d.msg.poisoned() {
		x.tryToMove(d.msg)
	}
	x.endTenure()
}

// rejectStep has a delivery moved at once, if it has somewhere to go.
func (x *model) rejectStep(app *modelApp) bool {
	h := oneWhere(x, app.handles, func(h *modelHandle) bool { return h.consumer != nil && len(h.consumer.unsettled) > 0 })
	if h == nil {
		return false
	}
	d := h.consumer.unsettled[0]
	if h.q.deleted || x.expired(d.msg) || !x.tryToMove(d.msg) {
		return false
	}
	x.note("%s calls Reject for %s", h.name, d.msg.label)
	x.ok(h.consumer.Reject(d.tag))
	h.consumer.unsettled, h.consumer.failed = h.consumer.unsettled[1:], true
	return true
}

// movePoison moves what consumers have met. What was set aside is tried again too, which can succeed
// only after a change of definitions.
func (x *model) movePoison() {
	var due []*modelMessage
	if p := x.queue("P"); p != nil {
		due = slices.DeleteFunc(p.available(), func(msg *modelMessage) bool { return !msg.setAside })
		slices.SortFunc(due, func(a, b *modelMessage) int { return a.arrival - b.arrival })
	}
	for _, msg := range append(due, x.poison...) {
		msg.setAside = msg.poisoned() && !x.expired(msg) && !x.tryToMove(msg)
	}
	x.poison = nil
}

func (x *model) tryToMove(msg *modelMessage) (moved bool) {
	x.alone(func(u *modelUnit) {
		moved = x.offer(u, x.queue(msg.q.backoutQueue), msg.copied()) == mq.None ||
			x.giveUp(u, Destination{msg.q.name, "QM1"}, mq.BackoutThresholdReached, msg, true)
		if moved {
			x.note("  %s leaves %s as poison", msg.label, msg.q.name)
			u.gets = append(u.gets, msg)
		} else if !msg.setAside && msg.state == available {
			x.note("  %s is poison and has to stay", msg.label)
		}
	})
	return moved
}
