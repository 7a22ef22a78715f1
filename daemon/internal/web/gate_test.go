package web

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/pki"
	"github.com/troika-mq/troika/tests/rig/pkitest"
)

func TestWhoMayReadTheMetrics(t *testing.T) {
	const secret, other, remote = "0123456789abcdef", "fedcba9876543210", "192.0.2.1:1"
	ca, foreign, keys := pkitest.New(t, "Ours"), pkitest.New(t, "Theirs"), new(pki.Holder)
	certificate := func(by *pkitest.Authority, name string) *x509.Certificate {
		return by.Issue(pki.ClientTemplate(name)).Certificate
	}
	stem, revoked := ca.Write("", ca.Issue(pki.QueueManagerTemplate("QM1", "", nil))), certificate(ca, "prometheus")
	ca.Revoke(stem, revoked)
	if err := keys.Reload(pki.Settings{Path: stem}, nil); err != nil {
		t.Fatal(err)
	}
	peer, _ := pki.ParsePattern("CN=prometheus")
	for _, c := range []struct {
		from, file, user, password string
		certificate                *x509.Certificate
		refusal                    string
	}{
		{from: "127.0.0.1:1"},
		{from: "[::1]:1"},
		{from: remote, file: secret, refusal: "no login and no certificate"},
		{from: remote, file: secret, user: "metrics", password: secret},
		{from: remote, file: "\ufeff" + other + " \r\n\r\n" + secret + "\r\n", user: "metrics", password: other},
		{from: remote, file: secret, user: "metrics", password: other, refusal: "the password is not in"},
		{from: remote, file: secret, user: "mqm", password: secret, refusal: "the user is not metrics"},
		{from: remote, file: secret + "\n\n", user: "metrics", refusal: "the password is not in"},
		{from: remote, file: "\n", user: "metrics", refusal: "holds no password"},
		{from: remote, file: "short", user: "metrics", password: "short", refusal: "fewer than 16"},
		{from: remote, user: "metrics", refusal: "no such file"},
		{from: remote, certificate: certificate(ca, "prometheus")},
		{from: remote, certificate: certificate(ca, "app"), refusal: "does not match MetricsPeer"},
		{from: remote, certificate: certificate(foreign, "prometheus"), refusal: "not a trusted authority"},
		{from: remote, certificate: revoked, refusal: "revoked"},
	} {
		var logged string
		gate := MetricsGate{PasswordFile: filepath.Join(t.TempDir(), "passwords"), Peer: &peer, Keys: keys,
			Refused: func(_ string, attributes ...any) { logged = fmt.Sprint(attributes...) }}
		if c.file != "" {
			if err := os.WriteFile(gate.PasswordFile, []byte(c.file), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/metrics", nil)
		if r.RemoteAddr = c.from; c.user != "" {
			r.SetBasicAuth(c.user, c.password)
		}
		if c.certificate != nil {
			r.TLS = &tls.ConnectionState{PeerCertificates: []*x509.Certificate{c.certificate}}
		}
		gate.Guard(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "ORDERS") })).ServeHTTP(w, r)
		if served := strings.Contains(w.Body.String(), "ORDERS"); served != (c.refusal == "") ||
			!served && w.Code != http.StatusUnauthorized || !strings.Contains(logged, c.refusal) {
			t.Errorf("%+v: %d %s, and the log has %q", c, w.Code, w.Body, logged)
		}
	}
}
