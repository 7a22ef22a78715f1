//go:build mqiclients

package mqi

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/rig/pkitest"
)

const secureTable = `{"channel": [{"name": "APP.SVRCONN", "type": "clientConnection",
	"clientConnection": {"connection": [{"host": "127.0.0.1", "port": %d}], "queueManager": "QM1"},
	"transmissionSecurity": {"cipherSpecification": "ANY_TLS12_OR_HIGHER"}}]}`

func TestTLSAndTheOtherOptionsOfMQCONNX(t *testing.T) {
	g, authority := rig.Start(t, rig.Options{Single: true}), pkitest.New(t, "CA")
	authority.Write(filepath.Join(g.Instances[0].Paths.DataDir, "ssl", "key"), authority.Issue(
		&x509.Certificate{Subject: pkix.Name{CommonName: "qm1"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}))
	g.MQSC("ALTER CHANNEL(APP.SVRCONN) CHLTYPE(SVRCONN) SSLCIPH(ANY_TLS12_OR_HIGHER) SSLCAUTH(REQUIRED)\n" +
		"REFRESH SECURITY TYPE(SSL)")
	own := authority.Issue(&x509.Certificate{Subject: pkix.Name{CommonName: "orders"}})
	store := must(pkcs12.Modern.Encode(own.Key, own.Certificate, []*x509.Certificate{authority.Certificate}, password))
	keys, secure := writeFile(t, "key.p12", string(store)), program(t, "secure")
	table := "file://" + writeFile(t, "ccdt.json", fmt.Sprintf(secureTable, g.Instances[0].Port))
	s := shell{"CONNAME=" + g.ConnName()}

	for want, arguments := range map[string][]string{
		"0\n":    {password, "CN=other", table},
		"2381\n": {"wrong", "CN=qm1"},
		"2398\n": {password, "CN=other"},
	} {
		if got := s.run(t, append([]string{secure, keys}, arguments...)...); got != want {
			t.Errorf("with %q, the reason is %q and not %q", arguments, got, want)
		}
	}
	connected := s.start(t, secure, keys, password, "CN=qm1")
	rig.Eventually(t, "it has tried", func() bool { return len(connected.printed(t)) > 0 })
	status := g.MQSC("DISPLAY APSTATUS('payments') TYPE(LOCAL)")
	if !strings.Contains(status, "BALTYPE(REQREP)") || !strings.Contains(status, "BALTMOUT(42)") {
		t.Errorf("the MQBNO is lost:\n%s", status)
	}
	connected.finish(t)
}
