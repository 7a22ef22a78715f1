package qmgr

import (
	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// A channel to queue manager QM2 and one from it. The model plays the channel agents and the partner.

var (
	modelFarQueue = Destination{"IN", "QM2"}
	modelReceiver = store.ChannelKey{Role: store.Receiving, Name: "QM2.QM1", Partner: "QM2"}
)

const modelSender = "QM1.QM2"

type modelChannels struct {
	*model
	batches uint64 // numbers them

	sender         *Conn // nil while the channel is stopped
	outbound       *Outbound
	batch, doubted []*modelMessage
	sent           store.Channel // what the sender must remember

	receiver *Conn
	inbound  *Inbound
	arriving modelUnit
	arrived  store.Batch // what the receiver must remember
}

func (x *model) addChannels() {
	c := &modelChannels{model: x}
	x.defineQueue(modelQueue{name: "QM2", use: forFeature, fills: true}, "USAGE=XMITQ")
	x.defineObject(catalog.QRemote, "FAR", "RNAME=IN", "RQMNAME=QM2")
	x.addStep(20, c.putRemoteStep)
	x.addStep(25, c.sendStep)
	x.addStep(8, c.prepareStep)
	x.addStep(2, c.shortenStep)
	x.addStep(8, c.resolveStep)
	x.addStep(2, c.stopSenderStep)
	x.addStep(25, c.receiveStep)
	x.addStep(8, c.commitBatchStep)
	x.addStep(2, c.stopReceiverStep)
	x.onFailover = append(x.onFailover, func() {
		c.sender, c.batch, c.receiver, c.arriving = nil, nil, nil, modelUnit{}
		c.checkMemory()
	})
	x.onEnd = append(x.onEnd, c.end)
}

// offerRemote has the transmission queue accept a message for the partner.
func (x *model) offerRemote(u *modelUnit, msg *modelMessage) mq.Reason {
	q := x.queue("QM2")
	if q == nil {
		return mq.UnknownRemoteQMgr
	}
	msg.to = modelFarQueue
	return x.offer(u, q, msg)
}

// unwrap returns the message inside a transmission header.
func (x *model) unwrap(got Message, want *modelMessage) Message {
	h, body, err := header.TakeTransmission(&got.Descriptor, got.Body)
	if x.ok(err); h.Queue != want.to.Queue || h.QMgr != want.to.QMgr {
		x.Fatalf("%s is on its way to %s at %s, want %v", want.label, h.Queue, h.QMgr, want.to)
	}
	h.Descriptor.Expiry, h.Descriptor.BackoutCount = got.Descriptor.Expiry, got.Descriptor.BackoutCount
	return Message{Descriptor: h.Descriptor, Body: body}
}

func (c *modelChannels) putRemoteStep(app *modelApp) bool {
	msg, inUnit := c.newMessage(), c.oneIn(2)
	c.notePut(app.name, "puts one to FAR", msg, inUnit)
	answered, err := c.attemptFor(app, func() error {
		return app.conn.Put1(c.Context(), queueNamed("FAR"), &msg.md, syncpointIf(inUnit), msg.body)
	})
	msg.to = modelFarQueue
	switch q := c.queue("QM2"); {
	case !answered:
	case q == nil:
		c.expect(err, mq.UnknownRemoteQMgr)
	case c.expect(err, c.put(app, q, msg, inUnit)) && !inUnit:
		app.tookEffect(msg.persistent())
	}
	return true
}

func (c *modelChannels) someRules() Undeliverable {
	return Undeliverable{DeadLetters: !c.oneIn(4), DiscardNonPersistent: c.oneIn(2)}
}

// dispose does with a message what a channel does if it cannot pass it on. It returns false if the
// message has to stay.
func (c *modelChannels) dispose(
	u *modelUnit, to Destination, reason mq.Reason, msg *modelMessage, rules Undeliverable,
) bool {
	if c.giveUp(u, to, reason, msg, rules.DeadLetters) {
		return true
	}
	if msg.persistent() || !rules.DiscardNonPersistent {
		return false
	}
	c.lastReport(u, reportException(reason), msg)
	return true
}

// sendStep adds a message to the sender's batch. Those that are too long for the channel are disposed of on the way.
func (c *modelChannels) sendStep(*modelApp) bool {
	q := c.queue("QM2")
	if q == nil || c.doubted != nil {
		return false
	}
	if c.sender == nil {
		var err error
		c.sender = c.connect()
		c.outbound, err = c.sender.Send(modelSender, q.name)
		c.ok(err)
		q.handles++
		q.inputs++
	}
	rules := SendRules{MaxLength: oneOf(c.model, mq.MaxMessageLength, modelShort), Undeliverable: c.someRules()}
	c.note("the sender takes a message, with the rules %+v", rules)
	want, reason := c.nextToSend(q, rules)
	got, err := c.outbound.Next(c.Context(), 0, rules)
	if !c.expect(err, reason) {
		return true
	}
	if got.Destination != want.to || !c.equal(&Message{Descriptor: got.Descriptor, Body: got.Body}, want) {
		c.Fatalf("the sender has a message ending in %q for %v, %+v; want %s",
			ending(got.Body), got.Destination, got.Descriptor, want.label)
	}
	want.state, c.batch = inBatch, append(c.batch, want)
	return true
}

func (c *modelChannels) nextToSend(q *modelQueue, rules SendRules) (*modelMessage, mq.Reason) {
	if q.noGets {
		return nil, mq.GetInhibited
	}
	for _, msg := range q.available() {
		if len(msg.body) <= rules.MaxLength {
			c.note("  it should have %s", msg.label)
			return msg, mq.None
		}
		var u modelUnit
		unwrapped := msg.copied()
		unwrapped.expires = c.expiryOf(c.timeLeft(msg))
		if !c.dispose(&u, msg.to, mq.MsgTooBigForChannel, unwrapped, rules.Undeliverable) {
			return nil, mq.MsgTooBigForChannel
		}
		u.gets = append(u.gets, msg)
		c.commit(&u)
	}
	return nil, mq.NoMsgAvailable
}

func (c *modelChannels) prepareStep(*modelApp) bool {
	if len(c.batch) == 0 {
		return false
	}
	c.batches++
	count := uint32(len(c.batch))
	batch := store.Batch{ID: c.batches, Sequence: c.sent.Last.Sequence + count, Count: count}
	c.note("the sender prepares %v", labels(c.batch))
	if answered, err := c.attempt(func() error { return c.outbound.Prepare(c.Context(), "QM2", batch) }); answered {
		c.ok(err)
		c.doubted, c.batch, c.sent.Doubted = c.batch, nil, batch
		for _, msg := range c.doubted {
			msg.state = inDoubt
		}
	}
	return true
}

// shortenStep takes the last message out of the batch that is in doubt.
func (c *modelChannels) shortenStep(*modelApp) bool {
	if c.sender == nil || len(c.doubted) < 2 {
		return false
	}
	batch := c.sent.Doubted
	batch.Sequence, batch.Count = batch.Sequence-1, batch.Count-1
	c.note("the sender shortens %v", labels(c.doubted))
	if answered, err := c.attempt(func() error { return c.outbound.Shorten(batch) }); answered {
		c.ok(err)
		c.release(c.doubted[batch.Count], false)
		c.doubted, c.sent.Doubted = c.doubted[:batch.Count], batch
	}
	return true
}

// resolveStep ends the sender's doubt. The partner has committed all of the batch, some or none.
func (c *modelChannels) resolveStep(*modelApp) bool {
	if c.doubted == nil {
		return false
	}
	done := c.sent.Doubted
	left := oneOf(c.model, 0, 0, c.rand.Uint32N(done.Count+1))
	done.Sequence, done.Count = done.Sequence-left, done.Count-left
	c.note("the partner has committed %d of %v", done.Count, labels(c.doubted))
	c.ok(c.m.ChannelStates().Settle(modelSender, done))
	for _, msg := range c.doubted[:done.Count] {
		c.remove(msg)
	}
	for _, msg := range c.doubted[done.Count:] {
		c.release(msg, false)
	}
	if c.doubted, c.sent.Doubted = nil, (store.Batch{}); done.Count > 0 {
		c.sent.Last = done
	}
	c.checkMemory()
	return true
}

func (c *modelChannels) stopSenderStep(*modelApp) bool {
	if c.sender == nil {
		return false
	}
	c.note("the sender stops")
	c.outbound.Return()
	c.sender.Close()
	for _, msg := range c.batch {
		c.release(msg, false)
	}
	q := c.queue("QM2")
	q.handles--
	q.inputs--
	c.sender, c.batch = nil, nil
	return true
}

// receiveStep adds a message to the receiver's batch, for any queue or for the way back.
func (c *modelChannels) receiveStep(*modelApp) bool {
	q := c.someQueue()
	if q.crowded() {
		return false
	}
	if c.receiver == nil {
		c.receiver = c.connect()
		c.inbound = c.receiver.Receive(modelReceiver, false)
	}
	msg := c.newMessage()
	if msg.md.MsgID.IsZero() {
		msg.md.MsgID = mq.ID{'Q', 'M', '2', byte(c.counter), byte(c.counter >> 8)}
	}
	c.resolveDefaults(msg)
	local := Destination{q.name, "QM1"}
	to := oneOf(c.model, local, local, Destination{"NOWHERE", "QM1"}, modelFarQueue)
	c.notePut("the receiver", "has for "+to.Queue, msg, true)
	t := &Transfer{Destination: to, Descriptor: msg.md, Body: msg.body}
	refusal, reason := c.inbound.Deliver(c.Context(), t), c.arrive(to, msg)
	if !c.expect(refusal, reason) {
		rules := c.someRules()
		c.note("  it is disposed of, with the rules %+v", rules)
		if c.diskRefuses(msg) {
			reason = mq.QSpaceNotAvailable
		} else if c.dispose(&c.arriving, to, reason, msg, rules) {
			reason = mq.None
		}
		c.expect(c.inbound.Dispose(t, refusal, rules), reason)
	}
	c.stageIfLong(&c.arriving)
	return true
}

func (c *modelChannels) arrive(to Destination, msg *modelMessage) mq.Reason {
	if c.diskRefuses(msg) && (c.queue(to.Queue) != nil || to == modelFarQueue && c.queue("QM2") != nil) {
		return mq.QSpaceNotAvailable
	}
	if to == modelFarQueue {
		return c.offerRemote(&c.arriving, msg.copied())
	}
	reason := c.offer(&c.arriving, c.queue(to.Queue), msg.copied())
	if reason == mq.None {
		c.report(&c.arriving, confirmArrival, msg)
	}
	return reason
}

func (c *modelChannels) commitBatchStep(*modelApp) bool {
	if c.receiver == nil {
		return false
	}
	c.batches++
	batch := store.Batch{ID: c.batches, Sequence: c.arrived.Sequence + 1, Count: 1}
	c.note("the receiver commits")
	if answered, err := c.attempt(func() error { return c.inbound.Commit(c.Context(), batch) }); answered {
		c.ok(err)
		c.commit(&c.arriving)
		c.arrived = batch
	}
	return true
}

func (c *modelChannels) stopReceiverStep(*modelApp) bool {
	if c.receiver == nil {
		return false
	}
	c.note("the receiver stops")
	c.receiver.Close()
	c.backOut(&c.arriving)
	c.receiver = nil
	return true
}

// checkMemory compares the batches that the channels remember, on which their resynchronisation rests.
func (c *modelChannels) checkMemory() {
	if got := c.m.ChannelStates().Get(SenderKey(modelSender)); got.Last != c.sent.Last || got.Doubted != c.sent.Doubted {
		c.Fatalf("the sender has committed %+v and doubts %+v, want %+v and %+v",
			got.Last, got.Doubted, c.sent.Last, c.sent.Doubted)
	}
	if got := c.m.ChannelStates().Get(modelReceiver); got.Last != c.arrived {
		c.Fatalf("the receiver has committed %+v, want %+v", got.Last, c.arrived)
	}
}

func (c *modelChannels) end() {
	c.checkMemory()
	for _, step := range []modelStep{c.resolveStep, c.stopSenderStep, c.stopReceiverStep} {
		step(nil)
		c.settle()
	}
	for _, key := range []store.ChannelKey{SenderKey(modelSender), modelReceiver} {
		c.ok(errorOf(c.m.ChannelStates().Update(key, func(state *store.Channel) { *state = store.Channel{ChannelKey: key} })))
	}
}
