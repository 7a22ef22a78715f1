//go:build faults

package faults

import (
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/tests/rig"
)

// awaitFull waits until the instances report full disks and a condition holds. An instance trims
// its log when its disk fills, which can give it room again, so the ballast grows meanwhile.
func (l *lab) awaitFull(full []*rig.Instance, what string, holds func() bool) {
	rig.Eventually(l.t, "the full disks are in the log, and "+what, func() bool {
		for _, i := range full {
			if !l.reportsFull(i) {
				l.must(newDisk(i.Name).topUp())
				return false
			}
		}
		return holds()
	})
}

// whileFull fills disks and frees them again. A put must be refused unless the active instance and
// one other have room, all else must go on, and puts must resume with no restart.
func (l *lab) whileFull(full []*rig.Instance, during func()) {
	l.keeper.Park(100)
	l.traffic.DiskFull.Store(true)
	for _, i := range full {
		l.must(newDisk(i.Name).fill())
	}
	l.awaitFull(full, "puts are refused just if they should be", func() bool {
		return l.keeper.Park(100) == (len(full) == 1 && full[0] != l.group.Active())
	})
	l.awaitFull(full, "troika ha status shows them", func() bool {
		output, err := l.group.Active().Instance.Run(l.t.Context(), "", "ha", "status", l.group.Name)
		return err != nil && strings.Count(output, " full") > len(full)
	})
	l.stir()
	during()
	l.keeper.Unpark()
	l.keeper.MQSC("DISPLAY QLOCAL(*) CURDEPTH")
	for _, i := range full {
		l.must(newDisk(i.Name).free())
	}
	rig.Eventually(l.t, "every disk has room again", func() bool { return !slices.ContainsFunc(full, l.reportsFull) })
	rig.Eventually(l.t, "a put is confirmed", func() bool { return l.keeper.Park(2000) })
	l.traffic.Paused(func() { l.traffic.DiskFull.Store(false) })
}

// administer often logs more than the extents that were ready can hold, so that one is recycled.
func (l *lab) administer() {
	for range 1 + l.random.IntN(1000) {
		l.keeper.MQSC("DEFINE QLOCAL(WHILE.FULL) REPLACE")
	}
}

func (l *lab) fillReplicas(s scene) { l.whileFull(l.group.Others(s.active), l.administer) }
func (l *lab) fillAll(scene)        { l.whileFull(l.group.Instances, l.administer) }

// fillActive follows the runbook: a switch lets puts go on before any space is freed.
func (l *lab) fillActive(s scene) {
	l.whileFull([]*rig.Instance{s.active}, func() {
		l.administer()
		l.switchOver(s)
		rig.Eventually(l.t, "a put is confirmed after the switch", func() bool { return l.keeper.Park(100) })
	})
}

// fillReplica often parks more than the replica can hold, so that it must catch up afterwards.
func (l *lab) fillReplica(s scene) {
	l.whileFull([]*rig.Instance{s.victim}, func() {
		for range l.random.IntN(150) {
			l.keeper.Park(60_000)
		}
	})
}

// fillAndCutPower requires that the group starts on full disks, since only then can it be emptied.
func (l *lab) fillAndCutPower(s scene) {
	l.whileFull(l.group.Instances, func() {
		for _, i := range l.group.Instances {
			l.must(newDisk(i.Name).sync()) // The ballast stays.
		}
		l.cutPowerToAll(s)
		l.awaitFull(l.group.Instances, "puts are refused after the start", func() bool { return !l.keeper.Park(100) })
	})
}

func (l *lab) stallDisk(s scene) {
	d := newDisk(s.victim.Name)
	l.stir()
	l.must(d.freeze())
	defer func() { l.must(d.thaw()) }()
	if s.victim == s.active {
		rig.Eventually(l.t, "another instance is active", func() bool {
			return slices.ContainsFunc(s.others,
				func(i *rig.Instance) bool { return i.Status(l.t.Context()).State == control.Running })
		})
	}
	l.traffic.AwaitWork(l.random.IntN(20))
}
