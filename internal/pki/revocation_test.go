package pki_test

import (
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/troika-mq/troika/internal/pki"
	"github.com/troika-mq/troika/tests/rig/pkitest"
)

func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// listOf returns, as DER, a revocation list that is due in some hours.
func listOf(a pki.Authority, hours int, c *x509.Certificate) []byte {
	past := time.Now().Add(-48 * time.Hour)
	return sure(x509.CreateRevocationList(rand.Reader, &x509.RevocationList{
		Number: big.NewInt(1), ThisUpdate: past, NextUpdate: time.Now().Add(time.Duration(hours) * time.Hour),
		RevokedCertificateEntries: []x509.RevocationListEntry{{SerialNumber: c.SerialNumber, RevocationTime: past}},
	}, a.Certificate, a.Key))
}

func asPEM(der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "X509 CRL", Bytes: der}))
}

func writeBeside(t *testing.T, stem, name, content string) {
	if err := os.WriteFile(filepath.Join(filepath.Dir(stem), name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestRevocationListsAsPeopleSaveThem(t *testing.T) {
	ca, namesake, other := pkitest.New(t, "Ours"), pkitest.New(t, "Ours"), pkitest.New(t, "Theirs")
	bad, good := ca.Issue(pki.ClientTemplate("bad")).Certificate, ca.Issue(pki.ClientTemplate("good")).Certificate
	list := listOf(ca.Authority, 1, bad)
	for i, c := range []struct {
		content string
		revokes bool
		says    string
	}{
		{string(list), true, ""},
		{asPEM(list), true, ""},
		{"\ufeffOur list\r\n" + strings.ReplaceAll(asPEM(list), "\n", "\r\n"), true, ""},
		{"\ufeff" + asPEM(listOf(other.Authority, 1, good)) + asPEM(list), true, ""},
		{string(listOf(other.Authority, 1, good)) + string(list) + "\r\n", true, ""},
		{string(listOf(other.Authority, 1, good)) + "\n" + asPEM(list), true, ""},
		{asPEM(listOf(other.Authority, 1, good)) + string(list), false, "binary data"},
		{string(listOf(other.Authority, 1, good)) + string(list[:len(list)-1]), false, "is not a revocation list"},
		{asPEM(listOf(ca.Authority, -1, bad)), true, "was due for an update"},
		{asPEM(listOf(namesake.Authority, 1, bad)), false, "signature is not valid"},
		{asPEM(list) + asPEM(list)[:100], false, "cut short"},
		{string(list[:len(list)-1]), false, "is not a revocation list"},
		{"<html>Not found</html>", false, "is not a revocation list"},
		{"", false, "is not a revocation list"},
	} {
		stem := ca.Write("")
		writeBeside(t, stem, []string{"list.CRL", "list.crl.pem"}[i%2], c.content)
		credential, err := pki.Load(pki.Settings{Path: stem, Role: pki.Client})
		said := fmt.Sprint(err)
		if err == nil {
			said, err = strings.Join(credential.Warnings(), ""), credential.Verify([]*x509.Certificate{bad}, pki.Client)
			if err := credential.Verify([]*x509.Certificate{good}, pki.Client); err != nil {
				t.Errorf("%.60q: %v", c.content, err)
			}
		}
		if errors.Is(err, pki.ErrRevoked) != c.revokes || !strings.Contains(said, c.says) || c.says == "" && said != "" {
			t.Errorf("%.60q: %v, and %q", c.content, err, said)
		}
	}
}

func TestRevokingAnIntermediateAuthorityRevokesWhatItIssued(t *testing.T) {
	end := time.Now().AddDate(1, 0, 0)
	authority := func(name string, above *pki.Authority) pki.Authority {
		a := pki.Authority{Key: sure(pki.NewKey(false)), Certificate: &x509.Certificate{Subject: pkix.Name{CommonName: name},
			NotAfter: end, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign}}
		if above == nil {
			above = &a
		}
		a.Certificate = sure(x509.ParseCertificate(
			sure(x509.CreateCertificate(rand.Reader, a.Certificate, above.Certificate, a.Key.Public(), above.Key))))
		return a
	}
	root := authority("Root", nil)
	issuing := authority("Issuing", &root)
	leaf := sure(issuing.Issue(pki.ClientTemplate("app"), sure(pki.NewKey(false)), end))
	for _, c := range []struct{ trusted, sent []*x509.Certificate }{
		{[]*x509.Certificate{root.Certificate}, []*x509.Certificate{leaf, issuing.Certificate}},
		{[]*x509.Certificate{root.Certificate, issuing.Certificate}, []*x509.Certificate{leaf}},
	} {
		for _, list := range [][]byte{listOf(root, 1, issuing.Certificate), listOf(issuing, 1, leaf)} {
			stem := filepath.Join(t.TempDir(), "key")
			writeBeside(t, stem, "key.pem", string(sure(pki.Encode((&pki.Repository{Trusted: c.trusted}).Items()))))
			writeBeside(t, stem, "ca.crl", string(list))
			err := sure(pki.Load(pki.Settings{Path: stem, Role: pki.Client})).Verify(c.sent, pki.Client)
			if !errors.Is(err, pki.ErrRevoked) {
				t.Errorf("with %d trusted: %v", len(c.trusted), err)
			}
		}
	}
}

func TestAReloadEndsTheConnectionsThatItRevokes(t *testing.T) {
	ca, holder := pkitest.New(t, "Ours"), new(pki.Holder)
	settings := pki.Settings{Path: ca.Write(""), Role: pki.Client}
	bad, good := ca.Issue(pki.ClientTemplate("bad")).Certificate, ca.Issue(pki.ClientTemplate("good")).Certificate
	var ended []string
	reload := func() *pki.Credential { return sure(holder, holder.Reload(settings, nil)).Credential() }
	first := reload()
	open := func(name string, c *x509.Certificate) (stop func()) {
		return first.OnRevoked([]*x509.Certificate{c}, func(error) { ended = append(ended, name) })
	}
	open("open", bad)
	open("innocent", good)
	open("closed", bad)()
	ca.Revoke(settings.Path, bad)
	reload()
	open("in its handshake", bad)
	reload()
	if fmt.Sprint(ended) != "[open in its handshake]" {
		t.Error(ended)
	}
}

func FuzzReadCRLs(f *testing.F) {
	ca := pkitest.New(f, "Ours")
	f.Add(listOf(ca.Authority, 1, ca.Certificate))
	f.Add([]byte(asPEM(listOf(ca.Authority, 1, ca.Certificate))))
	f.Fuzz(func(t *testing.T, data []byte) {
		path := filepath.Join(t.TempDir(), "a.crl")
		writeBeside(t, path, "a.crl", string(data))
		if lists, err := pki.ReadCRLs(path); (err == nil) == (len(lists) == 0) {
			t.Errorf("%d lists, and %v", len(lists), err)
		}
	})
}
