package amqp

import (
	"net"
	"testing"

	"github.com/Azure/go-amqp"
	"github.com/troika-mq/troika/tests/rig"
)

// A stream is a sender that can be cut off.
type stream struct {
	socket net.Conn
	sender *amqp.Sender
}

// stream connects, and sends a message for each text: its first letter makes the id.
func (s *site) stream(container, link string, texts ...string) stream {
	s.Helper()
	return s.streamTo("Q", container, link, texts...)
}

func (s *site) streamTo(address, container, link string, texts ...string) stream {
	s.Helper()
	socket := must(net.Dial("tcp", s.Address()))
	s.Cleanup(func() { _ = socket.Close() })
	conn := must(amqp.NewConn(s.ctx, socket, &amqp.ConnOptions{ContainerID: container}))
	sender := must(must(conn.NewSession(s.ctx, nil)).NewSender(s.ctx, address, &amqp.SenderOptions{Name: link}))
	for _, text := range texts {
		s.check(sender.Send(s.ctx,
			&amqp.Message{Value: text, Properties: &amqp.MessageProperties{MessageID: amqp.UUID{text[0]}}}, nil))
	}
	return stream{socket, sender}
}

func TestOnlyAResendIsDropped(t *testing.T) {
	s := start(t, "")
	s.check(s.stream("app", "link", "a", "a", "b", "c").socket.Close())
	s.equal(s.take("Q"), "[a a b c]")
	s.check(s.stream("app", "link", "b", "c", "c", "a").socket.Close())
	s.equal(s.take("Q"), "[c a]")

	s.stream("other", "link", "a")
	s.stream("app", "other", "a")
	s.check(s.stream("app", "link", "a, with another body").sender.Close(s.ctx))
	s.stream("app", "link", "a, with another body")
	s.equal(s.take("Q"), "[a a a, with another body a, with another body]")
}

func TestAResendIsDroppedAfterAFailover(t *testing.T) {
	s := startWith(t, rig.Options{},
		"ALTER TOPIC(SYSTEM.BASE.TOPIC) DEFPSIST(YES)\nDEFINE SUB(S) TOPICSTR('news') DEST(Q)")
	s.stream("app", "link", "a", "b")
	s.streamTo("topic://news", "app", "link", "x", "y")
	s.equal(s.take("Q"), "[a b x y]")
	s.Active().Kill()
	s.stream("app", "link", "b", "c")
	s.streamTo("topic://news", "app", "link", "y", "z")
	s.equal(s.take("Q"), "[c z]")
}
