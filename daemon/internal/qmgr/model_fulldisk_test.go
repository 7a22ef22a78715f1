package qmgr

import "time"

// A log whose disk is nearly full. It refuses persistent puts, and of the queue manager's own messages
// those that need several records. Everything else goes on.

func (x *model) addFullDisk() {
	x.addStep(1, func(*modelApp) bool { return x.setDiskFull(true) })
	x.addStep(6, func(*modelApp) bool { return x.setDiskFull(false) })
}

func (x *model) setDiskFull(full bool) bool {
	if x.diskFull == full {
		return false
	}
	x.note("the disk is full: %t", full)
	x.diskFull = full
	x.log.with(func() { x.log.full = full })
	if !full {
		x.passTime(30 * time.Second) // after which what had nowhere to go has been tried again
	}
	return true
}

// diskRefuses reports whether there is no room for a message from an application or a channel.
func (x *model) diskRefuses(msg *modelMessage) bool { return x.diskFull && msg.persistent() }
