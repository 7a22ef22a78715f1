package amqp

import (
	"testing"

	"github.com/Azure/go-amqp"
	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
)

func TestWhatEachKindOfReaderHeldIsMarkedAfterAFailover(t *testing.T) {
	queues := []string{"LINK", "UNIT", "CONSUMER"}
	script := "DEFINE QLOCAL(BACKOUT)\n"
	for _, name := range queues {
		script += "DEFINE QLOCAL(" + name + ") DEFPSIST(YES) BOTHRESH(1) BOQNAME(BACKOUT)\n"
	}
	s := startWith(t, rig.Options{}, script)
	session := s.session(nil)
	for _, name := range queues {
		s.send(session, name, "seen", "unseen")
	}
	s.receive(must(session.NewReceiver(s.ctx, "LINK", &amqp.ReceiverOptions{Credit: 1})), "seen")
	conn := must(client.Connect(s.ctx, s.AMQPGroup.Name, client.Options{ConnName: s.ConnName(), Channel: rig.Channel}))
	defer conn.Close()
	input := func(name string) *client.Queue { return must(conn.Open(s.ctx, name, client.OpenOptions{Input: true})) }
	must(input("UNIT").Get(s.ctx, client.GetOptions{Syncpoint: true}))
	consumer := must(input("CONSUMER").Consume(s.ctx, client.ConsumeOptions{Prefetch: 1}))
	must(consumer.Next(s.ctx))

	s.Active().Kill()
	s.Active()
	s.equal(must(consumer.Next(s.ctx)).BackoutCount, 1)
	session = s.session(nil)
	for _, name := range queues[:2] {
		receiver := must(session.NewReceiver(s.ctx, name, &amqp.ReceiverOptions{Credit: 2}))
		s.equal(s.receive(receiver, "seen").Header.DeliveryCount, 1)
		s.equal(s.receive(receiver, "unseen").Header.DeliveryCount, 0)
	}
	s.equal(s.take("BACKOUT"), "[]")
}
