package topics

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tools/localgroup"
)

var failovers = flag.Int("failovers", 3, "how many times to kill the active instance")

// A readership is the readers of one subscription, and the numbers that they have committed.
type readership struct {
	mu      sync.Mutex
	numbers []int
	shares  map[*client.Queue]int
}

// read takes one publication in each unit of work, until ctx ends.
func (r *readership) read(ctx context.Context, conn *client.Conn, q *client.Queue) error {
	for {
		m, err := q.Get(ctx, client.GetOptions{Syncpoint: true, Wait: client.WaitForever})
		if err == nil {
			err = conn.Commit(context.WithoutCancel(ctx))
		}
		switch {
		case err == nil:
			n, _ := strconv.Atoi(string(m.Body))
			r.mu.Lock()
			r.numbers = append(r.numbers, n)
			r.shares[q]++
			r.mu.Unlock()
		case ctx.Err() != nil:
			return nil
		case client.ReasonOf(err) != client.ErrBackedOut:
			return err
		default:
			if err := conn.Backout(ctx); err != nil {
				return err
			}
		}
	}
}

func (r *readership) count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.numbers)
}

// publishNumber publishes alone or in a unit of work, by turns. No outcome may stay unknown.
func publishNumber(ctx context.Context, conn *client.Conn, topic *client.Queue, n int) error {
	for inUnit := n%2 == 1; ; {
		_, err := topic.Put(ctx, text(strconv.Itoa(n)), client.PutOptions{Syncpoint: inUnit})
		if err == nil && inUnit {
			err = conn.Commit(ctx)
		}
		if !inUnit || client.ReasonOf(err) != client.ErrBackedOut {
			return err
		}
		if err := conn.Backout(ctx); err != nil {
			return err
		}
	}
}

func TestDurableAndSharedSubscriptionsLoseAndRepeatNothingInFailovers(t *testing.T) {
	s := startWith(t, rig.Options{}, "")
	ctx, stop := context.WithCancel(s.ctx)
	var readers, publisher sync.WaitGroup
	var published atomic.Int64
	var enough atomic.Bool
	defer func() { stop(); publisher.Wait(); readers.Wait() }()
	alone, shared := &readership{shares: map[*client.Queue]int{}}, &readership{shares: map[*client.Queue]int{}}
	for _, r := range []*readership{alone, shared, shared} {
		a := s.connect()
		q := a.subscribe("numbers/#", client.SubscribeOptions{Name: fmt.Sprintf("%p", r), Durable: true, Shared: r == shared})
		readers.Go(func() {
			if err := r.read(ctx, a.conn, q); err != nil {
				t.Error(err)
			}
		})
	}
	a := s.connect()
	s.ok(a.subscribe("numbers/+", durable("absent")).Close(s.ctx))
	brief, topic := a.subscribe("later", passing), a.topic("numbers/all")
	publisher.Go(func() {
		for ; !enough.Load(); published.Add(1) {
			if err := publishNumber(ctx, a.conn, topic, int(published.Load())); err != nil {
				t.Error(err)
				return
			}
		}
	})
	flows := func() {
		mark := int(published.Load()) + 30
		rig.Eventually(t, "publications flow", func() bool { return t.Failed() || min(alone.count(), shared.count()) > mark })
	}
	for range *failovers {
		victim := s.WaitQuorum(3)
		flows()
		victim.Kill()
		flows()
		victim.Start()
	}
	enough.Store(true)
	publisher.Wait()

	total := int(published.Load())
	rig.Eventually(t, "all is read", func() bool { return min(alone.count(), shared.count()) >= total })
	a.publish("later")
	s.holds(brief, "later")
	if left := s.says("DISPLAY QLOCAL(SYSTEM.MANAGED.*) WHERE(CURDEPTH GT 0)"); strings.Count(left, "CURDEPTH(") != 1 {
		t.Errorf("only the absent subscriber should have messages:\n%s", left)
	}
	stop()
	readers.Wait()
	absent, q := &readership{}, a.subscribe("", durable("absent"))
	for {
		m, err := q.Get(s.ctx, client.GetOptions{Browse: client.BrowseNext})
		if errors.Is(err, client.ErrNoMessage) {
			break
		}
		s.ok(err)
		n, _ := strconv.Atoi(string(m.Body))
		absent.numbers = append(absent.numbers, n)
	}
	if slices.Sort(shared.numbers); len(shared.shares) != 2 {
		t.Error("one of the sharers has read nothing")
	}
	for name, r := range map[string]*readership{"alone": alone, "shared": shared, "absent": absent} {
		for want, got := range r.numbers {
			if got != want {
				t.Fatalf("%s has publication %d in the place of %d", name, got, want)
			}
		}
		if len(r.numbers) != total {
			t.Errorf("%s has %d of %d publications", name, len(r.numbers), total)
		}
	}
	t.Logf("%d publications, %d failovers", total, *failovers)
}

func TestAUniformClusterMovesAPublisherOnlyWhenItLeavesNoSubscriber(t *testing.T) {
	t.Parallel()
	u := rig.CreateUniform(t, rig.UniformOptions{Options: rig.Options{Single: true}, Members: 2,
		MQSC: "DEFINE QLOCAL(Q) REPLACE\nDEFINE SUB(S) TOPICSTR('news') DEST(Q) REPLACE"})
	u.Members[0].Start()
	s := &site{t, u.Members[0], t.Context()}
	// Each works in a second session, which is not the one that is asked to move.
	connect := func(name string) *app {
		conn, err := client.Connect(s.ctx, "*"+localgroup.ClusterName,
			client.Options{CCDTURL: u.Table, AppName: name, SilenceLimit: rig.Patience})
		s.ok(err)
		t.Cleanup(func() { _ = conn.Close() })
		session, err := conn.Session(s.ctx)
		s.ok(err)
		return &app{s, session}
	}
	subscriber, publisher := connect("subscriber"), connect("publisher")
	q, news := subscriber.subscribe("news", durable("mine")), publisher.topic("news")
	s.ok(errorOf(news.Put(s.ctx, text("before"), client.PutOptions{})))
	u.Members[1].Start()
	s.MQSC("SUSPEND QMGR CLUSTER(" + localgroup.ClusterName + ")")
	s.shows("DISPLAY APSTATUS('subscriber') TYPE(LOCAL)", "IMMREASN(NOREDIRECT)")
	s.shows("DISPLAY APSTATUS('publisher') TYPE(LOCAL)", "IMMREASN(NOREDIRECT)")
	s.ok(errorOf(news.Put(s.ctx, text("suspended"), client.PutOptions{})))
	s.holds(q, "before", "suspended")

	s.ok(q.Close(s.ctx))
	s.MQSC("DELETE SUB('mine')")
	rig.Eventually(t, "the publisher moves", func() bool { return publisher.conn.QueueManager() == u.Members[1].Name })
	s.ok(errorOf(news.Put(s.ctx, text("after"), client.PutOptions{})))
	s.holds(publisher.queue("Q"), "after")
}
