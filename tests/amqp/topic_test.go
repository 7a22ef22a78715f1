package amqp

import (
	"testing"

	"github.com/Azure/go-amqp"
	"github.com/troika-mq/troika/tests/rig"
)

func TestTopicsWithWildcardsUnderTheChannelsRoot(t *testing.T) {
	s := start(t, "DEFINE TOPIC(ROOT) TOPICSTR('root')\nALTER CHANNEL("+rig.AMQPChannel+") CHLTYPE(AMQP) TPROOT(ROOT)\n"+
		"DEFINE SUB(ALL) TOPICSTR('root/#') DEST(Q)")
	session := s.session(nil)
	r := must(session.NewReceiver(s.ctx, "horses/+", &amqp.ReceiverOptions{SourceCapabilities: []string{"topic"}}))
	s.send(session, "topic://bells/brass", "not heard")
	s.send(session, "topic://horses/grey", "heard")
	s.receive(r, "heard")
	s.equal(s.take("Q"), "[not heard heard]")
}

func TestADurableSubscriptionFailsOverAndEndsWithAClose(t *testing.T) {
	s := startWith(t, rig.Options{}, "")
	subscribe := func() *amqp.Receiver {
		return must(s.session(&amqp.ConnOptions{ContainerID: "app"}).NewReceiver(s.ctx, "topic://news",
			&amqp.ReceiverOptions{Name: "mine", SourceDurability: amqp.DurabilityUnsettledState}))
	}
	subscribe()
	s.check(must(s.session(nil).NewSender(s.ctx, "topic://news", nil)).Send(s.ctx,
		&amqp.Message{Value: "kept", Header: &amqp.MessageHeader{Durable: true}}, nil))
	s.Active().Kill()
	r := subscribe()
	s.receive(r, "kept")
	s.check(r.Close(s.ctx))
	r = subscribe()
	s.send(s.session(nil), "topic://news", "new")
	s.receive(r, "new")
}

func TestALaterReceiverIsSentTheRetainedPublication(t *testing.T) {
	s := start(t, "")
	session := s.session(nil)
	s.check(must(session.NewSender(s.ctx, "topic://news", nil)).Send(s.ctx,
		&amqp.Message{Value: "kept", Annotations: amqp.Annotations{"x-opt-mq-retain": true}}, nil))
	s.send(session, "topic://news", "not kept")
	m := s.receive(must(session.NewReceiver(s.ctx, "topic://news", nil)), "kept")
	s.equal(m.Annotations["x-opt-mq-retained"], "true")
}
