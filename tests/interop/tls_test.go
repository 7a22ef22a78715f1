//go:build interop

package interop

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/rig/pkitest"
)

// The client has no user but the one that its certificate maps to.
func TestJMSOverTLSWithACertificate(t *testing.T) {
	g, authority, dir := rig.StartAMQP(t, rig.Options{Single: true}), pkitest.New(t, "CA"), t.TempDir()
	authority.Write(filepath.Join(g.Instances[0].Paths.DataDir, "ssl", "key"),
		authority.Issue(
			&x509.Certificate{Subject: pkix.Name{CommonName: "qm1"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}))
	g.MQSC(strings.ReplaceAll(`DEFINE QLOCAL(BODIES)
ALTER QMGR CHLAUTH(ENABLED)
ALTER CHANNEL(name) CHLTYPE(AMQP) SSLCIPH(ANY_TLS12_OR_HIGHER) SSLCAUTH(REQUIRED)
REFRESH SECURITY TYPE(SSL)
SET CHLAUTH(name) TYPE(SSLPEERMAP) SSLPEER('CN=orders') MCAUSER('app')
SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('app') AUTHADD(CONNECT)
SET AUTHREC OBJTYPE(QUEUE) PROFILE(BODIES) PRINCIPAL('app') AUTHADD(PUT,GET)`, "name", rig.AMQPChannel))

	const password = "horses"
	own, trusted := authority.Issue(&x509.Certificate{Subject: pkix.Name{CommonName: "orders"}}),
		[]*x509.Certificate{authority.Certificate}
	url := "amqps://" + g.Address() + "?amqp.saslMechanisms=EXTERNAL&" + qpidOptions
	for store, content := range map[string][]byte{
		"key":   must(pkcs12.Modern.Encode(own.Key, own.Certificate, trusted, password)),
		"trust": must(pkcs12.Modern.EncodeTrustStore(trusted, password)),
	} {
		file := filepath.Join(dir, store+".p12")
		check(t, os.WriteFile(file, content, 0o600))
		url += fmt.Sprintf("&transport.%sStoreLocation=%s&transport.%[1]sStorePassword=%[3]s", store, file, password)
	}
	runCases(t, "Features", url, []string{"bodies"})
}
