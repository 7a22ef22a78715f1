package ha

import (
	"slices"
	"syscall"
	"testing"
)

// loseAhead has the active send a record that its own disk never gets, and cuts its power once the
// holders have that record. It returns the record's LSN.
func (g *group) loseAhead(active *instance, record []byte, holders ...*instance) LSN {
	t := g.t
	t.Helper()
	// The log is sealed, so the next write is the record's.
	g.commit(keep(10, 0))
	g.settle()
	must(t, active.openedStorage().Log().Seal())
	_, w := g.activeOf(active)
	before, confirmed := active.report().Last, active.keeper.lsn()
	release := active.disk.stall(t)
	active.disk.forgetful.Store(true)
	lsn, err := w.Append(record)
	must(t, err)
	w.Flush()
	eventually(t, "the replicas have the record", func() bool {
		return !slices.ContainsFunc(holders, func(i *instance) bool { return !before.Before(i.report().Last) })
	})
	if active.keeper.lsn() != confirmed {
		t.Fatal("the record was confirmed before the active's own sync")
	}
	active.disk.failure.Store(new(error(syscall.EIO)))
	release()
	eventually(t, "the instance ends", func() bool { return active.Err() != nil })
	active.stop()
	active.disk.failure.Store(nil)
	active.disk.forgetful.Store(false)
	return lsn
}

func TestRecordThatOnlyTheReplicasStoredIsTakenOver(t *testing.T) {
	g := runningGroup(t)
	active, one, two := g.roles()
	record := keep(300, 1001)
	g.confirmed[g.loseAhead(active, record, one, two)] = string(record)
	g.commit(keep(10, 1))
	active.start()
	g.settle()
}

func TestRecordThatOneReplicaAloneStoredGivesWay(t *testing.T) {
	g := runningGroup(t)
	active, holder, behind := g.roles()
	behind.stop()
	lost := g.loseAhead(active, keep(300, 1001), holder)
	holder.stop()
	active.start()
	behind.start()
	if lsn := g.commit(keep(300, 1002)); lsn != lost {
		t.Fatalf("record %d was never lost, since the next is %d", lost, lsn)
	}
	holder.start()
	g.settle()
}
