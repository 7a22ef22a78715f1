package qmgr

import (
	"slices"
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

func TestDefinitions(t *testing.T) {
	r := newRig(t)
	var changed []string
	r.opts.DefinitionsChanged = func(key catalog.Key) { changed = append(changed, key.Name) }
	r.failOver()
	ctx := t.Context()
	r.fails(r.m.Define(ctx, catalog.New(catalog.QLocal, "Q"), false), mq.ObjectAlreadyExists)
	r.fails(r.m.Define(ctx, catalog.New(catalog.QAlias, "Q"), true), mq.ObjectTypeError)
	r.fails(r.m.Define(ctx, catalog.New(catalog.QMgr, "QM2"), true), mq.ObjectNameError)
	r.fails(r.m.Define(ctx, catalog.New(catalog.QLocal, "R").With("DESCR", strings.Repeat("x", testMaxRecord)), true),
		mq.ResourceProblem)
	r.fails(r.m.Delete(ctx, catalog.QMgr.Key("QM1"), true), mq.ObjectTypeError)
	r.fails(r.m.Delete(ctx, catalog.QLocal.Key("R"), true), mq.UnknownObjectName)
	r.ok(r.m.Define(ctx, catalog.New(catalog.QAlias, "A"), false))
	r.fails(errorOf(r.connect().Open(queueNamed("A"), mq.OpenOutput)), mq.UnknownAliasBaseQ)
	channel := catalog.SvrConn.Key("SYSTEM.DEF.SVRCONN")
	r.ok(r.m.Delete(ctx, channel, false))
	r.failOver()
	if !slices.Equal(changed, []string{"A", channel.Name}) || r.m.Object(channel) != nil ||
		r.m.Objects(catalog.Queues)[0].Name() != "A" {
		t.Fatalf("changed %q, channel %v", changed, r.m.Object(channel))
	}
}

func TestAnotherQueueManagersLogIsRefused(t *testing.T) {
	r := newRig(t)
	r.fails(errorOf(New(t.Context(), r.log.active.store, r.log, Options{Name: "QM2"})), mq.QMgrNameError)
}

func TestAQueueInUseCannotBeEmptied(t *testing.T) {
	r := newRig(t)
	h, key := r.open(), catalog.QLocal.Key("Q")
	r.put(h, 0, "a")
	r.fails(r.m.Clear(t.Context(), "Q"), mq.ObjectInUse)
	r.get(h, mq.GetSyncpoint, "a")
	r.ok(h.Close(0))
	r.fails(r.m.Delete(t.Context(), key, true), mq.ObjectInUse)
	r.ok(h.c.Backout(t.Context()))
	r.fails(r.m.Delete(t.Context(), key, false), mq.QNotEmpty)
	r.holds("a")

	r.log.holdBack()
	deleted := background(func() error { return r.m.Delete(t.Context(), key, true) })
	r.eventually(func() bool { return r.log.uncommitted() == 1 })
	go r.log.resume()
	r.fails(errorOf(h.c.Open(queueNamed("Q"), mq.OpenOutput)), mq.UnknownObjectName)
	r.ok(<-deleted)
	r.keepsOnlyDefinitions()
}

func TestOpen(t *testing.T) {
	r := newRig(t, "DEFSOPT=EXCL")
	c := r.connect()
	refused := func(target Target, opts mq.OpenOptions, want mq.Reason) {
		t.Helper()
		r.fails(errorOf(c.Open(target, opts)), want)
	}
	q := queueNamed("Q")
	refused(q, 0, mq.OptionsError)
	refused(q, openInput, mq.OptionsError)
	refused(q, mq.OpenOutput|mq.OpenCooperative, mq.OptionsError)
	refused(queueNamed("q"), mq.OpenOutput, mq.UnknownObjectName)
	refused(Target{Type: mq.ObjectQueue, Name: "Q", QMgr: "QM2"}, mq.OpenOutput, mq.UnknownRemoteQMgr)
	refused(Target{Type: 6}, mq.OpenOutput, mq.ObjectTypeError)
	refused(Target{Type: mq.ObjectQueueManager}, mq.OpenOutput, mq.OptionNotValidForType)

	alone, err := c.Open(q, mq.OpenInputAsQueue)
	r.ok(err)
	refused(q, mq.OpenInputShared, mq.ObjectInUse)
	r.fails(alone.Close(mq.CloseDelete), mq.OptionNotValidForType)
	r.ok(alone.Close(0))
	r.openOn(c, "Q")
	r.openOn(c, "Q")
	refused(q, mq.OpenInputExclusive, mq.ObjectInUse)
	r.define("Q", "SHARE=NOSHARE")
	refused(q, mq.OpenInputShared, mq.ObjectInUse)
	r.alterQMgr("MAXHANDS=2")
	refused(q, mq.OpenOutput, mq.HandleNotAvailable)
}

func TestInquire(t *testing.T) {
	r := newRig(t, "MAXDEPTH=7", "BOQNAME=POISON")
	h := r.open()
	r.put(h, mq.PutSyncpoint, "a")
	integers, texts, err := h.Inquire(
		[]mq.Selector{mq.SelectMaxDepth, mq.SelectBackoutQueue, mq.SelectCurrentDepth, mq.SelectQueueName})
	if r.ok(err); !slices.Equal(integers, []int32{7, 1}) || !slices.Equal(texts, []string{"POISON", "Q"}) {
		t.Fatal(integers, texts)
	}
	_, _, err = h.Inquire([]mq.Selector{mq.SelectQMgrID})
	r.fails(err, mq.SelectorError)
	own, err := h.c.Open(Target{Type: mq.ObjectQueueManager}, mq.OpenInquire)
	r.ok(err)
	integers, texts, err = own.Inquire([]mq.Selector{mq.SelectQMgrID, mq.SelectMaxHandles})
	if r.ok(err); !slices.Equal(integers, []int32{256}) || !slices.Equal(texts, []string{"QM1_ID"}) {
		t.Fatal(integers, texts)
	}
}

func TestQuiescingLetsConnectedApplicationsFinish(t *testing.T) {
	r := newRig(t)
	h := r.open()
	idle := r.m.Quiesce()
	r.fails(errorOf(r.m.Connect(Identity{})), mq.QMgrQuiescing)
	r.fails(r.tryPut(h, mq.PutFailIfQuiescing, "a"), mq.QMgrQuiescing)
	r.put(h, mq.PutSyncpoint, "b")
	if isClosed(idle) {
		t.Fatal("idle with a connection open")
	}
	r.ok(h.c.Disconnect(t.Context()))
	<-idle
	r.failOver()
	r.holds("b")
}
