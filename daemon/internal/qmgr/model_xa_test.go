package qmgr

import (
	"fmt"
	"slices"

	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/mq"
)

// XA. An application's unit of work is now and then a branch, which is prepared and stays in doubt through all that
// the other features do, until any application or an administrator completes it.

const modelInDoubt = 3

type modelXA struct {
	*model
	prepared []*modelBranch
}

type modelBranch struct {
	xid mq.XID
	modelUnit
	groupsAfter map[*modelHandle]groupPlace
}

func (x *model) addXA() {
	m := &modelXA{model: x}
	x.endBranch = m.end
	x.addStep(15, m.startStep)
	x.addStep(6, m.completeStep)
	x.onSettle = append(x.onSettle, m.checkRecovery)
	x.onFailover = append(x.onFailover, m.dropLostPuts)
	x.onEnd = append(x.onEnd, func() {
		for len(m.prepared) > 0 {
			m.completeStep(&modelApp{name: "the observer", conn: x.observer})
			x.settle()
		}
	})
}

func (m *modelXA) startStep(app *modelApp) bool {
	u := &app.unit
	if u.xid != nil || u.failed || len(u.puts)+len(u.gets)+len(u.consumers) > 0 {
		return false
	}
	m.counter++
	u.xid = &mq.XID{Global: fmt.Sprint("x", m.counter)}
	m.note("%s starts %s", app.name, u.xid.Global)
	m.ok(app.conn.XA().Start(*u.xid, 0, 0))
	return true
}

// end takes the place of a commit or a backout.
func (m *modelXA) end(app *modelApp, commit bool) {
	u, xa, xid := &app.unit, app.conn.XA(), *app.unit.xid
	empty := len(u.puts)+len(u.gets) == 0
	switch err := xa.End(xid, mq.XASuccess); {
	case u.failed || !commit:
		m.note("%s rolls %s back", app.name, xid.Global)
		m.returns(err, map[bool]mq.XACode{true: mq.XARolledBack}[u.failed])
		m.ok(xa.Rollback(xid, 0))
		m.backOut(u)
	case empty:
		if err := xa.Prepare(xid, 0); err == nil && m.has("topics") { // It has published to nobody.
			m.ok(xa.Commit(xid, 0))
		} else {
			m.returns(err, mq.XAReadOnly)
		}
		m.commit(u)
	case m.oneIn(4) || len(m.prepared) == modelInDoubt:
		if m.decide(app, "commits in one phase", xid, func() error { return xa.Commit(xid, mq.XAOnePhase) }) {
			m.commit(u)
		}
	case m.decide(app, "prepares", xid, func() error { return xa.Prepare(xid, 0) }):
		m.prepare(u)
	}
}

// decide makes a call that takes one record, and reports whether a failover has let it.
func (m *modelXA) decide(app *modelApp, verb string, xid mq.XID, call func() error) bool {
	m.note("%s %s %s", app.name, verb, xid.Global)
	answered, err := m.attemptFor(app, call)
	if answered {
		m.ok(err)
		app.tookEffect(true)
	}
	return answered
}

func (m *modelXA) prepare(u *modelUnit) {
	m.stage(u)
	b := &modelBranch{xid: *u.xid, modelUnit: *u, groupsAfter: map[*modelHandle]groupPlace{}}
	for h := range u.groupsBefore {
		b.groupsAfter[h] = h.group
	}
	for _, msg := range u.puts {
		msg.prepared = true
	}
	for _, msg := range u.gets {
		if msg.state == locked {
			msg.state = inDoubt
		}
	}
	m.prepared, *u = append(m.prepared, b), modelUnit{}
}

func (m *modelXA) completeStep(app *modelApp) bool {
	if len(m.prepared) == 0 {
		return false
	}
	b, xa, commits := oneOf(m.model, m.prepared...), app.conn.XA(), !m.oneIn(3)
	switch {
	case commits && !m.oneIn(4):
		if !m.decide(app, "commits", b.xid, func() error { return xa.Commit(b.xid, 0) }) {
			return true
		}
	case m.oneIn(2) && !commits: // It takes several records, so no failover cuts it short.
		m.note("%s rolls %s back", app.name, b.xid.Global)
		m.ok(xa.Rollback(b.xid, 0))
	default:
		m.resolveByHand(xa, b.xid, commits)
	}
	m.prepared = without(m.prepared, b)
	if commits {
		m.commit(&b.modelUnit)
		return true
	}
	for h, place := range b.groupsAfter {
		if h.group != place {
			delete(b.groupsBefore, h)
		}
	}
	m.backOut(&b.modelUnit)
	return true
}

func (m *modelXA) resolveByHand(xa XA, xid mq.XID, commits bool) {
	m.note("an administrator resolves %s: commit %t", xid.Global, commits)
	state, code := store.HeuristicallyRolledBack, mq.XAHeuristicRollback
	if commits {
		state, code = store.HeuristicallyCommitted, mq.XAHeuristicCommit
	}
	all, err := m.m.Branches()
	m.ok(err)
	i := slices.IndexFunc(all, func(b BranchStatus) bool { return b.XID == xid })
	m.ok(errorOf(m.m.Resolve(uint64(all[i].Number), state)))
	m.returns(xa.Commit(xid, 0), code)
	m.ok(xa.Forget(xid, 0))
}

func (m *modelXA) dropLostPuts() {
	for _, b := range m.prepared {
		b.puts = slices.DeleteFunc(b.puts, func(msg *modelMessage) bool { return !msg.logged })
		b.gets = slices.DeleteFunc(b.gets, func(msg *modelMessage) bool { return !msg.logged })
	}
}

func (m *modelXA) checkRecovery() {
	got, err := m.observer.XA().Recover()
	m.ok(err)
	if !slices.EqualFunc(got, m.prepared, func(xid mq.XID, b *modelBranch) bool { return xid == b.xid }) {
		m.Fatalf("recovery finds %v, and %d branches are prepared", got, len(m.prepared))
	}
}
