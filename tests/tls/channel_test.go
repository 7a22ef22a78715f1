package tls

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/internal/pki"
	"github.com/troika-mq/troika/tests/rig"
	"github.com/troika-mq/troika/tests/rig/pkitest"
)

func serverTemplate(name string) *x509.Certificate {
	return pki.QueueManagerTemplate(name, "", []string{"127.0.0.1"})
}

func TestWhoGetsInOnAChannel(t *testing.T) {
	t.Parallel()
	g := rig.Start(t, rig.Options{Single: true})
	ca, foreign := pkitest.New(t, "Ours"), pkitest.New(t, "Theirs")
	usual, special := ca.Issue(serverTemplate("QM1")), ca.Issue(serverTemplate("SPECIAL"))
	usual.Label, special.Label = "ibmwebspheremqqm1", "special"
	ca.Write(repository(g.Instances[0]), usual, special)
	var script string
	for name, attributes := range map[string]string{
		"MUTUAL": "SSLCIPH(ANY_TLS12_OR_HIGHER) SSLPEER('CN=app*')", "OPTIONAL": "SSLCIPH(ANY_TLS13) SSLCAUTH(OPTIONAL)",
		"NAMED": "SSLCIPH(ANY) SSLCAUTH(OPTIONAL) SSLPEER('CN=app*')", "REQUIRED": "SSLCIPH(ANY_TLS12)",
		"AES256": "SSLCIPH(TLS_AES_256_GCM_SHA384)", "OWN.CERT": "SSLCIPH(ANY) CERTLABL('special')",
	} {
		script += "DEFINE CHANNEL(" + name + ") CHLTYPE(SVRCONN) " + attributes + "\n"
	}
	g.MQSC(script + "REFRESH SECURITY TYPE(SSL)\n")

	app := ca.Issue(pki.ClientTemplate("app1"))
	with := func(p pki.Personal, changes ...func(*tls.Config)) client.Options {
		config := ca.Config(p)
		for _, change := range changes {
			change(config)
		}
		return client.Options{TLS: config}
	}
	from := func(stem, peer string) client.Options {
		return client.Options{KeyRepository: client.KeyRepository{Path: stem, PeerName: peer}}
	}
	hostInSNI := func(c *tls.Config) { c.ServerName = "127.0.0.1" }
	only12 := func(c *tls.Config) { c.MaxVersion = tls.VersionTLS12 }
	expired := ca.IssueUntil(pki.ClientTemplate("app1"), time.Now().Add(-time.Minute))
	otherHost := with(app)
	otherHost.ConnName = strings.Replace(g.ConnName(), "127.0.0.1", "localhost", 1)
	for _, test := range []struct {
		name, channel string
		options       client.Options
		reason        client.Reason
		// want is in the error log after a refusal, and in the channel's status otherwise.
		want string
	}{
		{"a good certificate", "MUTUAL", with(app), 0, "CN=app1)"},
		{"a key repository", "REQUIRED", from(ca.Write("", app), "CN=QM1"), 0, "SECPROT(TLSV12)"},
		{"no need of a certificate", "OPTIONAL", from(ca.Write(""), ""), 0, "SECPROT(TLSV13)"},
		{"one suite of TLS 1.3", "AES256", with(app), 0, "SSLCIPH(TLS_AES_256_GCM_SHA384)"},
		{"the channel's own certificate", "OWN.CERT", from(ca.Write("", app), "CN=SPECIAL"), 0, "SSLCERTI(CN=Ours)"},
		{"plain text on the same port", rig.Channel, client.Options{}, 0, "SECPROT(NONE)"},

		{"plain text on a TLS channel", "OPTIONAL", client.Options{}, client.ErrTLS, "AMQ9639E"},
		{"TLS on a plain channel", rig.Channel, with(app), client.ErrTLS, "AMQ9635E"},
		{"no certificate", "REQUIRED", with(pki.Personal{}), client.ErrTLS, "AMQ9637E"},
		{"no certificate for SSLPEER", "NAMED", with(pki.Personal{}), client.ErrTLS, "AMQ9637E"},
		{"an expired certificate", "MUTUAL", with(expired), client.ErrTLS, "expired on"},
		{"an expired certificate with TLS 1.2", "REQUIRED", with(expired), client.ErrTLS, "expired on"},
		{"a foreign certificate", "MUTUAL", with(foreign.Issue(pki.ClientTemplate("app1"))), client.ErrTLS,
			"signed by 'CN=Theirs'"},
		{"a foreign certificate where none is needed", "OPTIONAL", with(foreign.Issue(pki.ClientTemplate("app1"))),
			client.ErrTLS, "AMQ9633E"},
		{"the wrong name", "MUTUAL", with(ca.Issue(pki.ClientTemplate("intruder"))), client.ErrTLS, "CN=intruder"},
		{"too old a version", "OPTIONAL", with(app, only12), client.ErrTLS, "AMQ9616E"},
		{"too old a version, with no channel in SNI", "OPTIONAL", with(app, only12, hostInSNI), client.ErrTLS, "AMQ9631E"},
		{"the channel's certificate, with no channel in SNI", "OWN.CERT", with(app, hostInSNI), client.ErrTLS, "AMQ9673E"},

		{"a queue manager that is not trusted", "OPTIONAL", from(foreign.Write(""), ""), client.ErrTLS, "AMQ9665E"},
		{"a queue manager outside RootCAs", "OPTIONAL", client.Options{TLS: foreign.Config(app)}, client.ErrTLS, "AMQ9665E"},
		{"a queue manager of another name", "OPTIONAL", from(ca.Write(""), "CN=QM2"), client.ErrPeerName, "AMQ9665E"},
		{"a queue manager of another host", "OPTIONAL", otherHost, client.ErrTLS, "AMQ9665E"},
		{"a bad pattern", "OPTIONAL", from(ca.Write(""), "QM1"), client.ErrPeerNameSyntax, ""},
		{"no key repository", "OPTIONAL", from(t.TempDir()+"/absent", ""), client.ErrKeyRepository, ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			test.options.Channel, test.options.WaitForActive = test.channel, true
			if test.reason != 0 {
				logs(t, g.Instances[0], func() {
					if _, err := connect(t, g, test.options); !errors.Is(err, test.reason) {
						t.Errorf("got %v, want %v", err, test.reason)
					}
				}, test.want)
				return
			}
			_, err := connect(t, g, test.options)
			check(t, err)
			contains(t, g.MQSC("DISPLAY CHSTATUS("+test.channel+") ALL"), test.want)
		})
	}
}

func TestTheSamplesAndALargeMessageGoThroughTLS(t *testing.T) {
	t.Parallel()
	g := rig.Start(t, rig.Options{Single: true, Ini: "TCP:\n   SecureCommsOnly=Yes\n"})
	i, ca := g.Instances[0], pkitest.New(t, "CA")
	keys := ca.Write("", ca.Issue(pki.ClientTemplate("app")))
	run := func(input string, args ...string) string {
		cmd := i.Command(t.Context(), args...)
		cmd.Env, cmd.Stdin = append(cmd.Env, "MQSSLKEYR="+keys), strings.NewReader(input)
		output, _ := cmd.CombinedOutput() // The output says how it ended.
		return string(output)
	}
	logs(t, i, func() {
		output, _ := i.Instance.Run(t.Context(), "", "amqsputc", "Q", g.Name)
		contains(t, output, "reason code 2393", "MQSSLKEYR")
	}, "SecureCommsOnly")
	contains(t, run("ALTER CHANNEL("+rig.Channel+") CHLTYPE(SVRCONN) SSLCIPH(TLS_RSA_WITH_AES_256_CBC_SHA256)", "runmqsc",
		g.Name), "no forward secrecy")
	g.MQSC("DEFINE QLOCAL(Q)\nALTER CHANNEL(" + rig.Channel +
		") CHLTYPE(SVRCONN) SSLCIPH(ANY_TLS13)\nALTER QMGR SSLKEYR('ibm')")

	check(t, os.WriteFile(i.Paths.DataDir+"/ibm.kdb", []byte("7H"), 0o600))
	contains(t, run("REFRESH SECURITY TYPE(SSL)", "runmqsc", g.Name), "AMQ9660E", "runmqakm -keydb -convert")
	logs(t, i, func() { contains(t, run("", "amqsputc", "Q", g.Name), "reason code 2393") },
		"ibm.kdb is a CMS key database")

	ca.Write(i.Paths.DataDir+"/ibm", ca.Issue(serverTemplate("QM1")))
	run("hello\n", "amqsputc", "Q", g.Name)
	contains(t, run("DISPLAY QLOCAL(Q) CURDEPTH", "runmqsc", "-c", g.Name), "CURDEPTH(1)")

	conn, err := connect(t, g, client.Options{Channel: rig.Channel, KeyRepository: client.KeyRepository{Path: keys}})
	check(t, err)
	q, err := conn.Open(t.Context(), "Q", client.OpenOptions{Input: true, Output: true})
	check(t, err)
	large := bytes.Repeat([]byte("0123456789"), 300_000)
	_, err = q.Put(t.Context(), &client.Message{Body: large}, client.PutOptions{})
	check(t, err)
	for _, want := range [][]byte{[]byte("hello"), large} {
		if m, err := q.Get(t.Context(), client.GetOptions{}); err != nil || !bytes.Equal(m.Body, want) {
			t.Fatalf("a message of %d bytes does not come back: %v", len(want), err)
		}
	}
}
