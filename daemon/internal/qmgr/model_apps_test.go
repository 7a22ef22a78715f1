package qmgr

import (
	"fmt"
	"slices"

	"github.com/troika-mq/troika/internal/mq"
)

// The steps of every run: applications connect, open, put, get, commit and back out.

const modelHandles = 4 // of one application, before it stops opening more

type modelApp struct {
	name    string
	conn    *Conn
	handles []*modelHandle
	unit    modelUnit
	last    modelCall
}

type modelHandle struct {
	*Handle
	app     *modelApp
	q       *modelQueue
	name    string // for the trace
	output  bool
	closed  bool
	creator bool // of a temporary queue

	selector     modelSelector
	cursor       *modelMessage
	group        groupPlace
	consumer     *modelConsumer
	subscription *modelSubscription
}

func (x *model) addApplications() {
	x.observer = x.connect()
	for i := range x.apps {
		x.apps[i] = &modelApp{name: string(rune('a' + i))}
		x.connectApp(x.apps[i], false)
	}
	x.defineQueue(modelQueue{name: "Q", fills: true})
	x.defineQueue(modelQueue{name: "R", fills: true})
	x.addStep(20, x.openStep)
	x.addStep(6, x.closeStep)
	x.addStep(50, x.putStep)
	x.addStep(20, x.put1Step)
	x.addStep(30, x.putAsyncStep)
	x.addStep(110, x.getStep)
	x.addStep(30, x.commitStep)
	x.addStep(15, x.backOutStep)
	x.addStep(3, x.reconnectStep)
	x.addStep(4, func(*modelApp) bool {
		x.checkAll()
		return true
	})
}

func (x *model) reconnectStep(app *modelApp) bool {
	x.disconnect(app)
	x.settle()
	x.connectApp(app, false)
	return true
}

func (x *model) disconnect(app *modelApp) {
	x.note("%s disconnects", app.name)
	app.conn.Close()
	x.backOut(&app.unit)
	for len(app.handles) > 0 {
		x.closed(app.handles[0])
	}
}

// someQueue returns a queue that any application may open, or nil.
func (x *model) someQueue() *modelQueue {
	return oneWhere(x, x.queues, func(q *modelQueue) bool { return q.use == forApplications && !q.managed })
}

// someHandle returns one of an application's handles, or nil.
func (x *model) someHandle(app *modelApp) *modelHandle {
	return oneWhere(x, app.handles, func(*modelHandle) bool { return true })
}

func (x *model) openStep(app *modelApp) bool {
	if len(app.handles) >= modelHandles {
		return false
	}
	q := x.someQueue()
	h, target := &modelHandle{app: app, q: q, output: true}, queueNamed(q.name)
	for _, hook := range x.onOpen {
		hook(h, &target)
	}
	x.note("%s opens %s %s", app.name, target.Name, target.Selector)
	want := mq.None
	switch {
	case q.deleted && target.Name != q.name:
		want = mq.UnknownAliasBaseQ
	case q.deleted:
		want = mq.UnknownObjectName
	}
	var err error
	h.Handle, err = app.conn.Open(target, openAll|mq.OpenSet)
	if x.expect(err, want) {
		x.opened(h)
	}
	return true
}

func (x *model) opened(h *modelHandle) {
	h.name = h.app.name + "'s " + h.Name()
	h.app.handles = append(h.app.handles, h)
	h.q.handles++
	h.q.inputs++
}

func (x *model) closeStep(app *modelApp) bool {
	h := x.someHandle(app)
	if h != nil {
		x.close(h)
	}
	return h != nil
}

func (x *model) close(h *modelHandle) {
	x.note("%s is closed", h.name)
	x.ok(h.Close(0))
	x.closed(h)
}

func (x *model) closed(h *modelHandle) {
	h.app.handles, h.closed = without(h.app.handles, h), true
	x.closeConsumer(h)
	if h.creator {
		x.forget(h.q)
	}
	if h.subscription != nil {
		x.leaveSubscription(h)
	}
	h.q.handles--
	h.q.inputs--
	x.triggerIfUnserved(h.q)
}

// newMessage returns a message with whatever the run's features add to it.
func (x *model) newMessage() *modelMessage {
	x.counter++
	msg := &modelMessage{label: fmt.Sprint("m", x.counter), md: *descriptor(x.rand.Int32N(2))}
	msg.body, msg.md.Priority = []byte(msg.label), oneOf[int32](x, 0, 0, 5)
	for _, hook := range x.onMessage {
		hook(msg)
	}
	return msg
}

func (x *model) notePut(who, verb string, msg *modelMessage, inUnit bool) {
	md := &msg.md
	x.note("%s %s %s: in unit %t, persistence %d, %d bytes, ids %d/%d, expiry %d, report %#x to %q", who, verb, msg.label,
		inUnit, md.Persistence, len(msg.body), md.MsgID[0], md.CorrelID[0], md.Expiry, md.Report, md.ReplyToQ)
}

// resolveDefaults fills in what a put leaves to the queue manager.
func (x *model) resolveDefaults(msg *modelMessage) {
	md := &msg.md
	md.CCSID, msg.expires = mq.CCSIDUTF8, x.expiryOf(md.Expiry)
	if md.ReplyToQ != "" {
		md.ReplyToQMgr = "QM1"
	}
}

// put follows an application's put, and returns the reason that it should have had.
func (x *model) put(app *modelApp, q *modelQueue, msg *modelMessage, inUnit bool) (reason mq.Reason) {
	x.resolveDefaults(msg)
	x.within(app, inUnit, func(u *modelUnit) {
		reason = q.refusal(msg, msg.persistent())
		switch {
		case reason != mq.None:
		case x.diskRefuses(msg):
			reason = mq.QSpaceNotAvailable
		default:
			_ = x.offer(u, q, msg) // the queue has been asked already
			x.reportArrival(u, msg)
		}
	})
	return reason
}

func syncpointIf(inUnit bool) mq.PutOptions {
	if inUnit {
		return mq.PutSyncpoint
	}
	return 0
}

// crowded keeps the queues that have no small MAXDEPTH short, and the test quick.
func (q *modelQueue) crowded() bool { return !q.fills && q.depth() >= modelDepth }

func (x *model) someOutput(app *modelApp) *modelHandle {
	return oneWhere(x, app.handles, func(h *modelHandle) bool { return h.output && !h.q.crowded() })
}

func (x *model) putStep(app *modelApp) bool {
	h := x.someOutput(app)
	if h == nil {
		return false
	}
	msg, inUnit := x.newMessage(), x.oneIn(2)
	x.notePut(h.name, "puts", msg, inUnit)
	answered, err := x.attemptFor(app, func() error { return h.Put(x.Context(), &msg.md, syncpointIf(inUnit), msg.body) })
	if answered && x.expect(err, x.put(app, h.q, msg, inUnit)) && !inUnit {
		app.tookEffect(msg.persistent())
	}
	return true
}

func (x *model) put1Step(app *modelApp) bool {
	q := x.someQueue()
	if q.crowded() {
		return false
	}
	msg, inUnit := x.newMessage(), x.oneIn(2)
	x.notePut(app.name, "puts one to "+q.name, msg, inUnit)
	answered, err := x.attemptFor(app, func() error {
		return app.conn.Put1(x.Context(), queueNamed(q.name), &msg.md, syncpointIf(inUnit), msg.body)
	})
	if answered && x.expect(err, x.put(app, x.queue(q.name), msg, inUnit)) && !inUnit {
		app.tookEffect(msg.persistent())
	}
	return true
}

func (x *model) putAsyncStep(app *modelApp) bool {
	h := x.someOutput(app)
	if h == nil {
		return false
	}
	var want []mq.Reason
	inUnit := x.oneIn(3)
	for tag := range 1 + x.rand.Uint64N(3) {
		msg := x.newMessage()
		x.notePut(h.name, "sends", msg, inUnit)
		x.ok(h.PutAsync(x.Context(), tag, &msg.md, syncpointIf(inUnit), msg.body))
		reason := x.put(app, h.q, msg, inUnit)
		want, app.unit.failed = append(want, reason), app.unit.failed || inUnit && reason != mq.None
	}
	for i, confirm := range x.confirms(app.conn, len(want)) {
		if x.expect(confirm.Err, want[i]); confirm.Tag != uint64(i) {
			x.Fatalf("confirm %d has tag %d", i, confirm.Tag)
		}
	}
	return true
}

// newRequest returns a get or browse with whatever the run's features add to it.
func (x *model) newRequest(h *modelHandle, opts mq.GetOptions) GetRequest {
	req := GetRequest{Options: opts | mq.GetPropertiesAsRFH2, MaxLength: mq.MaxMessageLength}
	for _, hook := range x.onRequest {
		hook(h, &req)
	}
	return req
}

func (x *model) noteRequest(h *modelHandle, verb string, req *GetRequest) {
	x.note("%s %s: options %#x, match %#x, ids %d/%d, group %d number %d", h.name, verb,
		req.Options, req.Match, req.MsgID[0], req.CorrelID[0], req.GroupID[0], req.Sequence)
}

// unreadable returns why nothing can be got or browsed.
func (q *modelQueue) unreadable() mq.Reason {
	switch {
	case q.deleted:
		return mq.QDeleted
	case q.noGets:
		return mq.GetInhibited
	default:
		return mq.None
	}
}

// find returns the message that a request should get, behind another unless that is nil, or why there is none.
func (x *model) find(h *modelHandle, req *GetRequest, behind *modelMessage) (*modelMessage, mq.Reason) {
	if reason := h.q.unreadable(); reason != mq.None {
		return nil, reason
	}
	if h.group.conflictsWith(req) {
		return nil, mq.InconsistentUOW
	}
	i := slices.IndexFunc(h.q.messages, func(msg *modelMessage) bool {
		return msg.state == available && !x.expired(msg) && (behind == nil || behind.precedes(msg)) &&
			matchesIDs(req, msg) && h.group.admits(req, msg) && h.selector.selects(msg)
	})
	if i < 0 {
		return nil, mq.NoMsgAvailable
	}
	return h.q.messages[i], mq.None
}

func getsInUnit(req *GetRequest, persistent bool) bool {
	return req.Options&mq.GetSyncpoint != 0 || req.Options&mq.GetSyncpointIfPersistent != 0 && persistent
}

func (x *model) getStep(app *modelApp) bool {
	h := x.someHandle(app)
	if h == nil {
		return false
	}
	req := x.newRequest(h, oneOf(x, 0, mq.GetSyncpoint, mq.GetSyncpointIfPersistent))
	want, reason := x.find(h, &req, nil)
	inUnit := want != nil && getsInUnit(&req, want.persistent())
	if inUnit && want.setAside { // whether it still is after a backout depends on when the move is tried again
		return false
	}
	x.noteRequest(h, "gets", &req)
	var got Message
	answered, err := x.attemptFor(app, func() (err error) {
		got, err = h.Get(x.Context(), req)
		return err
	})
	if !answered || !x.received(got, err, want, reason) {
		return true
	}
	if x.got(h, want, inUnit); !inUnit {
		app.tookEffect(want.logged)
		app.last.got = want
	}
	return true
}

// got follows a destructive get.
func (x *model) got(h *modelHandle, msg *modelMessage, inUnit bool) {
	x.within(h.app, inUnit, func(u *modelUnit) {
		x.deliver(u, msg)
		h.advance(u, msg, inUnit)
	})
}

// deliver adds the removal of a message, and the report of that, to a unit.
func (x *model) deliver(u *modelUnit, msg *modelMessage) {
	if msg.state != gone {
		msg.state = locked
	}
	u.gets = append(u.gets, msg)
	x.report(u, confirmDelivery, msg)
}

func (x *model) commitStep(app *modelApp) bool {
	if app.unit.xid != nil {
		x.endBranch(app, true)
		return true
	}
	x.note("%s commits", app.name)
	if app.unit.failed {
		x.expect(app.conn.Commit(x.Context()), mq.BackedOut)
		x.backOut(&app.unit)
		return true
	}
	answered, err := x.attemptFor(app, func() error { return app.conn.Commit(x.Context()) })
	if !answered {
		x.expect(err, mq.CallInterrupted)
		return true
	}
	x.ok(err)
	if all := slices.Concat(app.unit.puts, app.unit.gets); len(all) > 0 {
		app.tookEffect(slices.ContainsFunc(all, (*modelMessage).persistent))
	} else {
		app.last.effect = emptyCommit
	}
	x.commit(&app.unit)
	return true
}

func (x *model) backOutStep(app *modelApp) bool {
	if app.unit.xid != nil {
		x.endBranch(app, false)
		return true
	}
	x.note("%s backs out", app.name)
	x.ok(app.conn.Backout(x.Context()))
	x.backOut(&app.unit)
	return true
}
