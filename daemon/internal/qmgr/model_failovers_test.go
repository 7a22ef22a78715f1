package qmgr

import (
	"slices"
	"testing/synctest"
	"time"

	"github.com/troika-mq/troika/internal/mq"
)

// Failovers and restarts, between calls and in the middle of them.

func (x *model) addFailovers() {
	x.addStep(1, func(*modelApp) bool {
		x.note("the tenure ends")
		x.replaceActive()
		return true
	})
}

// attempt makes a call, and reports whether it was answered. Now and then the tenure ends after only
// some of the call's records have been committed. A call that was answered by then must have its whole
// effect, and any other none. The step must make no more calls afterwards.
func (x *model) attempt(call func() error) (answered bool, err error) {
	if !x.has("failovers") || x.unswept || !x.oneIn(100) {
		return true, call()
	}
	x.log.holdBack()
	result := background(call)
	x.commitSome(func() bool { return len(result) > 0 })
	answered = len(result) > 0
	x.endTenure()
	err = <-result
	if reason := mq.ReasonOf(err); !answered && reason != mq.CallInterrupted && reason != mq.ConnectionBroken {
		x.Fatalf("a call that the failover cut short has returned %v", err)
	}
	return answered, err
}

// commitSome commits records that the log holds back, until it chances to stop or enough says so. It returns how many.
func (x *model) commitSome(enough func() bool) (count int) {
	for synctest.Wait(); !enough() && !x.oneIn(4); synctest.Wait() {
		x.log.commit(1)
		count++
	}
	x.note("  the tenure ends after %d records, with %d more on their way", count, x.log.uncommitted())
	return count
}

// endTenure stops the active instance in the middle of a step. The next takes over when the step ends.
func (x *model) endTenure() {
	x.log.end()
	x.cutShort = true
}

// replaceActive starts a tenure on either instance, one of which may have restarted from its checkpoint.
func (x *model) replaceActive() {
	x.log.end()
	<-x.m.Done()
	x.passTime(time.Duration(x.rand.IntN(2000)) * time.Millisecond)
	pair := []*instance{x.log.active, x.log.replica}
	x.rand.Shuffle(2, func(i, j int) { pair[i], pair[j] = pair[j], pair[i] })
	if n := x.rand.IntN(3); n < 2 {
		pair[n].restore()
	}
	x.nextTenure(pair[0], pair[1])
	for _, q := range slices.Clone(x.queues) {
		x.survive(q)
	}
	if x.retained != nil {
		x.survive(x.retained)
	}
	x.poison = nil
	x.diskFull, x.observer = false, x.connect()
	synctest.Wait()
	x.deliverDue(true)
	for _, app := range x.apps {
		app.handles, app.unit = nil, modelUnit{}
		x.connectApp(app, true)
	}
	for _, hook := range x.onFailover {
		hook()
	}
	x.cutShort = false
	x.settle()
	x.checkAll()
}

// survive leaves a queue with the persistent messages that were committed.
func (x *model) survive(q *modelQueue) {
	if q.temporary {
		x.forget(q)
	}
	q.incoming, q.handles, q.inputs = 0, 0, 0
	for _, msg := range slices.Clone(q.messages) {
		if !msg.logged && !msg.saved || msg.state == uncommitted && !msg.prepared {
			x.remove(msg)
		} else {
			msg.survive()
			q.incoming += oneIf(msg.state == uncommitted)
		}
	}
}

func (a *modelMessage) survive() {
	a.saved, a.setAside, a.stuck, a.mark = false, false, 0, max(a.mark, mayBeMarked)
	switch a.state {
	case locked:
		a.state, a.mark = available, marked
	case inBatch:
		a.state = available
	}
}
