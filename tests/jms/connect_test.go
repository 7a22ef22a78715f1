//go:build jms

package jms

import (
	"crypto/x509"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/troika-mq/troika/internal/pki"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/rig/pkitest"
)

func TestAFailureToConnectNamesItsCause(t *testing.T) {
	g := rig.Start(t, rig.Options{})
	instances := g.Settled()
	d := drivePatiently(t)
	for _, c := range []struct{ property, value, code, text string }{
		{"connectionNameList", instances[1].ConnName(), "2543", "not the active instance"},
		{"connectionNameList", "athos:1414", "2538", "host(port)"},
		{"channel", "app.svrconn", "2540", "case-sensitive"},
		{"queueManager", "QM9", "2058", `is queue manager "QM1"`},
		{"sslCipherSuite", "SSL_RSA_WITH_NULL_SHA", "2400", "SSL_RSA_WITH_NULL_SHA"},
		{"sslPeerName", "QM1", "2399", "distinguished name"},
		{"ccdtUrl", filepath.Join(t.TempDir(), "none.json"), "2600", "none.json cannot be read: there is no such file"},
	} {
		d.set("connectionNameList", instances[0].ConnName(), "channel", rig.Channel, c.property, c.value)
		d.refused(c.code, c.text, "connect")
		d.set(c.property, "")
	}

	g.MQSC("ALTER CHANNEL(" + rig.Channel + ") CHLTYPE(SVRCONN) MAXINST(2)")
	d.set("connectionNameList", g.ConnName())
	d.open("auto")
	d.refused("2537", "MAXINST", "session", "auto")
}

func TestAPasswordIsChecked(t *testing.T) {
	g := rig.Start(t, rig.Options{Single: true})
	g.Instances[0].Run("open sesame, 1414\n", "user", "add", g.Name, "ali")
	g.MQSC("ALTER QMGR CONNAUTH(SYSTEM.DEFAULT.AUTHINFO.IDPWOS)\nREFRESH SECURITY TYPE(CONNAUTH)\n" +
		"SET AUTHREC OBJTYPE(QMGR) PRINCIPAL('ali') AUTHADD(CONNECT)\n")
	d := drivePatiently(t, "connectionNameList", g.ConnName(), "user", "ali", "password", "open barley, 1414")
	d.refused("2035", "error log", "connect")
	d.set("password", "open sesame, 1414")
	d.open("auto")
}

func TestATableFromAWebServerLeadsToTheEntryThatAnswers(t *testing.T) {
	g := rig.Start(t, rig.Options{Single: true})
	entry := `{"name": %q, "type": "clientConnection", "clientConnection": {"queueManager": "ALL",` + "\r\n" +
		`"connection": [{"host": "127.0.0.1", "port": %d}]}}`
	port := g.Instances[0].Port
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, "\ufeff"+`{"channel": [`+entry+","+entry+"]}", "A.MISSING", port, rig.Channel, port)
	}))
	defer web.Close()
	d := drivePatiently(t, "ccdtUrl", web.URL, "queueManager", "QM1")
	d.refused("2058", `the table has "ALL"`, "connect")
	d.set("queueManager", "*ALL")
	d.open("auto")
	web.Close()
	d.open("auto") // the last good table stands in
}

func TestTLS(t *testing.T) {
	authority := pkitest.New(t, "Authority")
	g := rig.Create(t, rig.Options{})
	for _, i := range g.Instances {
		stem := filepath.Join(i.Paths.DataDir, "ssl", "key")
		check(t, os.MkdirAll(filepath.Dir(stem), 0o700))
		authority.Write(stem, authority.Issue(pki.QueueManagerTemplate(g.Name, i.Name, nil)))
	}
	g.Start()
	g.MQSC("DEFINE QLOCAL(Q)\nALTER CHANNEL(" + rig.Channel + ") CHLTYPE(SVRCONN) SSLCIPH(ANY_TLS12_OR_HIGHER) " +
		"SSLCAUTH(REQUIRED) SSLPEER('CN=app')\n")
	useStore := func(d *driver, kind string, store []byte) {
		path := filepath.Join(t.TempDir(), "store.p12")
		check(t, os.WriteFile(path, store, 0o600))
		d.do("property", "javax.net.ssl."+kind, path)
		d.do("property", "javax.net.ssl."+kind+"Password", "secret")
	}
	trust := must(pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{authority.Certificate}, "secret"))
	own := authority.Issue(pki.ClientTemplate("app"))

	d := drivePatiently(t, "connectionNameList", g.Settled()[0].ConnName())
	d.refused("2393", "needs TLS", "connect")
	d.set("sslCipherSuite", "*TLS12ORHIGHER", "sslPeerName", "OU=QM1")
	d.refused("2393", "certification path", "connect")

	d = drivePatiently(t, "connectionNameList", g.Settled()[0].ConnName(), "sslCipherSuite", "*TLS13")
	useStore(d, "trustStore", trust)
	d.refused("2393", "needs a client certificate", "connect")

	d = drive(t, "connectionNameList", g.Settled()[1].ConnName(), "sslCipherSuite", "ANY_TLS13")
	useStore(d, "trustStore", trust)
	useStore(d, "keyStore", must(pkcs12.Modern.Encode(own.Key, own.Certificate,
		[]*x509.Certificate{authority.Certificate}, "secret")))
	d.refused("2543", "not the active instance", "connect")
	d.set("connectionNameList", g.Settled()[0].ConnName(), "sslPeerName", "OU=QM2")
	d.refused("2398", "OU=QM1", "connect")
	d.set("sslPeerName", "", "sslCipherSuite", "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384")
	d.do("connect")
	d.do("clearProperty", "javax.net.ssl.trustStore") // now the JVM's trust counts as that of the public authorities
	d.refused("2393", "subject alternative", "connect")

	d.set("connectionNameList", g.ConnName(), "sslCipherSuite", "")
	d.do("socketFactory")
	d.open("auto")
	d.do("consumer", "Q")
	long := strings.Repeat("0123456789", 100_000)
	d.do("send", "Q", long)
	g.Settled()[0].Kill()
	if got := d.do("receive"); strings.TrimSuffix(got, "*") != long {
		t.Errorf("received %d bytes", len(got))
	}
}
