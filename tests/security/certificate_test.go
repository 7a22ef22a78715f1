package security

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"path/filepath"
	"testing"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/rig/pkitest"
)

func TestACertificateNamesTheUser(t *testing.T) {
	s, authority := appSite(t, rig.Options{Single: true}), pkitest.New(t, "Our CA")
	repository := func(name string, usage x509.ExtKeyUsage) string {
		return authority.Write(filepath.Join(t.TempDir(), "key"),
			authority.Issue(&x509.Certificate{Subject: pkix.Name{CommonName: name}, ExtKeyUsage: []x509.ExtKeyUsage{usage}}))
	}
	s.MQSC("ALTER QMGR SSLKEYR('" + repository("QM1", x509.ExtKeyUsageServerAuth) + `')
REFRESH SECURITY TYPE(SSL)
DEFINE CHANNEL(SECURE) CHLTYPE(SVRCONN) SSLCIPH(ANY_TLS12_OR_HIGHER)
SET CHLAUTH(SECURE) TYPE(ADDRESSMAP) ADDRESS('*') USERSRC(NOACCESS)
SET CHLAUTH(SECURE) TYPE(SSLPEERMAP) SSLPEER('CN=orders*') SSLCERTI('CN=Our CA') MCAUSER('app')`)
	holder := func(name string) client.Options {
		options := s.as("", "SECURE")
		options.KeyRepository.Path = repository(name, x509.ExtKeyUsageClientAuth)
		return options
	}
	conn := s.connect(holder("orders-1"))
	s.allows(conn, "orders-1", "APP.IN", "put put1 get inq")
	s.allows(conn, "orders-1", "PAYROLL", "")
	s.refuses(holder("billing"), "CN=billing", "SET CHLAUTH('SECURE') TYPE(SSLPEERMAP) SSLPEER('CN=billing')")
}
