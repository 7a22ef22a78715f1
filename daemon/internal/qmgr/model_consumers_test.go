package qmgr

import "github.com/troika-mq/troika/internal/mq"

// Consumers, and the ways in which they settle their deliveries.

const modelWindow = 3

type modelConsumer struct {
	*Consumer
	unsettled   []modelDelivery // oldest first
	leading     uint64          // the last delivery that was made with none unsettled
	failed      bool            // its last settlement was a backout
	uncommitted bool            // its last acknowledgement was in a unit that has not committed
}

type modelDelivery struct {
	tag uint64
	msg *modelMessage
}

func (x *model) addConsumers() {
	x.addStep(35, x.consumeStep)
	x.addStep(35, x.settleStep)
	x.addStep(3, x.endConsumerStep)
}

func (x *model) consumeStep(app *modelApp) bool {
	h := x.someHandle(app)
	return h != nil && x.consume(h)
}

func (x *model) consume(h *modelHandle) bool {
	if h.consumer != nil && len(h.consumer.unsettled) == modelWindow {
		return false
	}
	x.note("%s consumes", h.name)
	if h.consumer == nil {
		k, err := h.Consume(ConsumeRequest{Window: modelWindow})
		if !x.expect(err, h.q.unreadable()) {
			return true
		}
		h.consumer = &modelConsumer{Consumer: k}
	}
	k, want, last := h.consumer, x.nextDeliveries(h), h.q.unreadable()
	if last == mq.None {
		last = mq.NoMsgAvailable
	}
	var got []Delivery
	var err error
	for err == nil {
		got, err = k.NextUpTo(x.Context(), got, modelWindow, len(got) < len(want))
	}
	if x.expect(err, last); len(got) != len(want) {
		x.Fatalf("%d deliveries, want %d", len(got), len(want))
	}
	for i, d := range got {
		x.same(d.Message, want[i])
		if d.InMemory == want[i].logged {
			x.Fatalf("%s has InMemory %t", want[i].label, d.InMemory)
		}
		if len(k.unsettled) == 0 {
			k.leading = d.Tag
		}
		want[i].state, k.unsettled = locked, append(k.unsettled, modelDelivery{d.Tag, want[i]})
	}
	return true
}

// nextDeliveries returns what fills a consumer's window. The poison that it passes on the way is moved.
func (x *model) nextDeliveries(h *modelHandle) (want []*modelMessage) {
	for _, msg := range h.q.available() {
		switch {
		case h.q.unreadable() != mq.None || len(want)+len(h.consumer.unsettled) == modelWindow:
			return want
		case msg.setAside || !h.selector.selects(msg):
		case msg.poisoned():
			x.poison = append(x.poison, msg)
		default:
			x.note("  it should have %s", msg.label)
			want = append(want, msg)
		}
	}
	return want
}

// someDeliveries takes some of an application's deliveries out of their window. It returns nil if it has none.
func (x *model) someDeliveries(app *modelApp, most int) (h *modelHandle, tags []uint64, messages []*modelMessage) {
	h = oneWhere(x, app.handles, func(h *modelHandle) bool { return h.consumer != nil && len(h.consumer.unsettled) > 0 })
	for h != nil && len(tags) < most && len(h.consumer.unsettled) > 0 {
		d := oneOf(x, h.consumer.unsettled...)
		h.consumer.unsettled, tags, messages = without(h.consumer.unsettled, d), append(tags, d.tag), append(messages, d.msg)
	}
	return h, tags, messages
}

func labels(messages []*modelMessage) (all []string) {
	for _, msg := range messages {
		all = append(all, msg.label)
	}
	return all
}

func (x *model) settleStep(app *modelApp) bool {
	h, tags, messages := x.someDeliveries(app, 1+x.rand.IntN(modelWindow))
	if h == nil {
		return false
	}
	how := oneOf(x, "Ack", "Ack", "AckInUnit", "Nack", "Nack", "Nack", "Release")
	if how == "AckInUnit" && app.unit.xid != nil { // No protocol has both.
		how = "Ack"
	}
	x.note("%s calls %s for %v", h.name, how, labels(messages))
	switch k := h.consumer; how {
	case "Ack":
		x.ok(k.Ack(tags...))
		k.failed, k.uncommitted = false, false
		x.alone(func(u *modelUnit) {
			for _, msg := range messages {
				x.deliver(u, msg)
			}
		})
	case "AckInUnit":
		x.ok(k.AckInUnit(tags...))
		k.failed, k.uncommitted, app.unit.consumers = false, true, append(app.unit.consumers, k)
		for _, msg := range messages {
			x.within(app, true, func(u *modelUnit) { x.deliver(u, msg) })
		}
	case "Nack":
		x.ok(k.Nack(tags...))
		k.failed = true
		for _, msg := range messages {
			x.nack(msg)
		}
	case "Release":
		x.ok(k.Release(tags...))
		for _, msg := range messages {
			x.release(msg, false)
		}
	}
	return true
}

func (x *model) nack(msg *modelMessage) {
	if x.release(msg, true); msg.poisoned() {
		x.poison = append(x.poison, msg)
	}
}

// endConsumerStep ends a consumer in one of three ways, and leaves its handle open.
func (x *model) endConsumerStep(app *modelApp) bool {
	h := oneWhere(x, app.handles, func(h *modelHandle) bool { return h.consumer != nil })
	if h == nil {
		return false
	}
	k, how := h.consumer, oneOf(x, "Close", "Detach", "CloseAfter")
	x.note("%s calls %s", h.name, how)
	switch how {
	case "Close":
		k.Close()
		x.closeConsumer(h)
	case "Detach":
		k.Detach()
		x.endConsumer(h, func(i int, d modelDelivery) bool { return i == 0 && d.tag == k.leading })
	case "CloseAfter":
		seen, last := x.rand.IntN(len(k.unsettled)+1), uint64(0)
		if seen > 0 {
			last = k.unsettled[seen-1].tag
		}
		k.CloseAfter(last)
		for _, d := range k.unsettled[seen:] {
			x.release(d.msg, false)
		}
		k.unsettled = k.unsettled[:seen]
		threshold := h.q.backoutThreshold
		x.endConsumer(h, func(i int, d modelDelivery) bool {
			return i == 0 || threshold == 0 || d.msg.backouts+1 < threshold
		})
	}
	return true
}

// closeConsumer blames the oldest delivery, unless the consumer had just failed with another.
func (x *model) closeConsumer(h *modelHandle) {
	if k := h.consumer; k != nil {
		x.endConsumer(h, func(i int, _ modelDelivery) bool { return i == 0 && !k.failed && !k.uncommitted })
	}
}

// endConsumer returns what is unsettled. What does not count as backed out is marked.
func (x *model) endConsumer(h *modelHandle, counts func(int, modelDelivery) bool) {
	for i, d := range h.consumer.unsettled {
		if counts(i, d) {
			x.nack(d.msg)
		} else {
			x.release(d.msg, false)
			d.msg.mark = marked
		}
	}
	h.consumer = nil
}
