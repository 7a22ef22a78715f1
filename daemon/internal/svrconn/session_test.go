package svrconn

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/catalog"
)

func (r *rig) defineModel() {
	r.ok(r.qm.Define(r.ctx, catalog.New(catalog.QModel, "MODEL").With("DEFTYPE", "TEMPDYN"), false))
}

type footprint struct{ goroutines, descriptors, connections, handles, sessions int }

func (r *rig) footprint() footprint {
	f := footprint{goroutines: runtime.NumGoroutine(), sessions: r.qm.Sessions()}
	for _, entry := range must(os.ReadDir("/proc/self/fd")) {
		if target, _ := os.Readlink("/proc/self/fd/" + entry.Name()); strings.HasPrefix(target, "socket:") {
			f.descriptors++
		}
	}
	for _, c := range r.qm.ConnStatuses() {
		f.connections++
		f.handles += len(c.Handles)
	}
	return f
}

// returnsTo waits until this process, which is both sides, holds no more than it did.
func (r *rig) returnsTo(was footprint) {
	r.Helper()
	var now footprint
	defer func() { r.Logf("was %+v, is %+v", was, now) }()
	r.eventually("all is freed", func() bool {
		now = r.footprint()
		return now.goroutines <= was.goroutines && now.descriptors <= was.descriptors &&
			now.connections == was.connections && now.handles == was.handles && now.sessions == was.sessions
	})
}

// A member is a session with a consumer that has a selector, and a temporary queue.
type member struct {
	setSequence int
	q, reply    *client.Queue
	consumer    *client.Consumer
}

func (m *member) work(ctx context.Context, round int) error {
	message := &client.Message{Body: fmt.Appendf(nil, "%d %d", m.setSequence, round),
		Properties: map[string]any{"member": m.setSequence}}
	if _, err := m.q.Put(ctx, message, client.PutOptions{}); err != nil {
		return err
	}
	d, err := m.consumer.Next(ctx)
	if err != nil {
		return err
	}
	if string(d.Body) != string(message.Body) {
		return fmt.Errorf("got %q, want %q", d.Body, message.Body)
	}
	if err := errors.Join(d.Ack(), m.consumer.Flush(ctx)); err != nil {
		return err
	}
	if _, err := m.reply.Put(ctx, message, client.PutOptions{}); err != nil {
		return err
	}
	_, err = m.reply.Get(ctx, client.GetOptions{})
	return err
}

func TestSessionsResumeAndLeaveNothingBehind(t *testing.T) {
	sessions, failovers := 40, 5
	r := newRig(t)
	if *full {
		sessions, failovers, r.ctx = 500, 50, t.Context()
	}
	r.defineModel()
	empty := r.footprint()
	conn := must(client.Connect(r.ctx, "QM1",
		client.Options{ConnName: connName(r.address[:]...), Channel: "APP", SilenceLimit: patience}))
	defer conn.Close()
	var members []*member
	for setSequence := range sessions {
		// Each selector reads every message of its queue, so one queue for all would cost the square.
		const perQueue = 20
		queue := fmt.Sprint("Q", setSequence/perQueue)
		if setSequence%perQueue == 0 {
			r.ok(r.qm.Define(r.ctx, catalog.New(catalog.QLocal, queue).With("DEFPSIST", "YES"), false))
		}
		session := must(conn.Session(r.ctx))
		m := &member{setSequence: setSequence, reply: must(session.Open(r.ctx, "MODEL", everything))}
		m.q = must(session.Open(r.ctx, queue,
			client.OpenOptions{Input: true, Output: true, Selector: fmt.Sprint("member = ", setSequence)}))
		m.consumer = must(m.q.Consume(r.ctx, client.ConsumeOptions{}))
		members = append(members, m)
	}
	work := func(round int) {
		var group sync.WaitGroup
		errs := make([]error, sessions)
		for i, m := range members {
			group.Go(func() { errs[i] = m.work(r.ctx, round) })
		}
		group.Wait()
		r.ok(errors.Join(errs...))
	}
	work(0)
	busy := r.footprint()
	for round := range failovers {
		r.failOver()
		work(round + 1)
	}
	busy.goroutines += sessions / 4 // writers come and go; a leak would be at least one for each session
	r.returnsTo(busy)
	statuses := r.qm.ConnStatuses()
	for _, status := range statuses {
		if status.Tag != statuses[0].Tag || status.Tag == [16]byte{} {
			t.Fatalf("tags %x and %x", status.Tag, statuses[0].Tag)
		}
	}
	r.ok(conn.Close())
	r.returnsTo(empty)
	r.fails(members[0].work(r.ctx, 0), client.ErrConnectionClosed)
}

func TestSessionsStayOnOneQueueManager(t *testing.T) {
	t.Parallel()
	rigs := []*rig{newRig(t), newRig(t), newRig(t)}
	var addresses []string
	for i, r := range rigs {
		r.id = fmt.Sprint("QM1_", i)
		r.failOver()
		r.defineModel()
		addresses = append(addresses, r.address[r.active])
	}
	a := rigs[0].connect(client.Options{ConnName: connName(addresses...)})
	maker := must(a.Session(a.ctx))
	temporary := must(maker.Open(a.ctx, "MODEL", everything))
	var users []*client.Queue
	for range 10 {
		users = append(users, must(must(a.Session(a.ctx)).Open(a.ctx, temporary.Name(), client.OpenOptions{Output: true})))
	}
	const plain = 6
	for range plain {
		must(a.Session(a.ctx))
	}
	// Neither survivor has room for all, so sessions that chose for themselves would part.
	const room = 5
	limit := func(instances int) {
		for _, r := range rigs {
			r.alter(catalog.SvrConn.Key("APP"), "MAXINST", fmt.Sprint(instances))
		}
	}
	home := slices.IndexFunc(rigs, func(r *rig) bool { return r.qm.Connections() > room })
	lost := rigs[home]
	rigs = slices.Delete(rigs, home, home+1)
	limit(room)
	lost.crash()
	reached := map[string]int{}
	for resumed, refusals := 0, 0; resumed < len(users)+plain+2; {
		select {
		case e := <-a.events:
			if e.Kind == client.Reconnected {
				reached[e.Address]++
				resumed++
			} else if resumed >= room {
				if refusals++; refusals == 20 {
					limit(100)
				}
			}
		case <-a.ctx.Done():
			t.Fatalf("the sessions reached only %v", reached)
		}
	}
	if len(reached) != 1 {
		t.Fatalf("the sessions reached %v", reached)
	}
	for _, q := range users {
		must(q.Put(a.ctx, text("m"), client.PutOptions{}))
		must(temporary.Get(a.ctx, client.GetOptions{}))
	}
}

func TestAVanishedClientIsDroppedWhateverHBINTIs(t *testing.T) {
	r := newRig(t)
	y := r.relay()
	a, other := r.connect(client.Options{ConnName: connName(y.Address), SilenceLimit: time.Hour}),
		r.connect(client.Options{Reconnect: client.ReconnectOff})
	other.put(client.PutOptions{}, "held")
	must(a.q.Get(r.ctx, client.GetOptions{Syncpoint: true}))
	y.Deafen()
	r.server().mu.Lock()
	r.server().maxReconnectHeartbeat = time.Second / 2
	r.server().mu.Unlock()
	must(other.q.Get(r.ctx, client.GetOptions{Wait: patience}))
	r.eventually("its handle is closed", func() bool { return r.qm.Connections() == 1 })
	y.Cut()
}
