package qmgr

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"

	"github.com/troika-mq/troika/daemon/internal/uow"
	"github.com/troika-mq/troika/internal/mq"
)

func TestAUnitIsLimitedByMAXUMSGS(t *testing.T) {
	r := newRig(t)
	r.alterQMgr("MAXUMSGS=2")
	h := r.open()
	r.put(h, 0, "a", "b")
	r.get(h, mq.GetSyncpoint, "a")
	r.put(h, mq.PutSyncpoint, "c")
	r.fails(r.tryPut(h, mq.PutSyncpoint, "d"), mq.SyncpointLimitReached)
	r.fails(errorOf(r.tryGet(h, mq.GetSyncpoint)), mq.SyncpointLimitReached)
	r.ok(h.c.Disconnect(t.Context()))
	r.holds("b", "c")
}

func TestAUnitIsLimitedByItsCommitRecord(t *testing.T) {
	r := newRig(t, "MAXDEPTH=999999")
	h := r.open()
	var err error
	for err == nil {
		err = r.tryPut(h, mq.PutSyncpoint, "")
	}
	r.fails(err, mq.SyncpointLimitReached)
	r.ok(h.c.Commit(t.Context()))
	if status, _ := r.m.QueueStatus("Q"); status.Depth < testMaxRecord-100 {
		t.Fatalf("depth %d", status.Depth)
	}
}

func TestACommitThatProvesTooLargeIsBackedOut(t *testing.T) {
	r := newRig(t)
	r.log.maxRecord = 600
	r.failOver()
	h := r.open()
	// Messages whose LSNs are far apart take two bytes each in the commit record.
	const count = 300
	for range count {
		r.put(h, 0, "a")
		for range 128 {
			_, err := r.log.Append([]byte{8, 0, 0}) // discards nothing
			r.ok(err)
		}
	}
	for range count {
		r.get(h, mq.GetSyncpoint, "a")
	}
	r.put(h, mq.PutSyncpoint, "b")
	r.fails(h.c.Commit(t.Context()), mq.SyncpointLimitReached)
	r.failOver()
	if messages := r.browse("Q"); len(messages) != count || messages[0].Descriptor.BackoutCount != 1 {
		t.Fatalf("%d messages", len(messages))
	}
}

func TestAUnitThatOutgrowsTheLogIsBackedOutWhole(t *testing.T) {
	for _, length := range []int{3000, 100_000} {
		r := newRig(t)
		var logged bytes.Buffer
		r.opts.Logger = slog.New(slog.NewTextHandler(&logged, nil))
		r.failOver()
		r.log.with(func() { r.log.unitLimit = 3 * uow.MaxBuffered / 2 })
		h := r.open()
		r.put(h, 0, "old")
		r.get(h, mq.GetSyncpoint, "old")
		var err error
		for err == nil {
			err = r.tryPut(h, mq.PutSyncpoint, strings.Repeat("x", length))
		}
		r.fails(err, mq.BackedOut)
		r.fails(r.tryPut(h, mq.PutSyncpoint, "second half"), mq.BackedOut)
		r.fails(h.c.Commit(t.Context()), mq.BackedOut)
		if !strings.Contains(logged.String(), "LogPrimaryFiles") {
			t.Fatalf("no remedy in %q", logged.String())
		}
		r.fails(r.tryPut(h, 0, strings.Repeat("x", 2*uow.MaxBuffered)), mq.ResourceProblem)
		r.get(h, mq.GetSyncpoint, "old")
		r.ok(h.c.Commit(t.Context()))
		r.keepsOnlyDefinitions()
	}
}

func TestANewTenureDiscardsWhatWasStaged(t *testing.T) {
	r := newRig(t)
	h := r.open()
	before := len(r.log.active.keptLSNs())
	for range 200 {
		r.put(h, mq.PutSyncpoint, strings.Repeat("x", 3000))
	}
	r.log.holdBack()
	if len(r.log.active.keptLSNs()) == before {
		t.Fatal("a large unit staged nothing")
	}
	result := background(func() error { return r.tryPut(h, 0, strings.Repeat("x", 10*testMaxRecord)) })
	r.eventually(func() bool { return r.log.uncommitted() == 2 })
	r.log.commit(1)
	r.log.replica.restore()
	r.failOver()
	r.fails(<-result, mq.ConnectionBroken)
	r.holds()
	r.keepsOnlyDefinitions()
}

func TestARefusedAsynchronousPutSpoilsItsUnit(t *testing.T) {
	r := newRig(t, "MAXDEPTH=1")
	h := r.open()
	for range 2 {
		r.ok(h.PutAsync(t.Context(), 0, descriptor(mq.Persistent), mq.PutSyncpoint, nil))
	}
	r.fails(h.c.Commit(t.Context()), mq.BackedOut)
	r.holds()
}
