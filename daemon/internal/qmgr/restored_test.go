package qmgr

import (
	"slices"
	"testing"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

func TestARestoreDropsAPendingReset(t *testing.T) {
	r := newRig(t)
	_, err := r.m.ChannelStates().Update(SenderKey("A.B"), func(state *store.Channel) { state.Flags = store.ChannelReset })
	r.ok(err)
	r.ok(r.m.HoldSenders())
	if r.m.ChannelStates().Get(SenderKey("A.B")).Flags != 0 {
		t.Error("the sender would still overrule its receiver")
	}
}

func TestARestoreHoldsEachSenderThatHasAnApplicationsMessage(t *testing.T) {
	r, _ := newClusterRig(t, "WAITING")
	for _, name := range []string{"FULL", "EMPTY"} {
		r.define(name, "USAGE=XMITQ")
		r.defineObject(catalog.Sender, "TO."+name, "XMITQ="+name)
	}
	for _, to := range []Destination{{"Q", "WAITING"}, {"Q", "DOUBTING"}, {ClusterCommandQueue, "REPOSITORY"},
		{"Q", "FULL"}} {
		r.m.lock()
		c := r.m.ConnectInternal("test")
		md := descriptor(mq.Persistent)
		md.Priority = 0
		p, err := c.reserver.reserveUnlocking(to, &Message{Descriptor: *md, Body: []byte("x")})
		r.ok(err)
		c.commitAlone(store.CallID{}, nil, p)
		err = r.m.journal.AwaitUnlocking()
		r.m.unlock()
		r.ok(err)
	}
	r.ok(r.takes("DOUBTING", ClusterTransmitQueue, "x").Prepare(t.Context(), "B",
		store.Batch{ID: 1, Sequence: 1, Count: 1}))
	r.ok(r.m.HoldSenders())
	if got, want := r.m.HeldSenders(), []string{"DOUBTING", "TO.FULL", "WAITING"}; !slices.Equal(got, want) {
		t.Errorf("%q are held, want %q", got, want)
	}
}

func TestHoldingSendersFailsAfterAStop(t *testing.T) {
	r := newRig(t)
	r.m.Stop()
	if err := r.m.HoldSenders(); mq.ReasonOf(err) != mq.QMgrStopping {
		t.Errorf("a stopped queue manager answered %v", err)
	}
}
