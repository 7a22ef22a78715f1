//go:build faults

package faults

import (
	"os"
	"time"

	"github.com/troika-mq/troika/internal/control"
	"github.com/troika-mq/troika/tests/rig"
)

// wipe deletes an instance's log, or gives it a new disk and creates it again.
func (l *lab) wipe(i *rig.Instance) {
	i.Kill()
	if l.random.IntN(2) == 0 {
		l.note("  deleting the log of %s", i.Name)
		l.must(os.RemoveAll(i.Paths.LogDir))
		return
	}
	l.note("  replacing the disk of %s", i.Name)
	d := newDisk(i.Name)
	l.must(inTurn(d.unmount, d.format))
	l.must(i.Create(l.t.Context()))
}

func (l *lab) wipeOne(s scene) {
	l.stir()
	l.wipe(s.victim)
	l.endure()
	s.victim.Start()
}

// wipeAndInterrupt breaks into the blank instance's return, at one end or the other.
func (l *lab) wipeAndInterrupt(s scene) {
	l.wipe(s.victim)
	l.traffic.AwaitWork(0)
	second := l.group.Active()
	s.victim.Start()
	time.Sleep(time.Duration(l.random.IntN(600)) * time.Millisecond)
	if l.random.IntN(2) == 0 {
		second = s.victim
		l.note("  cutting the power of %s", second.Name)
		l.powerOff(second)
	} else {
		l.note("  killing %s", second.Name)
		second.Kill()
	}
	second.Start()
}

// wipeTwo spares the victim. With the applications paused and all in sync, force may lose nothing.
func (l *lab) wipeTwo(s scene) {
	survivor, wiped := s.victim, s.others
	l.traffic.Paused(func() {
		l.mix.Settle() // A channel would go on confirming messages.
		confirmed := l.group.Active().Status(l.t.Context()).LSN
		rig.Eventually(l.t, survivor.Name+" holds all that was confirmed",
			func() bool { return survivor.Status(l.t.Context()).LSN >= confirmed })
		for _, i := range wiped {
			i.Kill()
		}
		l.awaitAbdication(survivor)
		if l.random.IntN(2) == 0 {
			l.note("  %s is down while the others start", survivor.Name)
			survivor.Kill()
		}
		for _, i := range wiped {
			l.wipe(i)
			i.Start()
		}
		l.requireNoGroup(wiped)
		if survivor.PID() == 0 {
			survivor.Start()
		}
		l.requireNoGroup(l.group.Instances)
		survivor.Run("", "ha", "force", "--yes", l.group.Name)
	})
}

// requireNoGroup waits until the instances have all been waiting for longer than an election takes.
func (l *lab) requireNoGroup(instances []*rig.Instance) {
	since := time.Now()
	rig.Eventually(l.t, "the instances say why they wait", func() bool {
		for _, i := range instances {
			status := i.Status(l.t.Context())
			if status.State == control.Running {
				l.t.Fatalf("%s is active though two instances were wiped", i.Name)
			}
			if status.Waiting == "" {
				since = time.Now()
			}
		}
		return time.Since(since) > 1200*time.Millisecond
	})
}
