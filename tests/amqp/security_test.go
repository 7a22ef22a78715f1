package amqp

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"path/filepath"
	"testing"

	"github.com/Azure/go-amqp"

	"github.com/troika-mq/troika/internal/pki"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/rig/pkitest"
)

const guarded = `ALTER QMGR CHLAUTH(ENABLED) CONNAUTH(SYSTEM.DEFAULT.AUTHINFO.IDPWOS)
ALTER AUTHINFO(SYSTEM.DEFAULT.AUTHINFO.IDPWOS) AUTHTYPE(IDPWOS) FAILDLAY(0)
REFRESH SECURITY TYPE(CONNAUTH)
`

const grants = `SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('app') AUTHADD(CONNECT)
SET AUTHREC OBJTYPE(QUEUE) PROFILE(Q) PRINCIPAL('app') AUTHADD(PUT)
`

func TestPasswordsRulesAndAuthority(t *testing.T) {
	s := start(t, guarded)
	s.Active().Run("three horses abreast\n", "user", "add", "QM1", "app")
	s.MQSC(grants)
	right := &amqp.ConnOptions{SASLType: amqp.SASLTypePlain("app", "three horses abreast")}
	for _, options := range []*amqp.ConnOptions{{SASLType: amqp.SASLTypePlain("app", "wrong")},
		{SASLType: amqp.SASLTypeAnonymous()}} {
		_, err := s.dial(options)
		s.names(err, "auth failed")
	}
	_, err := s.dial(nil) // without SASL
	s.names(err, "amqp:unauthorized-access")

	session := s.session(right)
	s.send(session, "Q", "a")
	_, err = session.NewReceiver(s.ctx, "Q", nil)
	s.names(err, "amqp:unauthorized-access")
	err = must(session.NewSender(s.ctx, "", nil)).Send(s.ctx, &amqp.Message{
		Value: "a", Properties: &amqp.MessageProperties{To: new("SYSTEM.DEFAULT.LOCAL.QUEUE")},
	}, nil)
	s.names(err, "amqp:unauthorized-access")

	s.MQSC("SET CHLAUTH(" + rig.AMQPChannel + ") TYPE(ADDRESSMAP) ADDRESS('*') USERSRC(NOACCESS)")
	_, err = s.dial(right)
	s.names(err, "auth failed")
	s.logs("AMQ9777E")
	s.MQSC("SET CHLAUTH('*') TYPE(BLOCKADDR) ADDRLIST('127.0.0.1')")
	if _, err = s.dial(right); err == nil {
		t.Fatal("a blocked address has connected")
	}
	s.logs("AMQ9775E")
}

func TestTLSAndCertificates(t *testing.T) {
	s := start(t, guarded+grants)
	authority := pkitest.New(t, "CA")
	issue := func(a *pkitest.Authority, name string) pki.Personal {
		return a.Issue(&x509.Certificate{Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}})
	}
	dir := filepath.Join(s.Instances[0].Paths.DataDir, "ssl")
	authority.Write(filepath.Join(dir, "key"), issue(authority, "qm1"))
	s.MQSC("ALTER CHANNEL(" + rig.AMQPChannel +
		") CHLTYPE(AMQP) SSLCIPH(ANY_TLS12_OR_HIGHER) SSLPEER('CN=app*')\nREFRESH SECURITY TYPE(SSL)\n" +
		"SET CHLAUTH(" + rig.AMQPChannel + ") TYPE(SSLPEERMAP) SSLPEER('CN=app1') MCAUSER('app')")
	as := func(p pki.Personal) *amqp.ConnOptions {
		config := authority.Config(p)
		config.ServerName = "qm1"
		return &amqp.ConnOptions{TLSConfig: config, SASLType: amqp.SASLTypeExternal("")}
	}
	s.send(s.session(as(issue(authority, "app1"))), "Q", "a")
	s.names(s.MQSC("DISPLAY CHSTATUS(*) CHLTYPE(AMQP) CLIENTID(*)"), "MCAUSER(app)", "SECPROT(TLSV13)")
	for logged, options := range map[string]*amqp.ConnOptions{
		"AMQ9639E":           nil,
		"SSLPEER('CN=app*')": as(issue(authority, "other")),
		"no certificate":     as(pki.Personal{}),
		"AMQ9776E":           as(issue(authority, "app2")),
		"authority":          as(issue(pkitest.New(t, "CA"), "app1")),
	} {
		if _, err := s.dial(options); err == nil {
			t.Fatalf("the client that should cause %s has connected", logged)
		}
		s.logs(logged)
	}
	for _, number := range []string{"AMQ9636E", "AMQ9637E", "AMQ9633E"} { // as on a SVRCONN channel
		s.logs(number)
	}
}
