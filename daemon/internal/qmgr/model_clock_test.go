package qmgr

import (
	"fmt"
	"time"
)

// A time of day that is set, and differs from host to host. It must age no message.

func (x *model) addClockSteps() {
	host, boots := x.bootHost("0", 0, nil), 0
	x.opts.Clock = host
	x.replaceActive()
	x.addStep(3, func(*modelApp) bool {
		step := time.Duration(x.rand.IntN(100_000)) * time.Second
		x.note("the time of day is set forward by %v", step)
		host.wrong.Add(int64(step))
		return true
	})
	x.addStep(1, func(*modelApp) bool {
		wrong := time.Duration(x.rand.IntN(200_000)-100_000) * time.Second
		x.note("a host whose clock is wrong by %v takes over", wrong)
		boots++
		host = x.bootHost(fmt.Sprint(boots), wrong, host)
		x.opts.Clock, x.backup = host, nil // the new host cannot tell the age of a backup
		x.replaceActive()
		return true
	})
}

// timeOfDay is what the active instance's clock shows, where now is the true time.
func (x *model) timeOfDay() time.Time { return x.opts.Clock.Now() }
