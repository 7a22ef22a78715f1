package svrconn

import (
	"context"
	"errors"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/wire"
)

func TestWaitingGetsSurviveAFailover(t *testing.T) {
	r := newRig(t)
	var waiting []<-chan error
	for i, opts := range []client.GetOptions{{}, {Syncpoint: true}, {Browse: client.BrowseFirst}} {
		a := r.connect(client.Options{})
		opts.Wait, opts.CorrelID = client.WaitForever, client.ID{byte(i + 1)}
		waiting = append(waiting, background(func() error {
			_, err := a.q.Get(r.ctx, opts)
			return errors.Join(err, a.Commit(r.ctx))
		}))
	}
	r.awaitWaits(len(waiting))
	r.failOver()
	putter := r.connect(client.Options{})
	for i, done := range waiting {
		must(putter.q.Put(r.ctx, &client.Message{Body: []byte(strconv.Itoa(i)), CorrelID: client.ID{byte(i + 1)}}, client.PutOptions{}))
		r.ok(<-done)
	}
	putter.holds("2")
}

func TestAnOpenUnitEndsBackedOut(t *testing.T) {
	a := newRig(t).connect(client.Options{})
	a.put(inUnit, "first half")
	a.failOver()
	a.awaitEvent(client.Reconnected)
	_, err := a.q.Put(a.ctx, text("second half"), inUnit)
	a.fails(err, client.ErrBackedOut)
	_, err = a.q.Get(a.ctx, client.GetOptions{Syncpoint: true})
	a.fails(err, client.ErrBackedOut)
	a.fails(a.Commit(a.ctx), client.ErrBackedOut)
	a.put(inUnit, "whole")
	a.ok(a.Commit(a.ctx))

	must(a.q.Get(a.ctx, client.GetOptions{Syncpoint: true}))
	a.failOver()
	a.awaitEvent(client.Reconnected)
	a.fails(a.Commit(a.ctx), client.ErrBackedOut)
	a.holds("whole")
}

// In each case the call takes effect and its answer is lost.
func TestALostAnswerIsInterruptedWithoutReconnection(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(*app) func() error
		holds   []string
	}{
		"put": {func(a *app) func() error {
			return func() error { _, err := a.q.Put(a.ctx, text("new"), client.PutOptions{}); return err }
		}, []string{"1", "2", "new"}},
		"pipelined put": {func(a *app) func() error {
			return func() error {
				_, err := must(a.q.PutAsync(a.ctx, text("new"), client.PutOptions{})).Wait(a.ctx)
				return err
			}
		}, []string{"1", "2", "new"}},
		"get": {func(a *app) func() error {
			return func() error { _, err := a.q.Get(a.ctx, client.GetOptions{}); return err }
		}, []string{"2"}},
		"commit": {func(a *app) func() error {
			a.put(inUnit, "new")
			return func() error { return a.Commit(a.ctx) }
		}, []string{"1", "2", "new"}},
		"put whose commit was sent": {func(a *app) func() error {
			return func() error {
				confirm := must(a.q.PutAsync(a.ctx, text("new"), inUnit))
				_ = a.Commit(a.ctx)
				_, err := confirm.Wait(a.ctx)
				return err
			}
		}, []string{"1", "2", "new"}},
		"ack": {func(a *app) func() error {
			consumer := must(a.q.Consume(a.ctx, client.ConsumeOptions{}))
			d := must(consumer.Next(a.ctx))
			return func() error { return errors.Join(d.Ack(), consumer.Close(a.ctx)) }
		}, []string{"2"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			y := r.relay()
			a := r.connect(client.Options{ConnName: connName(y.address), Reconnect: client.ReconnectOff})
			a.put(client.PutOptions{}, "1", "2")
			call := c.prepare(a)
			y.deafen()
			done := background(call)
			watcher := r.connect(client.Options{})
			r.eventually("the call has taken effect", func() bool {
				last := client.GetOptions{Browse: client.BrowseFirst}
				for count := 0; ; count++ {
					m, err := watcher.q.Get(r.ctx, last)
					if err != nil {
						return false
					}
					if last.Browse = client.BrowseNext; string(m.Body) == c.holds[len(c.holds)-1] {
						return count == len(c.holds)-1 && r.status().Depth == len(c.holds)
					}
				}
			})
			y.cut()
			err := <-done
			if client.ReasonOf(err) != client.ErrCallInterrupted || errors.Is(err, client.ErrBackedOut) {
				t.Fatal(err)
			}
			watcher.holds(c.holds...)
		})
	}
}

func TestAConsumerResumesAndOldDeliveriesAreStale(t *testing.T) {
	a := newRig(t).connect(client.Options{})
	a.put(client.PutOptions{}, "1", "2")
	consumer := must(a.q.Consume(a.ctx, client.ConsumeOptions{}))
	old := must(consumer.Next(a.ctx))
	a.failOver()
	a.awaitEvent(client.Reconnected)
	again := must(consumer.Next(a.ctx))
	a.fails(old.Ack(), client.ErrBackedOut)
	if string(again.Body) != "1" {
		t.Fatalf("%q came first", again.Body)
	}
	a.ok(must(consumer.Next(a.ctx)).Ack())
	a.ok(consumer.Close(a.ctx))
	a.holds("1")
}

func TestALostConnectionFreesItsUnitAndItsWait(t *testing.T) {
	r := newRig(t)
	y := r.relay()
	a, other := r.connect(client.Options{ConnName: connName(y.address), Reconnect: client.ReconnectOff}), r.connect(client.Options{})
	a.put(client.PutOptions{}, "held")
	must(a.q.Get(r.ctx, client.GetOptions{Syncpoint: true}))
	done := background(func() error { _, err := a.q.Get(r.ctx, client.GetOptions{Wait: client.WaitForever}); return err })
	r.awaitWaits(1)
	y.cut()
	r.fails(<-done, client.ErrConnectionBroken)
	r.awaitWaits(0)
	if m := must(other.q.Get(r.ctx, client.GetOptions{Wait: patience})); m.BackoutCount != 1 {
		t.Fatalf("backout count %d", m.BackoutCount)
	}
}

// The server never hears that the first socket has ended, so only the session id can free the queue.
func TestASilentServerIsLeftAndTheOldSocketFenced(t *testing.T) {
	r := newRig(t)
	y := r.relay()
	a := r.connect(client.Options{ConnName: connName(y.address), SilenceLimit: time.Second})
	r.ok(a.q.Close(r.ctx))
	a.q = must(a.Open(r.ctx, "Q", client.OpenOptions{Exclusive: true, Output: true}))
	y.deafen()
	if e := a.awaitEvent(client.Reconnecting); !strings.Contains(e.Err.Error(), "silent") {
		t.Fatal(e.Err)
	}
	a.awaitEvent(client.Reconnected)
	a.put(client.PutOptions{}, "after")
	a.holds("after")
}

func TestTheStretchFollowsTheCrowdWithoutFlapping(t *testing.T) {
	skip := 0
	for _, c := range [][2]int{{0, 0}, {1000, 0}, {1001, 1}, {901, 1}, {900, 0}, {10_000, 9}, {99_000, 31}, {0, 0}} {
		if skip = heartbeatsToSkip(skip, c[0], 1000); skip != c[1] {
			t.Errorf("%d clients skip %d heartbeats, want %d", c[0], skip, c[1])
		}
	}
}

func TestACrowdGetsFewerHeartbeatsAndMorePatience(t *testing.T) {
	r := newRig(t)
	r.server().mu.Lock()
	r.server().socketsPerStretch = 1
	r.server().mu.Unlock()
	r.connect(client.Options{})
	y := r.relay()
	a := r.connect(client.Options{ConnName: connName(y.address), SilenceLimit: time.Second})
	r.eventually("a heartbeat is skipped", func() bool {
		r.server().mu.Lock()
		defer r.server().mu.Unlock()
		told, skipped := 0, false
		for k := range r.server().sockets {
			told, skipped = told+k.liveness.skipped, skipped || k.liveness.sinceWrite > wire.BeatInterval
		}
		return told == 2 && len(r.server().sockets) == 2 && skipped
	})
	a.holds() // its answer comes behind the Stretch
	y.deafen()
	if e := a.awaitEvent(client.Reconnecting); !strings.Contains(e.Err.Error(), "silent for 2.4s") {
		t.Fatal(e.Err)
	}
	a.awaitEvent(client.Reconnected)
}

func TestASilentServerIsLeftAtOnceForAnActiveOne(t *testing.T) {
	r := newRig(t)
	y := r.relay()
	a := r.connect(client.Options{ConnName: connName(y.address, r.address[1]), SilenceLimit: time.Hour})
	y.deafen()
	r.failOver()
	if e := a.awaitEvent(client.Reconnected); e.Address != connName(r.address[1]) {
		t.Fatal(e.Address)
	}
}

func TestAHungAddressHoldsUpNoOther(t *testing.T) {
	r := newRig(t)
	hung, dead := must(net.Listen("tcp", "127.0.0.1:0")), must(net.Listen("tcp", "127.0.0.1:0"))
	defer hung.Close()
	r.ok(dead.Close())
	// The client waits 5 seconds for a greeting, so trying the addresses in turn would outlast this.
	var cancel context.CancelFunc
	r.ctx, cancel = context.WithTimeout(r.ctx, 4500*time.Millisecond)
	defer cancel()
	a := r.connect(client.Options{ConnName: connName(hung.Addr().String(), dead.Addr().String(), r.address[1], r.address[0])})
	if a.Address() != connName(r.address[0]) {
		t.Fatal(a.Address())
	}
}

func TestReconnectionHasATimeLimit(t *testing.T) {
	a := newRig(t).connect(client.Options{ReconnectTimeout: 100 * time.Millisecond})
	a.crash()
	a.fails(a.awaitEvent(client.ReconnectFailed).Err, client.ErrReconnectionTimedOut)
	a.fails(a.Commit(a.ctx), client.ErrReconnectionTimedOut)
}

func TestACallWaitsOutAReconnectionOnlyAsLongAsItsContext(t *testing.T) {
	a := newRig(t).connect(client.Options{})
	a.crash()
	a.awaitEvent(client.Reconnecting)
	ctx, cancel := context.WithTimeout(a.ctx, 10*time.Millisecond)
	defer cancel()
	if _, err := a.q.Put(ctx, text("never sent"), client.PutOptions{}); !errors.Is(err, context.DeadlineExceeded) || client.ReasonOf(err) != 0 {
		t.Fatal(err)
	}
	a.start()
	a.holds()
}

func TestAHandOverInterruptsNoCall(t *testing.T) {
	r := newRig(t)
	a, fixed := r.connect(client.Options{}), r.connect(client.Options{Reconnect: client.ReconnectOff})
	stop, count := make(chan struct{}), 0
	done := background(func() error {
		for ; ; count++ {
			select {
			case <-stop:
				return nil
			default:
			}
			if _, err := a.q.Put(r.ctx, text("m"), client.PutOptions{}); err != nil {
				return err
			}
		}
	})
	r.eventually("puts are flowing", func() bool { return r.status().Depth > 10 })
	r.server().Quiesce(r.ctx, true)
	r.fails(a.awaitEvent(client.Reconnecting).Err, client.ErrQuiescing)
	r.qm.Quiesce()
	_, err := fixed.q.Put(r.ctx, text("late"), client.PutOptions{})
	r.fails(err, client.ErrQuiescing)
	r.server().Stop()
	r.failOver()
	a.awaitEvent(client.Reconnected)
	close(stop)
	r.ok(<-done)
	if depth := r.status().Depth; depth != count {
		t.Fatalf("%d puts left %d messages", count, depth)
	}
	r.fails(fixed.Commit(r.ctx), client.ErrStopping)
}

func TestAnEndWithoutReconnectEndsEveryClient(t *testing.T) {
	a := newRig(t).connect(client.Options{})
	done := background(func() error { _, err := a.q.Get(a.ctx, client.GetOptions{Wait: client.WaitForever}); return err })
	a.awaitWaits(1)
	a.server().Stop()
	a.fails(<-done, client.ErrStopping)
	if len(a.events) > 0 {
		t.Fatal("the client tried to reconnect")
	}
}

func TestChannelInstancesAreListedAndEnded(t *testing.T) {
	a := newRig(t).connect(client.Options{AppName: "orders"})
	list := a.server().Instances()
	if len(list) != 1 || list[0].Channel != "APP" || list[0].Address != "127.0.0.1" || list[0].AppName != "orders" ||
		list[0].Heartbeat != 300*time.Second || list[0].BytesReceived == 0 {
		t.Fatalf("%+v", list)
	}
	if other, own := a.server().EndChannel("OTHER", "", StopForce), a.server().EndChannel("APP", "", StopForce); other != 0 || own != 1 {
		t.Fatal(other, own)
	}
	a.eventually("the instance has ended", func() bool { return len(a.server().Instances()) == 0 })
	a.fails(a.Commit(a.ctx), client.Reason(mq.ConnectionStopping))
}

// An application that gives up on a unit has often just seen its context end.
func TestBackoutOutlastsItsContext(t *testing.T) {
	a := newRig(t).connect(client.Options{})
	ended, cancel := context.WithCancel(a.ctx)
	cancel()
	a.put(inUnit, "abandoned")
	a.ok(a.Backout(ended))
	a.put(inUnit, "first")
	a.ok(a.Commit(a.ctx))

	a.put(inUnit, "lost")
	a.crash()
	a.awaitEvent(client.Reconnecting)
	a.ok(a.Backout(ended))
	a.start()
	a.put(inUnit, "second")
	a.ok(a.Commit(a.ctx))
	a.holds("first", "second")
}
