package qmgr

import (
	"bytes"
	"errors"
	"slices"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

// How the queue manager is compared with the model.

// expected returns the descriptor with which a message should be got now.
func (x *model) expected(want *modelMessage, got *mq.Descriptor) mq.Descriptor {
	md := want.md
	md.BackoutCount, md.Expiry = want.backouts, x.timeLeft(want)
	if want.mark == marked || want.mark == mayBeMarked && got.BackoutCount == 1 {
		md.BackoutCount = max(want.backouts, 1)
	}
	if want.newID && bytes.HasPrefix(got.MsgID[:], []byte("AMQ QM1 ")) {
		md.MsgID = got.MsgID
	}
	return md
}

func (x *model) equal(got *Message, want *modelMessage) bool {
	return bytes.Equal(got.Body, want.body) && got.Descriptor == x.expected(want, &got.Descriptor)
}

func (x *model) same(got Message, want *modelMessage) {
	if want.to.Queue != "" {
		got = x.unwrap(got, want)
	}
	if !x.equal(&got, want) {
		x.Helper()
		x.Fatalf("the message is not %s of %s:\n got %d bytes ending in %q, %+v\nwant %d bytes ending in %q, %+v",
			want.label, want.q.name, len(got.Body), ending(got.Body), got.Descriptor,
			len(want.body), ending(want.body), x.expected(want, &got.Descriptor))
	}
}

func ending(body []byte) []byte { return body[max(len(body)-20, 0):] }

// received checks the answer to a get or a browse, and reports whether it is a message.
func (x *model) received(got Message, err error, want *modelMessage, reason mq.Reason) bool {
	if err == nil && want == nil {
		x.Helper()
		x.Fatalf("got a message ending in %q, want %v", ending(got.Body), reason)
	}
	if want != nil {
		x.note("  it should have %s", want.label)
	}
	if x.expect(err, reason) {
		x.same(got, want)
	}
	return err == nil
}

// checkStatuses compares each queue's counts. It follows every step.
func (x *model) checkStatuses() {
	for _, q := range x.queues {
		if q.use == unmodelled || q.deleted {
			continue
		}
		got, exists := x.m.QueueStatus(q.name)
		if !exists || got.Depth != q.depth() || got.Uncommitted != q.uncommitted() || got.OpenInput != q.inputs {
			x.Fatalf("queue %s (exists: %t) has depth %d, %d uncommitted and %d readers, want %d, %d and %d",
				q.name, exists, got.Depth, got.Uncommitted, got.OpenInput, q.depth(), q.uncommitted(), q.inputs)
		}
	}
}

// checkAll compares the names of the queues and all their messages, and empties the queues of notices.
func (x *model) checkAll() {
	x.note("all queues are compared")
	var got, want []string
	for _, o := range x.m.Objects(catalog.Queues) {
		if o.Type() == catalog.QLocal {
			got = append(got, o.Name())
		}
	}
	for _, q := range x.queues {
		if !q.deleted {
			want = append(want, q.name)
		}
	}
	if slices.Sort(want); !slices.Equal(got, want) {
		x.Fatalf("the queues are %v, want %v", got, want)
	}
	for _, q := range x.queues {
		if q.use != unmodelled && q.use != forNotices && q.unreadable() == mq.None {
			x.checkQueue(x.observer, q.name, q.available())
		}
	}
	for _, q := range slices.Clone(x.queues) {
		if q.use == forNotices && !q.deleted {
			x.takeNotices(q, func(*Message) bool { return false })
		}
	}
}

// checkQueue browses a queue.
func (x *model) checkQueue(c *Conn, name string, want []*modelMessage) {
	h, err := c.Open(queueNamed(name), mq.OpenBrowse)
	x.ok(err)
	for _, msg := range want {
		got, err := x.tryGet(h, mq.GetBrowseNext|mq.GetPropertiesAsRFH2)
		if err != nil {
			x.Fatalf("%s is not on %s: %v", msg.label, name, err)
		}
		x.same(got, msg)
	}
	if got, err := x.tryGet(h, mq.GetBrowseNext); !errors.Is(err, mq.NoMsgAvailable) {
		x.Fatalf("%s should hold %d messages, and has one more, ending in %q (%v)", name, len(want), ending(got.Body), err)
	}
	x.ok(h.Close(0))
}

// takeNotices gets all messages from a queue of notices. Each must be in the model, or be excused.
func (x *model) takeNotices(q *modelQueue, excused func(*Message) bool) {
	h, err := x.observer.Open(queueNamed(q.name), mq.OpenInputShared)
	x.ok(err)
	for {
		got, err := x.tryGet(h, mq.GetPropertiesAsRFH2)
		if err != nil {
			x.fails(err, mq.NoMsgAvailable)
			break
		}
		i := slices.IndexFunc(q.messages, func(msg *modelMessage) bool {
			return msg.state == available && x.equal(&got, msg)
		})
		switch {
		case i >= 0:
			msg := q.messages[i]
			x.alone(func(u *modelUnit) { x.deliver(u, msg) })
		case !excused(&got):
			x.Fatalf("%s has an unexpected message: %d bytes ending in %q, %+v",
				q.name, len(got.Body), ending(got.Body), got.Descriptor)
		}
	}
	x.ok(h.Close(0))
	if missing := q.available(); len(missing) > 0 {
		x.Fatalf("%d messages are missing from %s, the first of them %s", len(missing), q.name, missing[0].label)
	}
}

// checkNothingLeaks ends a run. With every queue cleared, no record or memory may be left of any message.
func (x *model) checkNothingLeaks() {
	x.note("the run ends")
	for _, hook := range x.onEnd {
		hook()
		x.settle()
	}
	for _, app := range x.apps {
		x.disconnect(app)
		x.settle()
	}
	for _, q := range x.queues {
		if !q.deleted {
			x.ok(x.m.Clear(x.Context(), q.name))
			q.clear()
		}
	}
	if x.retained != nil {
		x.clearRetained("")
	}
	x.settle()
	x.keepsOnlyDefinitions()
}
