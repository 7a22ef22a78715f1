package amqp

import (
	"strings"

	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/mq"
)

func (s *session) topicTarget(topic string) qmgr.Target {
	return qmgr.Target{Type: mq.ObjectTopic, Name: s.definition.Text("TPROOT"), Topic: topic, Publisher: s.container}
}

var escapeColons = strings.NewReplacer("%", "%25", ":", "%3A")

// subscriptionName follows the AMQP JMS mapping: a link's name up to a | is the subscription's, within
// the container unless it is global. Subscriptions that are not durable have their own prefix.
func subscriptionName(container, link string, durable, global bool) string {
	name, _, _ := strings.Cut(link, "|")
	if global {
		container = ""
	}
	prefix := "AMQP:"
	if !durable {
		prefix = "AMQP.SHARED:"
	}
	return prefix + container + ":" + escapeColons.Replace(name)
}

// subscribe makes or resumes the link's subscription. A link without a source asks for the durable one
// of its name as it is, which is how JMS begins to remove one, and t is then filled in.
func (l *outgoing) subscribe(a *attach, t *terminus, f filters) (err error) {
	lookUp := t.kind != codec.Source
	r := qmgr.Subscription{Shared: t.capabilities.Has("shared")}
	r.Durable = lookUp || t.isDurable()
	if r.Durable || r.Shared {
		global := t.capabilities.Has("global") || lookUp && a.desired.Has("global")
		r.Name = subscriptionName(l.container, a.name, r.Durable, global)
	}
	if t.dynamic {
		l.nameTemporaryTopic(t)
	}
	if !lookUp {
		r.Object, r.Topic, r.Selector, r.Replace = l.definition.Text("TPROOT"), t.destination().Name, f.selector, true
	}
	if f.noLocal {
		r.Except = l.container
	}
	var h *qmgr.Handle
	l.subscribed = true
	if err := l.unlocked(func() error { h, err = l.conn.Subscribe(r); return err }); err != nil {
		return err
	}
	l.queue = h
	if r.Durable {
		l.durable = r.Name
	}
	if lookUp {
		t.address, t.durability = h.Topic(), unsettledState
		t.expiry, t.capabilities = codec.Append(nil, codec.Symbol("never")), codec.Append(nil, codec.Symbols{"topic"})
	}
	return nil
}

// unsettledState is the durability that JMS asks of a durable subscription.
const unsettledState = 2
