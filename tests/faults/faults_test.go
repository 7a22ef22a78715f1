//go:build faults

package faults

import (
	"time"

	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/tests/rig"
)

// A scene is the roles at the start of a fault. The victim is the active instance or a replica.
type scene struct {
	active, victim *rig.Instance
	others         []*rig.Instance
}

// endure lets a fault that leaves a majority last until the applications work in spite of it. One
// time in four it lasts only a moment, so that the mending falls in the middle of the election.
func (l *lab) endure() (outlasted bool) {
	if l.random.IntN(4) == 0 {
		time.Sleep(time.Duration(l.random.IntN(900)) * time.Millisecond)
		return false
	}
	l.traffic.AwaitWork(l.random.IntN(10))
	return true
}

// awaitAbdication waits until an instance says that it is not active.
func (l *lab) awaitAbdication(i *rig.Instance) {
	rig.Eventually(l.t, i.Name+" is a replica", func() bool { return i.Status(l.t.Context()).State == control.Replica })
}

func (l *lab) partitionFully(s scene) {
	a, b := s.others[0], s.others[1]
	defer l.cut(packets(s.victim, a), packets(a, s.victim), packets(s.victim, b), packets(b, s.victim))()
	if l.outlastElections() {
		l.awaitAbdication(s.victim)
	}
}

func (l *lab) partitionOneWay(s scene) {
	match, what := packets, "packets"
	if l.random.IntN(2) == 0 {
		match, what = calls, "connections"
	}
	if a, b := s.others[0], s.others[1]; l.random.IntN(2) == 0 {
		l.note("  dropping %s from %s", what, s.victim.Name)
		defer l.cut(match(s.victim, a), match(s.victim, b))()
	} else {
		l.note("  dropping %s to %s", what, s.victim.Name)
		defer l.cut(match(a, s.victim), match(b, s.victim))()
	}
	l.outlastElections()
}

func (l *lab) partitionOnePair(s scene) {
	l.note("  cut off from %s", s.others[0].Name)
	defer l.cut(packets(s.victim, s.others[0]), packets(s.others[0], s.victim))()
	l.outlastElections()
}

// outlastElections requires work for long enough that an instance which hears no leader stands.
func (l *lab) outlastElections() (outlasted bool) {
	end := time.Now().Add(1200 * time.Millisecond)
	outlasted = l.endure()
	for outlasted && time.Now().Before(end) {
		l.traffic.AwaitWork(0)
	}
	return outlasted
}

func (l *lab) partitionAll(s scene) {
	var matches []string
	for _, from := range l.group.Instances {
		for _, to := range l.group.Others(from) {
			matches = append(matches, packets(from, to))
		}
	}
	defer l.cut(matches...)()
	l.traffic.Outage(func() { l.awaitAbdication(s.active) })
}

func (l *lab) freeze(s scene) {
	l.stir()
	s.victim.Freeze()
	l.endure()
	s.victim.Thaw()
}

func (l *lab) kill(s scene) {
	l.stir()
	s.victim.Kill()
	l.endure()
	s.victim.Start()
}

// cutPower parks a message first, since what is confirmed last is the most likely to be lost.
func (l *lab) cutPower(instances ...*rig.Instance) {
	l.stir()
	l.keeper.Park(100)
	l.powerOff(instances...)
}

// powerOff stops the instances first, so that none sees its disk fail. Writes under way are cut.
func (l *lab) powerOff(instances ...*rig.Instance) {
	for _, i := range instances {
		i.Freeze()
	}
	for _, i := range instances {
		l.must(newDisk(i.Name).cutPower())
	}
	for _, i := range instances {
		i.Kill()
		d := newDisk(i.Name)
		l.must(inTurn(d.unmount, d.mount))
	}
}

func (l *lab) cutPowerToOne(s scene) {
	l.cutPower(s.victim)
	l.endure()
	s.victim.Start()
}

func (l *lab) cutPowerToAll(s scene) {
	l.cutPower(l.group.Instances...)
	for _, i := range append(s.others, s.victim) {
		i.Start()
	}
}

// switchOver asks the active instance to hand over: to the victim, unless that is itself.
func (l *lab) switchOver(s scene) {
	args := []string{"ha", "switch", l.group.Name}
	if s.victim != s.active {
		args = append(args, "--to", s.victim.Name)
	}
	l.stir()
	s.active.Run("", args...)
	if now := l.group.Active(); now == s.active || s.victim != s.active && now != s.victim {
		l.t.Fatalf("%s is active after %q on %s", now.Name, args, s.active.Name)
	}
}
