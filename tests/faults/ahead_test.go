//go:build faults

package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/troika-mq/troika/tests/rig"
)

// The active sends an entry to the replicas while it syncs it. These faults cut its power in between.

// waitsInWrite reports whether a thread of a process is asleep in a write at an offset.
func waitsInWrite(pid int) bool {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/syscall", pid))
	return slices.ContainsFunc(threads, func(path string) bool {
		call, _ := os.ReadFile(path) // A thread may have ended.
		return strings.HasPrefix(string(call), fmt.Sprint(unix.SYS_PWRITE64, " "))
	})
}

// cutPowerAhead holds a write of the active's back, and cuts the power of it and of the others named.
func (l *lab) cutPowerAhead(active *rig.Instance, others ...*rig.Instance) {
	l.keeper.Park(100)
	d := newDisk(active.Name)
	l.stir()
	l.must(d.freeze())
	rig.Eventually(l.t, "the active waits for its disk", func() bool { return waitsInWrite(active.PID()) })
	for _, i := range others {
		i.Freeze()
	}
	active.Freeze()
	l.must(inTurn(d.cutPower, d.thaw))
	l.powerOff(append(others, active)...)
}

func (l *lab) cutPowerAheadToOne(s scene) {
	l.cutPowerAhead(s.active)
	l.endure()
	s.active.Start()
}

func (l *lab) cutPowerAheadToAll(s scene) {
	l.cutPowerAhead(s.active, s.others...)
	for _, i := range []*rig.Instance{s.active, s.others[0], s.others[1]} {
		i.Start()
	}
}
