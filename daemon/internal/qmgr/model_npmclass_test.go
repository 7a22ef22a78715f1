package qmgr

// NPMCLASS(HIGH), and tenures that end in good order.

func (x *model) addNPMClass() {
	x.addStep(4, x.setNPMClassStep)
	x.addStep(2, x.switchStep)
}

func (x *model) setNPMClassStep(*modelApp) bool {
	q := x.someAdministered()
	if q == nil {
		return false
	}
	class := oneOf(x, "HIGH", "HIGH", "HIGH", "NORMAL")
	q.npmClassHigh = class == "HIGH"
	x.alter(q, "NPMCLASS="+class)
	return true
}

func (x *model) switchStep(*modelApp) bool {
	if x.diskFull {
		return false
	}
	x.note("the tenure ends in good order")
	want := 0
	for _, q := range x.queues {
		for _, msg := range q.messages {
			if q.npmClassHigh && !q.temporary && !msg.logged && msg.state != uncommitted && msg.state != inDoubt {
				msg.saved = true
				want++
			}
		}
	}
	got, err := x.m.SaveMessages(x.Context())
	if x.ok(err); got != want {
		x.Fatalf("%d messages have been saved, want %d", got, want)
	}
	x.replaceActive()
	return true
}
