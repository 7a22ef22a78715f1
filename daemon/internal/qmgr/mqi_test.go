package qmgr

import (
	"fmt"
	"testing"

	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

func (r *rig) putWith(h *Handle, properties header.Properties, body string) {
	r.Helper()
	md := descriptor(mq.Persistent)
	data, err := header.AddProperties(md, properties, []byte(body))
	r.ok(err)
	r.ok(h.Put(r.Context(), md, 0, data))
}

func TestASelectorReadsEachMessageOnceAndWithoutTheMutex(t *testing.T) {
	r := newRig(t)
	reads := r.countReads()
	all, target := r.open(), Target{Type: mq.ObjectQueue, Name: "Q", Selector: "colour LIKE 'red'"}
	for range 2 * selectMessages {
		r.putWith(all, header.Properties{"colour": "blue"}, "blue")
	}
	h, err := r.connect().Open(target, openAll)
	r.ok(err)
	for range 3 {
		r.fails(errorOf(r.tryGet(h, 0)), mq.NoMsgAvailable)
		waiting := background(func() error { return h.Await(t.Context(), GetRequest{Options: mq.GetWait, Wait: -1}) })
		r.awaitWaiters(1)
		r.putWith(all, header.Properties{"colour": "red"}, "red")
		r.ok(<-waiting)
		r.get(h, mq.GetNoProperties, "red")
	}
	if got := reads.Load(); got != 2*selectMessages+3+3 {
		t.Fatalf("%d reads", got)
	}
	target.Selector = "colour ="
	r.fails(errorOf(h.c.Open(target, openAll)), mq.SelectorSyntaxError)
}

func TestAMessageThatCannotBeReadGetsNoVerdict(t *testing.T) {
	r := newRig(t)
	h, err := r.connect().Open(Target{Type: mq.ObjectQueue, Name: "Q", Selector: "colour = 'red'"}, openAll)
	r.ok(err)
	for _, colour := range []string{"blue", "red"} {
		r.putWith(h, header.Properties{"colour": colour}, colour)
		r.log.with(func() { r.log.onRead = func(ha.LSN) error { return mq.ResourceProblem } })
		r.fails(errorOf(r.tryGet(h, 0)), mq.ObjectDamaged)
	}
	r.get(h, mq.GetNoProperties, "red")
}

func TestPropertyControl(t *testing.T) {
	for _, c := range []struct {
		control, property string
		opts              mq.GetOptions
		kept              bool
	}{
		{"COMPAT", "colour", 0, true}, {"COMPAT", "other.colour", 0, false}, {"ALL", "other.colour", 0, true},
		{"NONE", "colour", 0, false}, {"NONE", "colour", mq.GetPropertiesAsRFH2, true},
		{"ALL", "colour", mq.GetNoProperties, false},
	} {
		r := newRig(t, "PROPCTL="+c.control)
		h := r.open()
		r.putWith(h, header.Properties{c.property: "red"}, "body")
		msg, err := h.Get(t.Context(), GetRequest{Options: c.opts, MaxLength: len("body")})
		if r.fails(err, mq.TruncatedMsgFailed*mq.Reason(oneIf(c.kept))); (string(msg.Body) == "body") == c.kept ||
			len(r.browse("Q")) != oneIf(c.kept) {
			t.Errorf("%+v gives %q", c, msg.Body)
		}
	}
}

func TestGroupsInLogicalOrder(t *testing.T) {
	r := newRig(t)
	a, b := r.open(), r.open()
	put := func(h *Handle, flags int32, opts mq.PutOptions, body string) error {
		md := descriptor(mq.Persistent)
		md.MsgFlags = flags
		return h.Put(t.Context(), md, mq.PutLogicalOrder|opts, []byte(body))
	}
	r.ok(put(a, mq.FlagInGroup, mq.PutSyncpoint, "backed out"))
	r.ok(a.c.Backout(t.Context()))
	r.ok(put(a, mq.FlagInGroup, 0, "a1"))
	r.ok(put(b, mq.FlagInGroup, 0, "b1"))
	r.ok(put(a, mq.FlagInGroup, 0, "a2"))
	r.fails(put(a, 0, 0, ""), mq.IncompleteGroup)
	r.fails(put(a, mq.FlagInGroup, mq.PutSyncpoint, ""), mq.InconsistentUOW)
	volatile := descriptor(mq.NotPersistent)
	volatile.MsgFlags = mq.FlagInGroup
	r.fails(a.Put(t.Context(), volatile, mq.PutLogicalOrder, nil), mq.InconsistentPersistence)
	r.ok(put(b, mq.FlagLastInGroup, 0, "b2"))
	r.ok(put(b, 0, 0, "alone"))
	r.get(b, mq.GetBrowseFirst|mq.GetLogicalOrder|mq.GetAllMessagesAvailable, "b1")
	r.fails(errorOf(r.tryGet(b, mq.GetBrowseNext)), mq.InconsistentBrowse)
	r.ok(put(a, mq.FlagLastInGroup, 0, "a3"))

	r.log.replica.restore()
	r.failOver()
	for _, opts := range []mq.GetOptions{mq.GetBrowseNext, mq.GetSyncpoint} {
		h := r.open()
		for _, body := range []string{"a1", "a2", "a3", "b1", "b2", "alone"} {
			r.get(h, opts|mq.GetLogicalOrder|mq.GetAllMessagesAvailable, body)
		}
		r.fails(errorOf(r.tryGet(h, opts|mq.GetLogicalOrder)), mq.NoMsgAvailable)
	}
}

func TestABrowseLock(t *testing.T) {
	r := newRig(t)
	h := r.open()
	r.put(h, 0, "a", "b", "c")
	r.get(h, mq.GetBrowseFirst|mq.GetLock, "a")
	r.fails(errorOf(h.Get(t.Context(), GetRequest{Options: mq.GetUnderCursor})), mq.TruncatedMsgFailed)
	r.holds("b", "c")
	r.get(h, mq.GetUnderCursor, "a")
	r.fails(errorOf(r.tryGet(h, mq.GetUnlock)), mq.NoMsgLocked)
	r.get(h, mq.GetBrowseNext|mq.GetLock, "b")
	r.get(h, mq.GetBrowseNext|mq.GetLock, "c")
	r.holds("b")
	r.ok(h.Close(0))
	r.holds("b", "c")
}

func TestPassingContext(t *testing.T) {
	r := newRig(t)
	original := descriptor(mq.Persistent)
	r.ok(r.open().Put(t.Context(), original, 0, nil))
	c, err := r.m.Connect(Identity{UserID: "bob", ApplName: "router"})
	r.ok(err)
	h, err := c.Open(queueNamed("Q"), openAll|mq.OpenSaveAllContext|mq.OpenPassIdentity)
	r.ok(err)
	r.fails(r.tryPut(h, mq.PutPassAllContext, ""), mq.NotOpenForPassAll)
	r.fails(r.tryPut(h, mq.PutPassIdentity, ""), mq.ContextHandleError)
	c.PassContextFrom(h)
	r.fails(r.tryPut(h, mq.PutPassIdentity, ""), mq.ContextNotAvailable)
	r.get(h, 0, "")
	r.put(h, mq.PutPassIdentity, "")
	r.ok(c.Put1(t.Context(), queueNamed("Q"), descriptor(mq.Persistent), mq.PutPassAllContext, nil))
	for i, application := range []string{"router", "payments"} {
		if md := r.browse("Q")[i].Descriptor; md.UserID != "alice" || md.PutApplName != application {
			t.Fatalf("%+v", md)
		}
	}
}

func TestInquireAndSet(t *testing.T) {
	r := newRig(t)
	r.defineObject(catalog.QAlias, "A", "TARGET=MISSING")
	r.defineObject(catalog.QRemote, "FAR", "RNAME=THERE")
	r.defineObject(catalog.Process, "P", "APPLICID=/bin/app")
	r.ok(r.m.Define(t.Context(), catalog.New(catalog.Namelist, "N").With("NAMES", "A", "B"), false))
	for _, c := range []struct {
		typ       mq.ObjectType
		name      string
		selectors []mq.Selector
		want      string
		reason    mq.Reason
	}{
		{mq.ObjectQueue, "A", []mq.Selector{mq.SelectQueueType, mq.SelectCurrentDepth, mq.SelectBaseQueue},
			"[3 -1] [MISSING]", mq.SelectorNotForType},
		{mq.ObjectQueue, "FAR", []mq.Selector{mq.SelectQueueType, mq.SelectRemoteQueue}, "[6] [THERE]", mq.None},
		{mq.ObjectProcess, "P", []mq.Selector{mq.SelectApplType, mq.SelectApplID}, "[6] [/bin/app]", mq.None},
		{mq.ObjectNamelist, "N", []mq.Selector{mq.SelectNameCount, mq.SelectNames},
			fmt.Sprintf("[2] [%-48s%-48s]", "A", "B"), mq.None},
		{mq.ObjectQueueManager, "", []mq.Selector{mq.SelectPlatform, mq.SelectSyncpoint, mq.SelectQMgrID},
			"[3 1] [QM1_ID]", mq.None},
	} {
		h, err := r.connect().Open(Target{Type: c.typ, Name: c.name}, mq.OpenInquire)
		r.ok(err)
		integers, texts, err := h.Inquire(c.selectors)
		if r.fails(err, c.reason); fmt.Sprint(integers, texts) != c.want {
			t.Errorf("%s: %v %q", c.name, integers, texts)
		}
	}

	h, err := r.connect().Open(queueNamed("Q"), mq.OpenSet)
	r.ok(err)
	selectors := []mq.Selector{mq.SelectInhibitPut, mq.SelectTriggerData, mq.SelectTriggerType}
	r.fails(r.open().Set(t.Context(), nil, nil, nil), mq.NotOpenForSet)
	r.fails(h.Set(t.Context(), []mq.Selector{mq.SelectMaxDepth}, []int32{1}, nil), mq.SelectorError)
	r.fails(h.Set(t.Context(), selectors, []int32{1}, []string{"x"}), mq.IntAttrCountError)
	r.fails(h.Set(t.Context(), selectors, []int32{1, 4}, []string{"x"}), mq.TriggerTypeError)
	r.put(r.open(), 0, "nothing was set")
	r.ok(h.Set(t.Context(), selectors, []int32{1, 2}, []string{"x"}))
	r.failOver()
	if integers, texts, err := r.open().Inquire(selectors); fmt.Sprint(integers, texts, err) != "[1 2] [x] <nil>" {
		t.Fatal(integers, texts, err)
	}
}

func TestConnectionsAreShownAndStopped(t *testing.T) {
	r := newRig(t)
	stopped := false
	c, err := r.m.Connect(Identity{Stop: func() { stopped = true }})
	r.ok(err)
	r.put(r.openOn(c, "Q"), mq.PutSyncpoint, "a")
	s := r.m.ConnStatuses()[0]
	if s.Uncommitted != 1 || s.Handles[0].Name != "Q" || !r.m.StopConnection(s.ID) || !stopped ||
		r.m.StopConnection(s.ID) {
		t.Fatalf("%+v, stopped %t", s, stopped)
	}
	r.keepsOnlyDefinitions()
}
