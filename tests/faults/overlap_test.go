//go:build faults

package faults

import (
	"slices"
	"time"

	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/tests/rig"
)

// An ailment is a fault of one instance that can overlap with others. It lasts until it is mended.
// An instance can have one of its network and one of its host at a time.
type ailment struct {
	name  string
	begin func(*lab, *rig.Instance) (mend func())
}

var networkAilments = []ailment{
	{"a partition", func(l *lab, i *rig.Instance) func() {
		o := l.group.Others(i)
		return l.cut(packets(i, o[0]), packets(o[0], i), packets(i, o[1]), packets(o[1], i))
	}},
	{"the loss of what it sends", func(l *lab, i *rig.Instance) func() {
		o := l.group.Others(i)
		return l.cut(packets(i, o[0]), packets(i, o[1]))
	}},
	{"a firewall", func(l *lab, i *rig.Instance) func() {
		o := l.group.Others(i)
		return l.cut(calls(o[0], i), calls(o[1], i))
	}},
}

var hostAilments = []ailment{
	{"a freeze", func(_ *lab, i *rig.Instance) func() {
		i.Freeze()
		return i.Thaw
	}},
	{"a kill", func(_ *lab, i *rig.Instance) func() {
		i.Kill()
		return i.Start
	}},
	{"a power cut", func(l *lab, i *rig.Instance) func() {
		l.powerOff(i)
		return i.Start
	}},
	{"a stalled disk", func(l *lab, i *rig.Instance) func() {
		d := newDisk(i.Name)
		l.must(d.freeze())
		thawed := false
		// A process on a frozen file system cannot be killed, as the end of a failed test needs.
		thaw := func() {
			if !thawed {
				thawed = true
				l.must(d.thaw())
			}
		}
		l.t.Cleanup(thaw)
		return thaw
	}},
}

var anyAilment = slices.Concat(networkAilments, hostAilments)

// afflict begins one of the ailments.
func (l *lab) afflict(i *rig.Instance, from []ailment) (mend func()) {
	a := from[l.random.IntN(len(from))]
	l.note("  %s has %s", i.Name, a.name)
	l.stir()
	end := a.begin(l, i)
	return func() {
		l.note("  %s is rid of %s", i.Name, a.name)
		end()
	}
}

// linger lets up to two election timeouts pass, and often much less.
func (l *lab) linger() {
	time.Sleep(time.Duration(l.random.IntN(1+l.random.IntN(1000))) * time.Millisecond)
}

// mendInAnyOrder lingers before each.
func (l *lab) mendInAnyOrder(mends ...func()) {
	for _, place := range l.random.Perm(len(mends)) {
		l.linger()
		mends[place]()
	}
}

// overlapOnOne leaves a majority, so work must go on.
func (l *lab) overlapOnOne(s scene) {
	heal := l.afflict(s.victim, networkAilments)
	l.linger()
	mend := l.afflict(s.victim, hostAilments)
	l.endure()
	l.mendInAnyOrder(heal, mend)
}

// The faults below take the majority away. Work may stop, but nothing may be lost or repeated, and the
// group must come back by itself when they are mended.

// overlapOnSuccessor hits the next active instance as soon as it has taken over.
func (l *lab) overlapOnSuccessor(s scene) {
	first := l.afflict(s.active, hostAilments)
	successor := -1
	rig.Eventually(l.t, "another instance is active", func() bool {
		successor = slices.IndexFunc(s.others,
			func(i *rig.Instance) bool { return i.Status(l.t.Context()).State == control.Running })
		return successor >= 0
	})
	l.mendInAnyOrder(first, l.afflict(s.others[successor], anyAilment))
}

func (l *lab) overlapOnTwo(s scene) { l.overlapOn(s.victim, s.others[0]) }
func (l *lab) overlapOnAll(s scene) { l.overlapOn(s.victim, s.others[0], s.others[1]) }

func (l *lab) overlapOn(victims ...*rig.Instance) {
	var mends []func()
	for n, i := range victims {
		if n > 0 {
			l.linger()
		}
		mends = append(mends, l.afflict(i, anyAilment))
	}
	l.mendInAnyOrder(mends...)
}

// overlapOnFullDisks requires that elections and catching up need no free space.
func (l *lab) overlapOnFullDisks(s scene) {
	l.whileFull(l.group.Instances, func() {
		for _, i := range l.group.Instances {
			l.must(newDisk(i.Name).sync()) // The ballast outlasts a power cut.
		}
		l.mendInAnyOrder(l.afflict(s.victim, anyAilment))
		l.group.Active()
	})
}
