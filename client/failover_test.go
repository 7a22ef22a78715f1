package client_test

import (
	"context"
	"errors"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig/wait"
)

func TestAnOpenUnitEndsBackedOut(t *testing.T) {
	a := newServer(t).connect(client.Options{})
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
			r := newServer(t)
			y := r.relay()
			a := r.connect(client.Options{ConnName: connName(y.Address), Reconnect: client.ReconnectOff})
			a.put(client.PutOptions{}, "1", "2")
			call := c.prepare(a)
			y.Deafen()
			done := background(call)
			watcher := r.connect(client.Options{})
			wait.Within(r, patience, "the call has taken effect", func() bool {
				last := client.GetOptions{Browse: client.BrowseFirst}
				for count := 0; ; count++ {
					m, err := watcher.q.Get(r.ctx, last)
					if err != nil {
						return false
					}
					if last.Browse = client.BrowseNext; string(m.Body) == c.holds[len(c.holds)-1] {
						return count == len(c.holds)-1 && r.depth() == len(c.holds)
					}
				}
			})
			y.Cut()
			err := <-done
			if client.ReasonOf(err) != client.ErrCallInterrupted || errors.Is(err, client.ErrBackedOut) {
				t.Fatal(err)
			}
			watcher.holds(c.holds...)
		})
	}
}

func TestAConsumerResumesAndOldDeliveriesAreStale(t *testing.T) {
	a := newServer(t).connect(client.Options{})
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

// The server never hears that the first socket has ended, so only the session id can free the queue.
func TestASilentServerIsLeftAndTheOldSocketFenced(t *testing.T) {
	r := newServer(t)
	y := r.relay()
	a := r.connect(client.Options{ConnName: connName(y.Address), SilenceLimit: time.Second})
	r.ok(a.q.Close(r.ctx))
	a.q = must(a.Open(r.ctx, "Q", client.OpenOptions{Exclusive: true, Output: true}))
	y.Deafen()
	if e := a.awaitEvent(client.Reconnecting); !strings.Contains(e.Err.Error(), "silent") {
		t.Fatal(e.Err)
	}
	a.awaitEvent(client.Reconnected)
	a.put(client.PutOptions{}, "after")
	a.holds("after")
}

func TestASilentServerIsLeftAtOnceForAnActiveOne(t *testing.T) {
	r := newServer(t)
	y := r.relay()
	a := r.connect(client.Options{ConnName: connName(y.Address, r.address[1]), SilenceLimit: time.Hour})
	y.Deafen()
	r.failOver()
	if e := a.awaitEvent(client.Reconnected); e.Address != connName(r.address[1]) {
		t.Fatal(e.Address)
	}
}

func TestReconnectionHasATimeLimit(t *testing.T) {
	a := newServer(t).connect(client.Options{ReconnectTimeout: 100 * time.Millisecond})
	a.crash()
	a.fails(a.awaitEvent(client.ReconnectFailed).Err, client.ErrReconnectionTimedOut)
	a.fails(a.Commit(a.ctx), client.ErrReconnectionTimedOut)
}

func TestACallWaitsOutAReconnectionOnlyAsLongAsItsContext(t *testing.T) {
	a := newServer(t).connect(client.Options{})
	a.crash()
	a.awaitEvent(client.Reconnecting)
	ctx, cancel := context.WithTimeout(a.ctx, 10*time.Millisecond)
	defer cancel()
	if _, err := a.q.Put(ctx, text("never sent"), client.PutOptions{}); !errors.Is(err, context.DeadlineExceeded) ||
		client.ReasonOf(err) != 0 {
		t.Fatal(err)
	}
	a.start()
	a.holds()
}

// An application that gives up on a unit has often just seen its context end.
func TestBackoutOutlastsItsContext(t *testing.T) {
	a := newServer(t).connect(client.Options{})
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

func TestOneSessionSearchesForAll(t *testing.T) {
	t.Parallel()
	const sessions, rounds = 30, 10
	r := newServer(t)
	y, bystander := r.relay(), must(net.Listen("tcp", "127.0.0.1:0"))
	defer bystander.Close()
	var dials, retries, lost atomic.Int64
	go func() {
		for socket, err := bystander.Accept(); err == nil; socket, err = bystander.Accept() {
			dials.Add(1)
			_ = socket.Close()
		}
	}()
	conn := must(client.Connect(r.ctx, "QM1", client.Options{
		ConnName: connName(y.Address, bystander.Addr().String()), Channel: "APP", SilenceLimit: patience,
		OnEvent: func(e client.Event) {
			if e.Kind == client.Reconnecting && e.Attempt == 1 {
				lost.Add(1)
			} else if e.Kind == client.Reconnecting {
				retries.Add(1)
			}
		},
	}))
	defer conn.Close()
	all := []*client.Conn{conn}
	for len(all) < sessions {
		all = append(all, must(conn.Session(r.ctx)))
	}
	before := dials.Load()
	r.crash()
	wait.Within(r, patience, "the search has gone on",
		func() bool { return lost.Load() >= sessions && retries.Load() >= rounds })
	// A search may begin again as the sessions let go, so some dials are not rounds.
	if made := dials.Load() - before; made > retries.Load()+sessions/2 {
		t.Errorf("%d dials in %d rounds", made, retries.Load())
	}
	r.start()
	for _, session := range all {
		must(session.Open(r.ctx, "Q", everything))
	}
}
