package qmgr

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/mq"
)

func TestPutIsRefusedWithIBMsReason(t *testing.T) {
	r := newRig(t, "MAXMSGL=10")
	h := r.open()
	for want, spoil := range map[mq.Reason]func(*mq.Descriptor){
		mq.MsgTypeError:       func(md *mq.Descriptor) { md.MsgType = 0 },
		mq.MissingReplyToQ:    func(md *mq.Descriptor) { md.MsgType = mq.MsgTypeRequest },
		mq.ExpiryError:        func(md *mq.Descriptor) { md.Expiry = 0 },
		mq.OffsetError:        func(md *mq.Descriptor) { md.MsgFlags, md.Offset = mq.FlagSegment, -1 },
		mq.ReportOptionsError: func(md *mq.Descriptor) { md.Report = 0x200 },
		mq.MsgFlagsError:      func(md *mq.Descriptor) { md.MsgFlags = 0x20 },
		mq.MsgSeqNumberError:  func(md *mq.Descriptor) { md.MsgFlags, md.MsgSeqNumber = mq.FlagInGroup, 0 },
		mq.FeedbackError:      func(md *mq.Descriptor) { md.Feedback = -1 },
		mq.PriorityError:      func(md *mq.Descriptor) { md.Priority = -2 },
		mq.PersistenceError:   func(md *mq.Descriptor) { md.Persistence = 3 },
		mq.MDError:            func(md *mq.Descriptor) { md.Format = "NINEBYTES" },
	} {
		md := descriptor(mq.Persistent)
		spoil(md)
		r.fails(h.Put(t.Context(), md, 0, nil), want)
	}
	r.fails(r.tryPut(h, mq.PutAlternateUser, ""), mq.OptionsError)
	r.fails(r.tryPut(h, putSync, ""), mq.OptionsError)
	r.fails(r.tryPut(h, mq.PutSetAllContext, ""), mq.NotOpenForSetAll)
	r.fails(r.tryPut(h, mq.PutSetIdentity, ""), mq.NotOpenForSetIdent)
	r.fails(r.tryPut(h, 0, "eleven bytes"), mq.MsgTooBigForQ)
	r.alterQMgr("MAXMSGL=5")
	r.fails(r.tryPut(h, 0, "sixsix"), mq.MsgTooBigForQMgr)
	r.define("Q", "PUT=DISABLED")
	r.fails(r.tryPut(h, 0, ""), mq.PutInhibited)
	r.ok(h.Close(0))
	r.fails(r.tryPut(h, 0, ""), mq.HObjError)
	r.holds()
}

func TestDefaultsAndContextComeFromTheQueueAndTheConnection(t *testing.T) {
	r := newRig(t, "DEFPSIST=YES", "DEFPRTY=4")
	md := mq.NewDescriptor()
	md.UserID, md.ReplyToQ = "mallory", "REPLIES"
	r.ok(r.connect().Put1(t.Context(), queueNamed("Q"), &md, mq.PutNewCorrelID, []byte("a")))
	if md.Priority != mq.PriorityAsQueue || md.MsgID.IsZero() || md.CorrelID.IsZero() || md.MsgID == md.CorrelID ||
		md.UserID != "alice" || md.PutApplName != "payments" || md.PutTime.IsZero() {
		t.Fatalf("after the put: %+v", md)
	}
	r.failOver()
	md.Priority, md.Persistence, md.CCSID, md.ReplyToQMgr = 4, mq.Persistent, mq.CCSIDUTF8, "QM1"
	if got := r.get(r.open(), 0, "a").Descriptor; got != md {
		t.Fatalf("got %+v\nwant %+v", got, md)
	}
}

func TestContextOptions(t *testing.T) {
	r := newRig(t)
	h := r.open()
	for opts, want := range map[mq.PutOptions][2]string{
		mq.PutDefaultContext: {"alice", "payments"}, mq.PutNoContext: {"", ""},
		mq.PutSetIdentity: {"bob", "payments"}, mq.PutSetAllContext: {"bob", "mover"},
	} {
		md := descriptor(mq.Persistent)
		md.UserID, md.PutApplName = "bob", "mover"
		r.ok(h.c.Put1(t.Context(), queueNamed("Q"), md, opts, nil))
		if got := r.get(h, 0, "").Descriptor; [2]string{got.UserID, got.PutApplName} != want {
			t.Errorf("options %#x: got %q and %q, want %q", opts, got.UserID, got.PutApplName, want)
		}
	}
}

func TestDeliverySequence(t *testing.T) {
	for sequence, want := range map[string][]string{"PRIORITY": {"b", "c", "a"}, "FIFO": {"a", "b", "c"}} {
		r := newRig(t, "MSGDLVSQ="+sequence)
		h := r.open()
		for i, priority := range []int32{1, 9, 12} {
			md := descriptor(mq.Persistent)
			md.Priority = priority
			r.fails(h.Put(t.Context(), md, 0, []byte{'a' + byte(i)}), mq.PriorityExceedsMaximum*mq.Reason(oneIf(priority > 9)))
		}
		r.failOver()
		r.holds(want...)
	}
}

func TestNothingIsConfirmedOrSeenBeforeItIsApplied(t *testing.T) {
	r := newRig(t, "MAXDEPTH=3")
	h := r.open()
	r.log.holdBack()
	for tag, persistence := range []int32{mq.Persistent, mq.NotPersistent, mq.Persistent, mq.NotPersistent} {
		r.ok(h.PutAsync(t.Context(), uint64(tag), descriptor(persistence), 0, []byte{'a' + byte(tag)}))
	}
	now, cancel := context.WithCancel(t.Context())
	cancel()
	if early, err := h.c.Confirms(now, nil); !errors.Is(err, context.Canceled) {
		t.Fatalf("confirmed early: %v, %v", early, err)
	}
	r.holds()
	r.log.commit(1)
	r.holds("a", "b")
	if got := r.confirms(h.c, 2); len(got) != 2 {
		t.Fatalf("confirms: %v", got)
	}
	r.log.resume()
	got := r.confirms(h.c, 2)
	r.ok(got[0].Err)
	r.fails(got[1].Err, mq.QFull)
	r.holds("a", "b", "c")
}

func TestAGetSeesItsConnectionsAsynchronousPuts(t *testing.T) {
	r := newRig(t)
	h := r.open()
	for range 100 {
		r.ok(h.PutAsync(t.Context(), 0, descriptor(mq.Persistent), 0, []byte("a")))
		r.get(h, 0, "a")
	}
}

// An endingLog gives its first caller of Done a channel of its own. That caller is the journal, and
// the second is the goroutine that stops it.
type endingLog struct {
	*fakeLog
	first chan struct{}
	asked atomic.Bool
}

func (l *endingLog) Done() <-chan struct{} {
	if l.asked.Swap(true) {
		return l.fakeLog.Done()
	}
	return l.first
}

// The next active may reuse the LSN of a record that was lost, and that must not confirm it.
func TestAnotherTenuresRecordConfirmsNothing(t *testing.T) {
	r, ended := newRig(t), make(chan struct{})
	r.m.Stop()
	var err error
	r.m, err = New(t.Context(), r.log.active.store, &endingLog{fakeLog: r.log, first: ended}, r.opts)
	r.ok(err)
	h := r.open()
	r.log.holdBack()
	result := background(func() error { return r.tryPut(h, 0, "lost") })
	r.eventually(func() bool { return r.log.uncommitted() == 1 })
	close(ended) // Only the apply hook sees the end, as when it wins the race for the lock.
	r.log.active.apply([]ha.Record{{LSN: r.log.committed + 1, Data: store.AppendBegin(nil, 1)}})
	r.fails(<-result, mq.CallInterrupted)
	r.fails(r.tryPut(h, 0, "late"), mq.ConnectionBroken)
}

func TestAHandOverStillConfirmsWhatWasAppended(t *testing.T) {
	r := newRig(t)
	h := r.open()
	r.log.holdBack()
	r.ok(h.PutAsync(t.Context(), 1, descriptor(mq.Persistent), 0, []byte("in time")))
	r.log.with(func() { r.log.draining = true })
	r.ok(h.PutAsync(t.Context(), 2, descriptor(mq.Persistent), 0, []byte("too late")))
	r.log.resume()
	r.failOver()
	if got := r.confirms(h.c, 1); len(got) != 1 || got[0].Tag != 1 {
		t.Fatalf("confirms: %v", got)
	}
	r.holds("in time")
}

func TestAFullDiskRefusesOnlyPersistentPuts(t *testing.T) {
	r := newRig(t)
	h := r.open()
	r.put(h, 0, "old")
	r.put(h, mq.PutSyncpoint, "open")
	r.log.with(func() { r.log.full = true })
	r.fails(r.tryPut(h, 0, "new"), mq.QSpaceNotAvailable)
	r.ok(h.Put(t.Context(), descriptor(mq.NotPersistent), 0, []byte("light")))
	r.get(h, mq.GetSyncpoint, "old")
	r.ok(h.c.Commit(t.Context()))
	r.define("R")
	r.holds("light", "open")
}

func TestNonPersistentMessagesHaveAMemoryBound(t *testing.T) {
	r := newRig(t)
	r.opts.Memory = memoryForMessages(25_000)
	r.failOver()
	h, body := r.open(), make([]byte, 10_000)
	r.ok(h.Put(t.Context(), descriptor(mq.NotPersistent), 0, body))
	r.ok(h.Put(t.Context(), descriptor(mq.NotPersistent), mq.PutSyncpoint, body))
	r.fails(h.Put(t.Context(), descriptor(mq.NotPersistent), 0, body), mq.StorageNotAvailable)
	r.ok(h.c.Backout(t.Context()))
	r.ok(h.Put(t.Context(), descriptor(mq.NotPersistent), 0, body))
}

func TestALongPutLeavesRoomForOthersAndCanBeCancelled(t *testing.T) {
	r := newRig(t)
	h := r.open()
	r.log.holdBack()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	result := background(func() error { return h.Put(ctx, descriptor(mq.Persistent), 0, make([]byte, 100*testMaxRecord)) })
	r.eventually(func() bool { return r.log.uncommitted() >= 2 })
	other := r.open()
	r.ok(other.PutAsync(t.Context(), 0, descriptor(mq.Persistent), 0, []byte("small")))
	r.log.commit(3)
	r.get(other, mq.GetBrowseFirst, "small")
	cancel()
	r.log.resume()
	if err := <-result; !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	r.get(other, 0, "small")
	r.keepsOnlyDefinitions()
}

func TestEveryLengthAroundTheRecordLimitSurvives(t *testing.T) {
	r := newRig(t)
	h, err := r.connect().Open(queueNamed("Q"), openAll|mq.OpenSetAllContext)
	r.ok(err)
	name := strings.Repeat("N", mq.NameLength)
	md := mq.Descriptor{
		MsgType: 999_999_999, Expiry: -1, Feedback: 999_999_999, Encoding: -1 << 31, CCSID: -1 << 31, Format: name[:8],
		Priority: 9, Persistence: mq.Persistent, ReplyToQ: name, ReplyToQMgr: name, UserID: name[:12],
		AccountingToken:  [32]byte{1},
		ApplIdentityData: name[:32], PutApplType: -1 << 31, PutApplName: name[:28], PutTime: time.Unix(1<<33, 0).UTC(),
		ApplOriginData: name[:4], GroupID: mq.ID{1}, MsgSeqNumber: -1 << 31, Offset: -1 << 31, OriginalLength: -1 << 31,
	}
	h.c.SetSequence(1 << 63)
	for length := testMaxRecord - store.MaxHeadLength - 2; length < testMaxRecord+2; length++ {
		body := strings.Repeat("x", length)
		r.ok(h.Put(t.Context(), &md, mq.PutSetAllContext, []byte(body)))
		if got := r.get(h, 0, body).Descriptor; got != md {
			t.Fatalf("got %+v\nwant %+v", got, md)
		}
	}
}

func TestRecordsCarryTheCaller(t *testing.T) {
	r := newRig(t)
	c, err := r.m.Connect(Identity{Session: [16]byte([]byte("sixteen byte id."))})
	r.ok(err)
	h := r.openOn(c, "Q")
	c.SetSequence(7)
	r.put(h, 0, "seventh", "eighth")
	kept := r.log.active.keptLSNs()
	if record, _ := r.log.Read(kept[len(kept)-1]); string(record[2:19]) != "sixteen byte id.\x08" {
		t.Fatalf("record: %q", record)
	}
}
