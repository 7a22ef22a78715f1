package svrconn

import (
	"context"
	"errors"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/catalog"
)

// A publishing app has a topic open that two durable subscriptions take, of which one has Q.
type publishing struct {
	*app
	topic, other *client.Queue
}

func (a *app) publishing() publishing {
	a.alter(catalog.Topic.Key(catalog.BaseTopic), "DEFPSIST", "YES")
	must(a.Subscribe(a.ctx, "news/#", client.SubscribeOptions{Name: "first", Durable: true, Queue: "Q"}))
	return publishing{
		a, must(a.OpenTopic(a.ctx, "news/today", client.TopicOptions{})),
		must(a.Subscribe(a.ctx, "news/+", client.SubscribeOptions{Name: "second", Durable: true})),
	}
}

// everyPublication publishes in each way, and fails unless both subscriptions have each message once.
func (p publishing) everyPublication(persistence client.Persistence) {
	p.Helper()
	message := func(body string) *client.Message {
		return &client.Message{Body: []byte(body), Persistence: persistence}
	}
	ids := map[string]client.ID{}
	var err error
	ids["put"], err = p.topic.Put(p.ctx, message("put"), client.PutOptions{})
	p.ok(err)
	confirms := map[string]*client.Confirm{}
	for _, body := range []string{"a", "b"} {
		confirms[body] = must(p.topic.PutAsync(p.ctx, message(body), client.PutOptions{}))
	}
	for body, confirm := range confirms {
		ids[body], err = confirm.Wait(p.ctx)
		p.ok(err)
	}
	p.again(func() error {
		confirm, err := p.topic.PutAsync(p.ctx, message("unit"), inUnit)
		if err != nil {
			return err
		}
		committed := p.Commit(p.ctx)
		if ids["unit"], err = confirm.Wait(p.ctx); committed == nil {
			p.ok(err)
		}
		return committed
	})
	for _, body := range []string{"put", "a", "b", "unit"} {
		m, err := p.other.Get(p.ctx, client.GetOptions{})
		p.ok(err)
		p.expect(m, body, ids[body])
	}
	p.holds("put", "a", "b", "unit")
}

func TestAPublicationKnowsItsOutcomeWhereverItIsCut(t *testing.T) {
	for name, c := range map[string]struct {
		persistence client.Persistence
		failOver    bool
		stride      int
	}{
		"persistent":              {client.Persistent, false, 82},
		"not persistent":          {client.NotPersistent, false, 82},
		"failover":                {client.Persistent, true, 331},
		"failover, with DEFPSIST": {client.PersistenceAsQueue, true, 293},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			if *full {
				c.stride = max(c.stride/82, 1)
			}
			x := r.cutter()
			p := r.connect(client.Options{ConnName: connName(x.Address)}).publishing()
			const traffic = 3000 // the publications take fewer bytes than this, and the gets follow
			for at := 1; at < traffic; at += c.stride {
				var cancel context.CancelFunc
				r.ctx, cancel = context.WithTimeout(t.Context(), 4*patience)
				x.Plan(c.failOver, at)
				p.everyPublication(c.persistence)
				for len(p.events) > 0 {
					<-p.events
				}
				if cancel(); x.Plan(false) == 0 {
					t.Fatalf("nothing was cut at byte %d", at)
				}
			}
		})
	}
}

func TestAPublicationWhoseAnswerAFailoverLoses(t *testing.T) {
	for name, c := range map[string]struct {
		persistence client.Persistence
		inUnit      bool
		want        error
		holds       []string
	}{
		"alone":          {client.PersistenceAsQueue, false, nil, []string{"m"}},
		"in a unit":      {client.Persistent, true, nil, []string{"m"}},
		"not persistent": {client.NotPersistent, false, client.ErrCallInterrupted, nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			y := r.relay()
			p, watcher := r.connect(client.Options{ConnName: connName(y.Address, r.address[1])}).publishing(),
				r.connect(client.Options{})
			y.Deafen()
			var id client.ID
			done := background(func() error {
				confirm := must(p.topic.PutAsync(r.ctx, &client.Message{Body: []byte("m"), Persistence: c.persistence},
					client.PutOptions{Syncpoint: c.inUnit}))
				var committed, err error
				if c.inUnit {
					committed = p.Commit(r.ctx)
				}
				id, err = confirm.Wait(r.ctx)
				return errors.Join(committed, err)
			})
			m := must(watcher.q.Get(r.ctx, client.GetOptions{Browse: client.BrowseFirst, Wait: patience}))
			r.failOver()
			y.Cut()
			if r.fails(<-done, c.want); c.want == nil {
				p.expect(m, "m", id)
			}
			p.holds(c.holds...)
		})
	}
}

// The copy for a subscription that is not durable says that it is persistent, and is only in memory.
func TestWorkOnACopyInMemoryIsNotSaidToBeBackedOut(t *testing.T) {
	// Each takes the copy, and returns what then removes it and puts a message on Q.
	for name, take := range map[string]func(*app, *client.Queue) func() error{
		"commit": func(a *app, news *client.Queue) func() error {
			must(news.Get(a.ctx, client.GetOptions{Syncpoint: true}))
			must(a.q.Put(a.ctx, &client.Message{Persistence: client.NotPersistent}, inUnit))
			return func() error { return a.Commit(a.ctx) }
		},
		"acknowledgement": func(a *app, news *client.Queue) func() error {
			d := must(must(news.Consume(a.ctx, client.ConsumeOptions{})).Next(a.ctx))
			return func() error {
				err := d.Ack()
				must(a.q.PutAsync(a.ctx, &client.Message{Persistence: client.NotPersistent}, client.PutOptions{}))
				return errors.Join(err, d.Wait(a.ctx))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			y := r.relay()
			a, watcher := r.connect(client.Options{ConnName: connName(y.Address, r.address[1])}), r.connect(client.Options{})
			news := must(a.Subscribe(r.ctx, "news", client.SubscribeOptions{}))
			must(must(a.OpenTopic(r.ctx, "news", client.TopicOptions{})).Put(r.ctx,
				&client.Message{Persistence: client.Persistent}, client.PutOptions{}))
			remove := take(a, news)
			y.Deafen()
			done := background(remove)
			must(watcher.q.Get(r.ctx, client.GetOptions{Wait: patience}))
			r.failOver()
			y.Cut()
			r.ok(<-done)
		})
	}
}
