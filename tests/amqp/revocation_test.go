package amqp

import (
	"path/filepath"
	"testing"

	"github.com/Azure/go-amqp"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/pki"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/rig/pkitest"
)

func TestARevokedClientIsDisconnectedFromBothPortsAndLosesNothing(t *testing.T) {
	s, ca := start(t, ""), pkitest.New(t, "CA")
	stem := ca.Write(filepath.Join(s.Instances[0].Paths.DataDir, "ssl", "key"),
		ca.Issue(pki.QueueManagerTemplate("QM1", "", []string{"127.0.0.1"})))
	s.MQSC("ALTER CHANNEL(" + rig.AMQPChannel + ") CHLTYPE(AMQP) SSLCIPH(ANY_TLS13)\n" +
		"DEFINE CHANNEL(SECURE) CHLTYPE(SVRCONN) SSLCIPH(ANY_TLS13)\nREFRESH SECURITY TYPE(SSL)")
	bad, good := ca.Issue(pki.ClientTemplate("bad")), ca.Issue(pki.ClientTemplate("good"))
	as := func(p pki.Personal) *amqp.ConnOptions { return &amqp.ConnOptions{TLSConfig: ca.Config(p)} }
	connect := func() (*client.Conn, error) {
		return client.Connect(s.ctx, "QM1",
			client.Options{ConnName: s.ConnName(), Channel: "SECURE", TLS: ca.Config(bad), Reconnect: client.ReconnectOff})
	}
	innocent, conn := s.session(as(good)), must(connect())
	defer conn.Close()
	s.send(innocent, "Q", "a", "b")
	must(must(conn.Open(s.ctx, "Q", client.OpenOptions{Input: true})).Get(s.ctx, client.GetOptions{Syncpoint: true}))
	receiver := must(s.session(as(bad)).NewReceiver(s.ctx, "Q", nil))
	s.receive(receiver, "b")

	ca.Revoke(stem, bad.Certificate)
	s.MQSC("REFRESH SECURITY TYPE(SSL)")
	s.logs("its certificate has been revoked")
	_, receiveErr := receiver.Receive(s.ctx, nil)
	_, dialErr := s.dial(as(bad))
	_, connectErr := connect()
	if commitErr := conn.Commit(s.ctx); commitErr == nil || receiveErr == nil || dialErr == nil || connectErr == nil {
		t.Fatal("the revoked client goes on:", commitErr, receiveErr, dialErr, connectErr)
	}
	receiver, bodies := must(innocent.NewReceiver(s.ctx, "Q", &amqp.ReceiverOptions{Credit: 2})), map[any]bool{}
	for range 2 {
		bodies[must(receiver.Receive(s.ctx, nil)).Value] = true
	}
	s.equal(bodies, "map[a:true b:true]")
}
