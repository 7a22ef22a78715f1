package ha

import (
	"syscall"
	"testing"
	"time"

	"github.com/troika-mq/troika/internal/uptime"
)

func TestInstanceWaitsForRoomAndGoesOn(t *testing.T) {
	g, i := runningSingle(t)
	g.commit(keep(10, 1))
	_, w := g.activeOf(i)
	i.disk.full.Store(true)
	i.disk.failure.Store(new(error(syscall.ENOSPC)))
	_, err := w.Append(keep(10, 2))
	must(t, err)
	w.Flush()
	eventually(t, "the instance has closed its log", func() bool { return w.over() && i.openedStorage() == nil })
	i.disk.failure.Store(nil)
	i.disk.full.Store(false)
	eventually(t, "it has opened it again", func() bool { return i.Err() != nil || i.running() != nil })
	must(t, i.Err())
	g.commit(keep(10, 3))
	g.settle()
}

// The tests of a suspend are not parallel, since it moves the clock of every instance in the process.

func TestSuspendEndsTheLeaseOfAGroup(t *testing.T) {
	g := newGroup(t)
	g.startPatiently()
	active, _, _ := g.roles()
	_, w := g.activeOf(active)
	must(t, w.Confirm())
	g.isolate(active)
	uptime.Simulate(2 * time.Hour)
	if w.leased() || w.renewLease() {
		t.Error("the active instance trusts answers from before its suspend")
	}
}

func TestSuspendEndsTheLeaseOfSharedStorage(t *testing.T) {
	o, g := takeOver(t, sharedLog(t))
	_, w := g.activeOf(o.instance)
	must(t, w.Confirm())
	o.link.cutWhen(nth(1, "", ""))
	eventually(t, "the storage is cut off", o.link.isCut)
	uptime.Simulate(time.Minute)
	if w.leased() || w.renewLease() {
		t.Error("the active instance trusts a check from before its suspend")
	}
	o.link.heal()
}
