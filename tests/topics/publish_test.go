package topics

import (
	"bufio"
	"strings"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/tests/rig"
)

func TestWildcards(t *testing.T) {
	a := start(t, "DEFINE TOPIC(VET) TOPICSTR('horses/vet') WILDCARD(BLOCK)").connect()
	want := map[string]string{
		"#":            "horses horses/grey horses/grey/old Horses/grey bells/grey",
		"horses":       "horses",
		"horses/#":     "horses horses/grey horses/grey/old",
		"horses/+":     "horses/grey",
		"+/grey":       "horses/grey Horses/grey bells/grey",
		"#/old":        "horses/grey/old",
		"horses/gr+":   "",
		"horses/vet/+": "horses/vet/bill",
	}
	subscriptions := map[string]*client.Queue{}
	for pattern := range want {
		subscriptions[pattern] = a.subscribe(pattern, passing)
	}
	a.publish("horses", "horses/grey", "horses/grey/old", "Horses/grey", "bells/grey", "horses/vet/bill")
	for pattern, q := range subscriptions {
		for _, m := range a.holds(q, strings.Fields(want[pattern])...) {
			if m.Topic() != string(m.Body) || m.Format != client.FormatString {
				t.Errorf("%s has the topic %q and the format %q", m.Body, m.Topic(), m.Format)
			}
		}
	}
	for _, bad := range []string{"", "a\x00b", "\xff", strings.Repeat("a/", 200), strings.Repeat("a", 10241)} {
		a.fails(a.try(bad, text("")), client.ErrTopicString)
		a.refused(bad, passing, client.ErrTopicString)
	}
}

func TestTopicObjectsAliasesAndSelectors(t *testing.T) {
	a := start(t, `DEFINE TOPIC(PRICES) TOPICSTR('prices') DEFPRTY(7)
DEFINE TOPIC(OATS) TOPICSTR('prices/oats') DURSUB(NO)
DEFINE QALIAS(TO.OATS) TARGTYPE(TOPIC) TARGET(OATS)
DEFINE SUB(DEAR) TOPICOBJ(PRICES) TOPICSTR('#') DEST(Q) SELECTOR('price > 10') USERDATA('mine')`).connect()
	oats := a.subscribe("oats", client.SubscribeOptions{Object: "PRICES"})
	a.ok(a.try("prices/oats", &client.Message{Body: []byte("dear"), Properties: map[string]any{"price": 11}}))
	a.ok(errorOf(a.conn.Put1(a.ctx, "TO.OATS", "", text("by alias"), client.PutOptions{})))
	a.holds(oats, "dear", "by alias")
	if m := a.holds(a.queue("Q"), "dear")[0]; m.Persistence != client.Persistent || *m.Priority != 7 {
		t.Errorf("the topic's defaults are not in %+v", m)
	}
	a.refused("prices/oats/rolled", durable("d"), client.Reason(mq.DurabilityNotAllowed))
	a.refused("x", client.SubscribeOptions{Object: "NONE"}, client.ErrUnknownObject)
	a.refused("x", client.SubscribeOptions{Selector: "price >"}, client.Reason(mq.SelectorSyntaxError))

	open := a.topic("prices/oats")
	a.contains(a.MQSC("DISPLAY TPSTATUS('prices/oats')"), "ADMIN(OATS)", "PUBCOUNT(1)", "SUBCOUNT(2)", "DEFPRTY(7)")
	a.contains(a.MQSC("DISPLAY SBSTATUS(DEAR)"), "NUMMSGS(1)", "TOPICSTR(prices/#)")
	a.contains(a.MQSC("DISPLAY PUBSUB ALL"), "STATUS(ACTIVE)", "SUBCOUNT(2)")
	a.MQSC("ALTER TOPIC(PRICES) PUB(DISABLED) SUB(DISABLED)")
	a.fails(errorOf(open.Put(a.ctx, text(""), client.PutOptions{})), client.Reason(mq.PutInhibited))
	a.refused("prices/hay", passing, client.Reason(mq.SubInhibited))
}

func TestAPublicationReachesAllDurableSubscribersOrNone(t *testing.T) {
	a := start(t, `DEFINE QLOCAL(SMALL) MAXDEPTH(1)
DEFINE QLOCAL(DEAD)
DEFINE SUB(A) TOPICSTR('news') DEST(Q)
DEFINE SUB(B) TOPICSTR('news') DEST(SMALL)`).connect()
	q, news := a.queue("Q"), a.topic("news")
	a.ok(errorOf(news.Put(a.ctx, text("undone"), client.PutOptions{Syncpoint: true})))
	a.holds(q)
	a.ok(a.conn.Backout(a.ctx))
	long := strings.Repeat("long", 400_000)
	a.ok(errorOf(news.Put(a.ctx, text(long), client.PutOptions{Syncpoint: true})))
	a.ok(a.conn.Commit(a.ctx))
	a.holds(q, long)

	a.fails(a.try("news", text("nobody's")), client.ErrPublicationFailed)
	a.ok(a.try("news", &client.Message{Body: []byte("not persistent"), Persistence: client.NotPersistent}))
	a.MQSC("ALTER QMGR DEADQ(DEAD)")
	a.ok(a.try("news", text("dead for one")))
	a.MQSC("ALTER TOPIC(SYSTEM.BASE.TOPIC) USEDLQ(NO) PMSGDLV(ALLAVAIL)")
	a.ok(a.try("news", text("missed by one")))
	a.holds(q, "not persistent", "dead for one", "missed by one")
	a.holds(a.queue("SMALL"), long)
	a.contains(a.MQSC("DISPLAY QLOCAL(DEAD) CURDEPTH"), "CURDEPTH(1)")
}

func TestTheLifeOfASubscription(t *testing.T) {
	s := start(t, "")
	a, b := s.connect(), s.connect()
	mine, brief := a.subscribe("news", durable("mine")), a.subscribe("news", passing)
	b.refused("news", durable("mine"), client.ErrSubscriptionInUse)
	b.refused("", durable("yours"), client.ErrNoSubscription)
	b.refused("news", durable(""), client.Reason(mq.SubNameError))
	s.fails(b.conn.Unsubscribe(s.ctx, "mine"), client.ErrSubscriptionInUse)
	s.contains(s.says("DELETE SUB('mine')"), "AMQ8148E")
	s.ok(mine.Close(s.ctx))
	s.ok(brief.Close(s.ctx))

	a.publish("news")
	b.refused("sport", durable("mine"), client.ErrSubscriptionExists)
	resumed := b.subscribe("", durable("mine"))
	s.holds(resumed, "news")
	s.ok(resumed.Close(s.ctx))
	a.publish("news")
	replaced := b.subscribe("sport", client.SubscribeOptions{Name: "mine", Durable: true, Replace: true})
	a.publish("news", "sport")
	s.holds(replaced, "sport")
	a.publish("sport")
	s.ok(b.conn.Close())
	s.ok(a.conn.Unsubscribe(s.ctx, "mine"))
	s.fails(a.conn.Unsubscribe(s.ctx, "mine"), client.ErrNoSubscription)
	s.shows("DISPLAY QLOCAL(SYSTEM.MANAGED.*)", "AMQ8147E")
}

func TestTheSamples(t *testing.T) {
	s := start(t, "")
	server := "MQSERVER=" + rig.Channel + "/TCP/" + s.ConnName()
	for subscriber, publisher := range map[string]string{"amqssub": "amqspubc", "amqssubc": "amqspub"} {
		sub := s.Active().Command(s.ctx, subscriber, "horses/+", "QM1")
		sub.Env = append(sub.Env, server)
		pipe, err := sub.StdoutPipe()
		s.ok(err)
		s.ok(sub.Start())
		t.Cleanup(func() { _, _ = sub.Process.Kill(), sub.Wait() })
		lines := bufio.NewScanner(pipe)
		prints := func(want string) {
			for lines.Scan() {
				if strings.HasPrefix(lines.Text(), want) {
					return
				}
			}
			t.Fatalf("%s has not printed %q", subscriber, want)
		}
		prints("Calling MQGET")
		pub := s.Active().Command(s.ctx, publisher, "horses/grey", "QM1")
		pub.Env, pub.Stdin = append(pub.Env, server), strings.NewReader("from "+publisher+"\n")
		output, err := pub.CombinedOutput()
		s.contains(string(output), "Sample AMQSPUBA start\ntarget topic is horses/grey\n")
		s.ok(err)
		prints("message <from " + publisher + ">")
	}
}
