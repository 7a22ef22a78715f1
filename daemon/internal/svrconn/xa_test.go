package svrconn

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

func (p *peer) xa(request wire.XARequest, want mq.XACode, rest ...coder) {
	p.Helper()
	request.Resource = 9
	p.send(1, request.Type, nil, &request)
	var reply wire.XA
	p.expect(1, request.Type.Reply(), append([]coder{&reply}, rest...)...)
	if reply.Result != want || reply.Resource != 9 {
		p.Fatalf("call %#x returns %+v, want %v", request.Type, reply, want)
	}
}

func TestXAWithoutTheExtensions(t *testing.T) {
	r := newRig(t)
	p, handle := r.foreigner()
	p.xa(wire.XARequest{Type: wire.TypeXAOpen}, mq.XAOK)
	var prepared wire.XIDs
	for n := range 3 {
		xid := mq.XID{FormatID: 7, Global: "global" + strconv.Itoa(n), Branch: "branch"[:n]}
		p.xa(wire.XARequest{Type: wire.TypeXAStart, XID: xid}, mq.XAOK)
		p.call(1, wire.TypePut, handle, mq.None, nil, putOf(nil, mq.PutSyncpoint))
		p.xa(wire.XARequest{Type: wire.TypeXAClose}, mq.XAProtocol)
		p.xa(wire.XARequest{Type: wire.TypeXAEnd, XID: xid, XA: wire.XA{Flags: mq.XASuccess}}, mq.XAOK)
		p.xa(wire.XARequest{Type: wire.TypeXAPrepare, XID: xid}, mq.XAOK)
		prepared = append(prepared, xid)
	}
	scan := func(flags mq.XAFlags) wire.XARequest {
		return wire.XARequest{Type: wire.TypeXARecover, XA: wire.XA{Flags: flags}, Count: 2}
	}
	var first, second wire.XIDs
	p.xa(scan(0), mq.XAInvalid)
	p.xa(scan(mq.XAStartScan), 2, &first)
	p.xa(scan(mq.XAEndScan), 1, &second)
	p.xa(scan(0), mq.XAInvalid)
	if got := append(first, second...); !slices.Equal(got, prepared) {
		t.Errorf("the scan returned %v, want %v", got, prepared)
	}
	p.xa(wire.XARequest{Type: wire.TypeXACommit, XID: prepared[0]}, mq.XAOK)
	p.xa(wire.XARequest{Type: wire.TypeXACommit, XID: prepared[0]}, mq.XAUnknownXID)
}

var someXID = client.XID{FormatID: 1, Global: "global", Branch: "branch"}

// xaSteps get "in" and put "out" in a branch, and commit that in one phase or two.
func (a *app) xaSteps(xid client.XID, onePhase bool) []func() error {
	xa := a.XA()
	steps := []func() error{
		func() error { return xa.Start(a.ctx, xid, 0) },
		func() error { _, err := a.q.Get(a.ctx, client.GetOptions{Syncpoint: true}); return err },
		func() error { return xa.Suspend(a.ctx, xid) },
		func() error { return xa.Resume(a.ctx, xid) },
		func() error { _, err := a.q.PutAsync(a.ctx, text("out"), inUnit); return err },
		func() error { return xa.End(a.ctx, xid) },
	}
	if onePhase {
		return append(steps, func() error { return xa.CommitOnePhase(a.ctx, xid) })
	}
	return append(steps,
		func() error { _, err := xa.Prepare(a.ctx, xid); return err },
		func() error { return xa.Commit(a.ctx, xid) })
}

// transact runs xaSteps as a transaction manager would, and reports whether the branch is committed.
func (a *app) transact(xid client.XID, onePhase bool) bool {
	a.Helper()
	for n, step := range a.xaSteps(xid, onePhase) {
		err := step()
		if err == nil {
			continue
		}
		if code, _ := errors.AsType[client.XACode](err); n > 6 || !code.RolledBack() && !errors.Is(err, client.ErrBackedOut) {
			a.Fatalf("step %d: %v", n, err)
		}
		_ = a.XA().End(a.ctx, xid) // It may have been ended.
		if err := a.XA().Rollback(a.ctx, xid); n < 6 || !errors.Is(err, client.ErrXAUnknownXID) {
			a.ok(err)
		}
		return false
	}
	return true
}

func TestABranchThatIsCutAnywhereHasItsTrueOutcome(t *testing.T) {
	for name, c := range map[string]struct {
		failOver, onePhase bool
		stride             int
	}{
		"cut": {false, false, 23}, "cut, one phase": {false, true, 23},
		"failover": {true, false, 47}, "failover, one phase": {true, true, 47},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			if *full {
				c.stride = 1
			}
			x := r.cutter()
			a, outcomes := r.connect(client.Options{ConnName: connName(x.Address)}), map[bool]int{}
			for at, cuts := 1, 1; cuts > 0; at += c.stride {
				a.put(client.PutOptions{}, "in")
				x.Plan(c.failOver, at)
				committed := a.transact(client.XID{Global: strconv.Itoa(at)}, c.onePhase)
				cuts = x.Plan(false)
				a.ok(a.Commit(r.ctx)) // Nothing has strayed into a local unit.
				a.holds(map[bool]string{true: "out", false: "in"}[committed])
				if left := must(a.XA().Recover(r.ctx)); len(left) > 0 {
					t.Fatalf("a cut at byte %d leaves %v in doubt", at, left)
				}
				outcomes[committed]++
				for len(a.events) > 0 {
					<-a.events
				}
			}
			if outcomes[true] < 2 || outcomes[false] < 2 {
				t.Errorf("the outcomes were %v", outcomes)
			}
		})
	}
}

// ARTEMIS-136: a failure to communicate was reported as XAER_RMERR, which means "rolled back for good".
func TestLosingTheQueueManagerDuringAnyCallIsRMFAIL(t *testing.T) {
	r := newRig(t)
	for _, lost := range []int{0, 2, 3, 5, 6, 7} {
		y := r.relay()
		a := r.connect(client.Options{ConnName: connName(y.Address), Reconnect: client.ReconnectOff})
		a.put(client.PutOptions{}, "in")
		steps := a.xaSteps(client.XID{Global: strconv.Itoa(lost)}, false)
		for _, step := range steps[:lost] {
			r.ok(step())
		}
		y.Deafen()
		done := background(steps[lost])
		r.failOver()
		y.Cut()
		r.fails(<-done, client.ErrXAUnavailable)
		r.fails(a.XA().Rollback(r.ctx, someXID), client.ErrXAUnavailable)
		_, err := a.XA().Recover(r.ctx)
		r.fails(err, client.ErrXAUnavailable)
	}
}

func TestAnXAConnectionNeverAsksAnotherQueueManager(t *testing.T) {
	r, other := newRig(t), newRig(t)
	other.id = "QM1_OTHER"
	other.failOver()
	other.crash()
	a := r.connect(client.Options{ConnName: connName(r.address[0], other.address[1])})
	a.put(client.PutOptions{}, "in")
	steps := a.xaSteps(someXID, false)
	for _, step := range steps[:7] {
		r.ok(step())
	}
	other.start()
	r.crash()
	for turnedAway := false; !turnedAway; {
		e := <-a.events
		if e.Kind != client.Reconnecting {
			t.Fatalf("the connection has gone to %s: %v", e.Address, e.Err)
		}
		turnedAway = strings.Contains(e.Err.Error(), "QM1_OTHER")
	}
	r.start()
	r.ok(steps[7]())
	a.holds("out")
}

func TestABranchBelongsToItsUser(t *testing.T) {
	r := newRig(t)
	as := func(user string) *app {
		r.alter(catalog.SvrConn.Key("APP"), "MCAUSER", user)
		r.ok(r.qm.Define(r.ctx, catalog.NewGrant("QMGR", "self", "PRINCIPAL", user).With("AUTHLIST", "CONNECT"), true))
		r.ok(r.qm.Define(r.ctx,
			catalog.NewGrant("QUEUE", "Q", "PRINCIPAL", user).With("AUTHLIST", "BROWSE", "GET", "INQ", "PUT"), true))
		return r.connect(client.Options{})
	}
	a := as("alice")
	prepare := func(xid client.XID) {
		r.ok(a.XA().Start(r.ctx, xid, 0))
		a.put(inUnit, "out")
		r.ok(a.XA().End(r.ctx, xid))
		must(a.XA().Prepare(r.ctx, xid))
	}
	const count = wire.RecoverBatch + 1
	for n := range count {
		prepare(client.XID{Global: strconv.Itoa(n)})
	}
	bob, first := as("bob").XA(), client.XID{Global: "0"}
	for _, call := range []func(context.Context, client.XID) error{bob.Commit, bob.Rollback, bob.Forget, bob.Join} {
		r.fails(call(r.ctx, first), client.ErrXAUnavailable)
	}
	alice := as("alice").XA()
	if own, others := must(alice.Recover(r.ctx)), must(bob.Recover(r.ctx)); len(own) != count || len(others) > 0 {
		t.Errorf("its user recovers %d branches, and another %d", len(own), len(others))
	}
	r.ok(alice.Commit(r.ctx, first))
}

func TestADeliveryDelayTravelsWithEveryKindOfPut(t *testing.T) {
	r := newRig(t)
	a := r.connect(client.Options{})
	for _, delay := range []time.Duration{time.Hour, time.Millisecond} {
		opts := client.PutOptions{DeliveryDelay: delay}
		must(a.q.Put(r.ctx, text("put"), opts))
		must(must(a.q.PutAsync(r.ctx, text("pipelined"), opts)).Wait(r.ctx))
		must(a.Put1(r.ctx, "Q", "", text("put1"), opts))
	}
	for _, want := range []string{"put", "pipelined", "put1"} {
		if m := must(a.q.Get(r.ctx, client.GetOptions{Wait: patience})); string(m.Body) != want {
			t.Fatalf("got %q, want %q", m.Body, want)
		}
	}
	must(must(a.q.PutAsync(r.ctx, text("at once"), client.PutOptions{})).Wait(r.ctx))
	r.failOver()
	if a.holds("at once"); r.status().Depth != 3 {
		t.Errorf("the depth is %d", r.status().Depth)
	}
}
