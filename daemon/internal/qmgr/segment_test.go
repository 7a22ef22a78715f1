package qmgr

import (
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

func (r *rig) tryPutSegment(h *Handle, group byte, offset, flags int32, body string) error {
	md := descriptor(mq.Persistent)
	md.GroupID, md.Offset, md.MsgFlags = mq.ID{group}, offset, flags
	return h.Put(r.Context(), md, 0, []byte(body))
}

func TestSegmentsAreReassembledOnceAllHaveArrived(t *testing.T) {
	r := newRig(t)
	h := r.open()
	r.ok(r.tryPutSegment(h, 1, 5, mq.FlagLastSegment, "f"))
	r.ok(r.tryPutSegment(h, 1, 0, mq.FlagSegment, "ab"))
	r.put(h, 0, "whole")
	r.get(h, mq.GetAllSegmentsAvailable, "whole")
	r.fails(errorOf(r.tryGet(h, mq.GetCompleteMessage)), mq.NoMsgAvailable)
	waiter := r.open()
	waited := background(func() error {
		return errorOf(r.tryGet(waiter, mq.GetCompleteMessage|mq.GetWait|mq.GetSyncpoint))
	})
	r.awaitWaiters(1)
	r.ok(r.tryPutSegment(h, 1, 2, mq.FlagSegment, "cde"))
	r.ok(<-waited)
	r.holds()

	r.log.replica.restore()
	r.failOver()
	h = r.open()
	r.get(h, mq.GetCompleteMessage|mq.GetBrowseFirst, "abcdef")
	r.fails(errorOf(r.tryGet(h, mq.GetCompleteMessage|mq.GetBrowseNext)), mq.NoMsgAvailable)
	short, err := h.Get(t.Context(), GetRequest{Options: mq.GetCompleteMessage, MaxLength: 4})
	if r.fails(err, mq.TruncatedMsgFailed); short.Length != 6 {
		t.Errorf("the message has %d bytes", short.Length)
	}
	for _, want := range []string{"ab", "cde", "f"} {
		r.get(h, mq.GetLogicalOrder|mq.GetAllSegmentsAvailable|mq.GetSyncpoint, want)
	}
	r.ok(h.c.Backout(t.Context()))
	msg, err := h.Get(t.Context(), GetRequest{Options: mq.GetBrowseFirst, Match: mq.MatchOffset, Offset: 2, MaxLength: 9})
	if r.ok(err); string(msg.Body) != "cde" {
		t.Errorf("offset 2 has %q", msg.Body)
	}
	r.get(h, mq.GetCompleteMessage, "abcdef")
	r.checkStores()
	r.keepsOnlyDefinitions()
}

func TestLogicalOrderNumbersTheSegmentsOfAGroup(t *testing.T) {
	r := newRig(t)
	h, reader := r.open(), r.open()
	put := func(flags int32, body string) error {
		md := descriptor(mq.Persistent)
		md.MsgFlags = flags
		return h.Put(t.Context(), md, mq.PutLogicalOrder, []byte(body))
	}
	const whole = mq.GetLogicalOrder | mq.GetCompleteMessage | mq.GetAllMessagesAvailable
	r.ok(put(mq.FlagInGroup|mq.FlagSegment, "a"))
	r.fails(put(mq.FlagInGroup, "x"), mq.IncompleteMsg)
	r.fails(put(mq.FlagInGroup|mq.FlagSegment, ""), mq.SegmentLengthZero)
	r.ok(put(mq.FlagInGroup|mq.FlagLastSegment, "b"))
	r.ok(put(mq.FlagLastInGroup|mq.FlagSegment, "c"))
	r.fails(errorOf(r.tryGet(reader, whole)), mq.NoMsgAvailable)
	r.ok(put(mq.FlagLastInGroup|mq.FlagLastSegment, "d"))
	r.ok(put(0, "alone"))
	for _, want := range []string{"ab", "cd", "alone"} {
		r.get(reader, whole, want)
	}
}

func TestTheQueueManagerSplitsAMessageThatAllowsIt(t *testing.T) {
	r := newRig(t, "MAXMSGL=200", "MAXDEPTH=8")
	h, data := r.open(), strings.Repeat("0123456789", 100)
	put := func(flags int32) error {
		md := descriptor(mq.Persistent)
		md.MsgFlags, md.Format = flags, mq.FormatString
		body, err := header.AddProperties(md, header.Properties{"colour": "red"}, []byte(data))
		r.ok(err)
		return h.Put(t.Context(), md, 0, body)
	}
	r.fails(put(0), mq.MsgTooBigForQ)
	r.ok(put(mq.FlagSegmentationAllowed))
	r.fails(put(mq.FlagSegmentationAllowed), mq.QFull)
	r.failOver()
	if segments := r.browse("Q"); len(segments) != 6 {
		t.Fatalf("there are %d segments", len(segments))
	}
	msg, err := r.tryGet(r.open(), mq.GetCompleteMessage)
	r.ok(err)
	properties, body, err := header.TakeProperties(&msg.Descriptor, msg.Body)
	if r.ok(err); properties["colour"] != "red" || string(body) != data {
		t.Errorf("the message has %v and %q", properties, body)
	}
	r.keepsOnlyDefinitions()
}

func TestSegmentsThatCannotBeJoinedStayOnTheirQueue(t *testing.T) {
	r := newRig(t)
	h, md := r.open(), descriptor(mq.Persistent)
	r.ok(r.tryPutSegment(h, 1, 0, mq.FlagSegment, "a"))
	md.GroupID, md.Offset, md.MsgFlags, md.CCSID = mq.ID{1}, 1, mq.FlagLastSegment, 500
	r.ok(h.Put(t.Context(), md, 0, []byte("b")))
	r.fails(errorOf(r.tryGet(h, mq.GetCompleteMessage)), mq.InconsistentCCSIDs)
	r.holds("a", "b")
	r.fails(r.tryPutSegment(r.openTopic("t"), 1, 0, mq.FlagSegment, "a"), mq.SegmentsNotSupported)
	old := newFirstLevelRig(t)
	old.fails(old.tryPutSegment(old.open(), 1, 0, mq.FlagSegment, "a"), mq.FunctionNotSupported)
}
