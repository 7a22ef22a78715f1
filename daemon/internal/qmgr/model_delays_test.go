package qmgr

import (
	"cmp"
	"slices"
	"time"

	"github.com/troika-mq/troika/internal/mq"
)

// Delivery delay. These messages do not expire, since one that fell due and expired at once would go at no stated time.

func (x *model) addDelays() {
	x.addStep(25, x.putDelayedStep)
	x.addStep(10, x.passTimeStep)
}

func (x *model) putDelayedStep(app *modelApp) bool {
	h := x.someOutput(app)
	if h == nil || h.q.capExpiry != 0 {
		return false
	}
	msg, inUnit, delay := x.newMessage(), x.oneIn(2), time.Duration(1+x.rand.IntN(4))*500*time.Millisecond
	msg.md.Expiry, msg.md.DeliveryDelay, msg.due = mq.ExpiryUnlimited, delay, x.now()+delay.Milliseconds()
	x.notePut(h.name, "delays by "+delay.String(), msg, inUnit)
	answered, err := x.attemptFor(app, func() error { return h.Put(x.Context(), &msg.md, syncpointIf(inUnit), msg.body) })
	if msg.md.DeliveryDelay = 0; answered && x.expect(err, x.put(app, h.q, msg, inUnit)) && !inUnit {
		app.tookEffect(msg.persistent())
	}
	return true
}

// dueOf returns the messages that are due, in the order in which they are delivered.
func (x *model) dueOf(messages []*modelMessage) []*modelMessage {
	due := slices.DeleteFunc(slices.Clone(messages),
		func(msg *modelMessage) bool { return msg.state != waiting || msg.due > x.now() })
	slices.SortFunc(due, func(a, b *modelMessage) int {
		return cmp.Or(cmp.Compare(a.stuck, b.stuck), cmp.Compare(a.due, b.due), cmp.Compare(a.arrival, b.arrival))
	})
	return due
}

// deliverDue puts the messages that are due at the ends of their queues. A new tenure has no trigger monitor yet.
func (x *model) deliverDue(newTenure bool) {
	for _, q := range x.queues {
		var batch []*modelMessage
		arrive := func() {
			for _, msg := range batch {
				x.note("  %s falls due on %s", msg.label, q.name)
				q.messages, msg.state, msg.due = without(q.messages, msg), unplaced, 0
				x.stage(&modelUnit{puts: []*modelMessage{msg}})
				if msg.state = available; !newTenure {
					msg.mark = unmarked
				}
			}
			if !newTenure {
				x.triggerOnArrival(batch)
			}
			batch = nil
		}
		for _, msg := range x.dueOf(q.messages) {
			if x.diskFull && msg.logged && len(msg.body) > modelShort {
				x.counter++
				msg.stuck = cmp.Or(msg.stuck, x.counter)
				continue
			}
			if msg.stuck != 0 { // It comes by itself.
				arrive()
			}
			batch = append(batch, msg)
		}
		arrive()
	}
}
