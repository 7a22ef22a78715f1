// Package pkitest makes authorities and key repositories for tests, faulty ones included.
package pkitest

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/troika-mq/troika/internal/pki"
)

// An Authority fails the test when anything goes wrong.
type Authority struct {
	pki.Authority
	t testing.TB
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// New returns an authority with a common name.
func New(t testing.TB, name string) *Authority {
	t.Helper()
	key, err := pki.NewKey(false)
	check(t, err)
	a, err := pki.NewAuthority(pkix.Name{CommonName: name}, key, time.Now().AddDate(2, 0, 0))
	check(t, err)
	return &Authority{a, t}
}

// Issue returns a certificate that lasts a year.
func (a *Authority) Issue(template *x509.Certificate) pki.Personal {
	a.t.Helper()
	return a.IssueUntil(template, time.Now().AddDate(1, 0, 0))
}

// IssueUntil returns a certificate that may have expired.
func (a *Authority) IssueUntil(template *x509.Certificate, until time.Time) pki.Personal {
	a.t.Helper()
	key, err := pki.NewKey(false)
	check(a.t, err)
	c, err := a.Authority.Issue(template, key, until)
	check(a.t, err)
	return pki.Personal{Certificate: c, Key: key}
}

// Write makes STEM.pem, with the personal certificates and trust in a, and returns the stem. An
// empty stem stands for a new temporary one.
func (a *Authority) Write(stem string, personal ...pki.Personal) string {
	a.t.Helper()
	if stem == "" {
		stem = filepath.Join(a.t.TempDir(), "key")
	}
	r := pki.Repository{Personal: personal, Trusted: []*x509.Certificate{a.Certificate}}
	content, err := pki.Encode(r.Items())
	check(a.t, err)
	check(a.t, os.MkdirAll(filepath.Dir(stem), 0o700))
	check(a.t, os.WriteFile(stem+".pem", content, 0o600))
	return stem
}

// Config returns a client's settings that trust a, and send p whatever the server asks for.
func (a *Authority) Config(p pki.Personal) *tls.Config {
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AddCert(a.Certificate)
	if p.Key != nil {
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			return &tls.Certificate{Certificate: [][]byte{p.Certificate.Raw}, PrivateKey: p.Key}, nil
		}
	}
	return config
}

// Revoke writes a's revocation list beside a repository.
func (a *Authority) Revoke(stem string, certificates ...*x509.Certificate) {
	a.t.Helper()
	content, err := a.Authority.Revoke(nil, certificates...)
	check(a.t, err)
	check(a.t, os.WriteFile(filepath.Join(filepath.Dir(stem), a.Certificate.Subject.CommonName+".crl"), content, 0o600))
}
