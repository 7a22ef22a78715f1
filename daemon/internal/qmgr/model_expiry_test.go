package qmgr

import (
	"slices"
	"time"

	"github.com/troika-mq/troika/internal/mq"
)

// Expiry, and the passing of time.

func (x *model) addExpiry() {
	x.onMessage = append(x.onMessage, func(msg *modelMessage) {
		if x.oneIn(3) {
			msg.md.Expiry = 1 + x.rand.Int32N(50)
		}
	})
	x.addStep(20, x.passTimeStep)
}

// passTimeStep may go on with a get, which meets the expired messages before the queue manager has looked for them.
func (x *model) passTimeStep(app *modelApp) bool {
	x.passTime(time.Duration(x.rand.IntN(1000)) * time.Millisecond)
	x.getStep(app)
	return true
}

func (x *model) passTime(d time.Duration) {
	x.note("%v passes", d)
	x.clock.advance(d)
	x.unswept = true
	if !isClosed(x.log.done) { // Otherwise it would be left to chance whether the sweeper comes first.
		x.deliverNow()
		x.deliverDue(false)
	}
}

// expiryOf returns when a message that is put now expires.
func (x *model) expiryOf(tenths int32) int64 {
	if tenths <= 0 {
		return 0
	}
	return x.now() + 100*int64(tenths)
}

func (x *model) capped(q *modelQueue, expires int64) int64 {
	if limit := x.expiryOf(q.capExpiry); limit != 0 && (expires == 0 || limit < expires) {
		return limit
	}
	return expires
}

func (x *model) expired(msg *modelMessage) bool { return msg.expires != 0 && msg.expires <= x.now() }

// timeLeft returns the Expiry with which a message is got now.
func (x *model) timeLeft(msg *modelMessage) int32 {
	if msg.expires == 0 {
		return mq.ExpiryUnlimited
	}
	return int32(max((msg.expires-x.now()+99)/100, 1))
}

// expire removes the expired messages that nobody holds. A persistent one that is to be returned
// whole to its sender stays until it can be.
func (x *model) expire() {
	due := func(msg *modelMessage) bool {
		return msg.state == undeliverable || msg.state == available && x.expired(msg)
	}
	for _, q := range x.queues {
		if !slices.ContainsFunc(q.messages, due) {
			continue
		}
		for _, msg := range slices.Clone(q.messages) {
			if due(msg) {
				x.alone(func(u *modelUnit) { x.expireOne(u, msg) })
			}
		}
	}
}

func (x *model) expireOne(u *modelUnit, msg *modelMessage) {
	if msg.state == available {
		x.note("  %s expires on %s", msg.label, msg.q.name)
	}
	if !msg.persistent() || msg.md.Report&reportExpiry.withFullData != reportExpiry.withFullData {
		x.report(u, reportExpiry, msg)
	} else if !x.lastReport(u, reportExpiry, msg) {
		msg.state = undeliverable
		return
	}
	u.gets = append(u.gets, msg)
}
