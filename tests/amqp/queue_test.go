package amqp

import (
	"bytes"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/Azure/go-amqp"
	"github.com/troika-mq/troika/tests/rig"
)

func TestPipelinedMessagesKeepTheirOrder(t *testing.T) {
	const count = 6000 // beyond the credit, and the client's session window
	s := start(t, "")
	session := s.session(nil)
	sender := must(session.NewSender(s.ctx, "Q", nil))
	var receipts []amqp.SendReceipt
	for n := range count {
		m := &amqp.Message{Value: strconv.Itoa(n), Properties: &amqp.MessageProperties{MessageID: uint64(n)}}
		receipts = append(receipts, must(sender.SendWithReceipt(s.ctx, m, nil)))
	}
	for _, receipt := range receipts {
		s.equal(must(receipt.Wait(s.ctx)), &amqp.StateAccepted{})
	}
	receiver := must(session.NewReceiver(s.ctx, "Q", &amqp.ReceiverOptions{Credit: 500}))
	for n := range count {
		s.check(receiver.AcceptMessage(s.ctx, s.receive(receiver, strconv.Itoa(n))))
	}
	s.check(receiver.Close(s.ctx))
	s.equal(s.take("Q"), "[]")
}

func TestOutcomes(t *testing.T) {
	s := start(t, "DEFINE QLOCAL(BAD)\nALTER QLOCAL(Q) BOQNAME(BAD)")
	session := s.session(nil)
	s.send(session, "Q", "a", "b", "c")
	r := must(session.NewReceiver(s.ctx, "Q", &amqp.ReceiverOptions{SettlementMode: amqp.ReceiverSettleModeSecond.Ptr()}))
	s.check(r.ReleaseMessage(s.ctx, s.receive(r, "a")))
	m := s.receive(r, "a")
	s.equal(m.Header.DeliveryCount, 0)
	s.check(r.ModifyMessage(s.ctx, m, &amqp.ModifyMessageOptions{DeliveryFailed: true}))
	m = s.receive(r, "a")
	s.equal(m.Header.DeliveryCount, 1)
	s.check(r.ModifyMessage(s.ctx, m, &amqp.ModifyMessageOptions{UndeliverableHere: true}))
	s.check(r.RejectMessage(s.ctx, s.receive(r, "b"), nil))
	s.receive(r, "c")
	s.check(r.Close(s.ctx))
	s.shows("DISPLAY QLOCAL(BAD) CURDEPTH", "CURDEPTH(1)")

	r = must(session.NewReceiver(s.ctx, "Q",
		&amqp.ReceiverOptions{Credit: 2, RequestedSenderSettleMode: amqp.SenderSettleModeSettled.Ptr()}))
	s.equal(s.receive(r, "a").Header.DeliveryCount, 1)
	s.equal(s.receive(r, "c").Header.DeliveryCount, 1)
	s.check(r.Close(s.ctx))
	s.equal(s.take("Q"), "[]")
}

func TestCreditIsNeverExceededAndCanBeDrained(t *testing.T) {
	s := start(t, "")
	session := s.session(nil)
	s.send(session, "Q", "a", "b", "c")
	r := must(session.NewReceiver(s.ctx, "Q", &amqp.ReceiverOptions{Credit: -1}))
	s.check(r.IssueCredit(2))
	s.receive(r, "a")
	s.receive(r, "b")
	s.equal(s.take("Q"), "[c]")
	s.check(r.IssueCredit(5))
	s.check(r.DrainCredit(s.ctx, nil))
	s.send(session, "Q", "d")
	s.equal(s.take("Q"), "[d]")
}

func TestSelectorsTemporaryQueuesAndTheAnonymousRelay(t *testing.T) {
	s := start(t, "")
	session := s.session(nil)
	replies := must(session.NewReceiver(s.ctx, "", &amqp.ReceiverOptions{DynamicAddress: true}))
	s.names(replies.Address(), "AMQP.")
	relay := must(session.NewSender(s.ctx, "", nil))
	send := func(to, colour string) error {
		return relay.Send(s.ctx, &amqp.Message{
			Value: colour, Header: &amqp.MessageHeader{Durable: true},
			Properties: &amqp.MessageProperties{To: &to}, ApplicationProperties: map[string]any{"colour": colour},
		}, nil)
	}
	s.check(send("Q", "red"))
	s.check(send(replies.Address(), "grey"))
	s.check(send("queue:///Q", "blue"))
	s.names(send("NONE", "lost"), "amqp:not-found", "MQRC_UNKNOWN_OBJECT_NAME")
	s.receive(replies, "grey")
	s.receive(must(session.NewReceiver(s.ctx, "Q",
		&amqp.ReceiverOptions{Filters: []amqp.LinkFilter{amqp.NewSelectorFilter("colour = 'blue'")}})), "blue")
	_, err := session.NewReceiver(s.ctx, "Q",
		&amqp.ReceiverOptions{Filters: []amqp.LinkFilter{amqp.NewSelectorFilter("colour =")}})
	s.names(err, "MQRC_SELECTOR_SYNTAX_ERROR")
	s.check(replies.Close(s.ctx))
	s.names(send(replies.Address(), "late"), "amqp:not-found")
}

func TestLargeMessagesAndLimits(t *testing.T) {
	s := start(t, "DEFINE QLOCAL(SMALL) MAXMSGL(10) MAXDEPTH(1)")
	session := s.session(&amqp.ConnOptions{MaxFrameSize: 512})
	body := make([]byte, 4<<20)
	must(rand.NewChaCha8([32]byte{}).Read(body))
	sender := must(s.session(nil).NewSender(s.ctx, "Q", nil))
	s.check(sender.Send(s.ctx, amqp.NewMessage(body), nil))
	s.names(sender.Send(s.ctx, amqp.NewMessage(make([]byte, len(body)+1)), nil), "MQRC_MSG_TOO_BIG_FOR_CHANNEL")
	_, err := must(session.NewReceiver(s.ctx, "Q", &amqp.ReceiverOptions{MaxMessageSize: 1000})).Receive(s.ctx, nil)
	s.names(err, "amqp:link:message-size-exceeded")
	m := must(must(session.NewReceiver(s.ctx, "Q", nil)).Receive(s.ctx, nil))
	s.equal(bytes.Equal(m.GetData(), body) && m.Header.DeliveryCount == 0, true)

	small := must(session.NewSender(s.ctx, "SMALL", nil))
	s.names(small.Send(s.ctx, amqp.NewMessage(body[:11]), nil), "MQRC_MSG_TOO_BIG_FOR_Q")
	s.check(small.Send(s.ctx, amqp.NewMessage(nil), nil))
	s.names(small.Send(s.ctx, amqp.NewMessage(nil), nil), "amqp:resource-limit-exceeded", "MQRC_Q_FULL")
}

func TestAChannelIsStartedShownAndStopped(t *testing.T) {
	const channel = "CHANNEL(" + rig.AMQPChannel + ")"
	s := start(t, "ALTER "+channel+" CHLTYPE(AMQP) MAXINST(1)")
	conn := must(s.dial(&amqp.ConnOptions{ContainerID: "ORDERS:1", IdleTimeout: time.Hour}))
	_, err := s.dial(nil)
	s.names(err, "MAXINST")
	s.names(s.MQSC("DISPLAY CHSTATUS(*) CHLTYPE(AMQP)"), "STATUS(RUNNING)", "CONNECTIONS(1)")
	s.names(s.MQSC("DISPLAY CHSTATUS(*) CHLTYPE(AMQP) CLIENTID(*)"), "CLIENTID(ORDERS:1)", "RAPPLTAG(ORDERS)")
	s.MQSC("PURGE " + channel + " CLIENTID('ORDERS:1')")
	<-conn.Done()
	s.names(conn.Err(), "amqp:connection:forced")

	s.MQSC("DEFINE " + channel + " CHLTYPE(AMQP) LOCLADDR('127.0.0.1') REPLACE")
	s.Instances[0].Stop()
	s.Instances[0].Start()
	rig.Eventually(t, "the channel starts by itself", func() bool {
		conn, err = s.dial(nil)
		return err == nil
	})
	output, _ := s.AMQPGroup.Group.Group.MQSC(s.ctx, "DELETE "+channel)
	s.names(output, "AMQ9514E")
	s.MQSC("STOP " + channel)
	<-conn.Done()
	_, err = s.dial(nil)
	s.names(err, "connection refused")
	s.names(s.MQSC("DISPLAY CHSTATUS("+rig.AMQPChannel+")"), "STATUS(STOPPED)")
	s.MQSC("DELETE " + channel)
}
