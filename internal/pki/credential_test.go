package pki_test

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/troika-mq/troika/internal/pki"
	"github.com/troika-mq/troika/tests/rig/pkitest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, name string, content []byte) (stem string) {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return pki.Stem(path)
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func instance(name string) *x509.Certificate { return pki.QueueManagerTemplate("QM1", name, nil) }

func TestRepositoriesReadAsPeopleSaveThem(t *testing.T) {
	ca := pkitest.New(t, "CA")
	own := ca.Issue(instance("alpha"))
	clean := must(os.ReadFile(ca.Write("", own) + ".pem"))
	wide := []byte{0xff, 0xfe}
	for _, b := range clean {
		wide = append(wide, b, 0)
	}
	for name, content := range map[string][]byte{
		"bom-crlf.pem": append([]byte("\ufeff"), bytes.ReplaceAll(clean, []byte("\n"), []byte("\r\n"))...),
		"indented.pem": bytes.ReplaceAll(clean, []byte("\n"), []byte(" \n   ")),
		"cr.pem":       bytes.ReplaceAll(clean, []byte("\n"), []byte("\r")),
		"utf16.pem":    wide,
		"bare":         clean,
		"modern.p12":   must(pkcs12.Modern.Encode(own.Key, own.Certificate, []*x509.Certificate{ca.Certificate}, "pw")),
		"legacy.pfx":   must(pkcs12.LegacyDES.Encode(own.Key, own.Certificate, []*x509.Certificate{ca.Certificate}, "pw")),
	} {
		c, err := pki.Load(
			pki.Settings{Path: write(t, name, content), Password: "pw", Label: "any", Owner: "QM1", Instance: "alpha"})
		if err != nil || !c.Own().Leaf.Equal(own.Certificate) {
			t.Errorf("%s: %v", name, err)
		}
	}
	trust := write(t, "trust.p12", must(pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{ca.Certificate}, "pw")))
	if err := must(pki.Load(pki.Settings{Path: trust, Password: "pw", Role: pki.Client})).Verify(
		[]*x509.Certificate{own.Certificate}, pki.Server); err != nil {
		t.Error(err)
	}
	if _, err := pki.Open(trust, "other"); !errors.Is(err, pki.ErrPassword) {
		t.Errorf("a wrong password gives %v", err)
	}
}

func TestAnUnusableRepositoryLeavesTheOldCredential(t *testing.T) {
	ca, other := pkitest.New(t, "CA"), pkitest.New(t, "Other")
	good := ca.Issue(instance("alpha"))
	settings := pki.Settings{Path: ca.Write("", good), Owner: "QM1", Instance: "alpha"}
	whole := must(os.ReadFile(settings.Path + ".pem"))
	var holder pki.Holder
	if err := holder.Reload(settings, nil); err != nil {
		t.Fatal(err)
	}
	old := holder.Credential()
	wantError(t, holder.Reload(settings, func(*pki.Credential) error { return errors.New("no") }), "no")
	for want, path := range map[string]string{
		"does not match any certificate": ca.Write("",
			pki.Personal{Certificate: good.Certificate, Key: ca.Issue(instance("alpha")).Key}),
		"expired on":                    ca.Write("", ca.IssueUntil(instance("alpha"), time.Now().Add(-time.Minute))),
		"not a trusted authority":       ca.Write("", other.Issue(instance("alpha"))),
		`not that of instance "alpha"`:  ca.Write("", ca.Issue(instance("beta"))),
		`of queue manager "QM1"`:        ca.Write("", ca.Issue(pki.QueueManagerTemplate("QM2", "alpha", nil))),
		"not a server certificate":      ca.Write("", ca.Issue(pki.ClientTemplate("alpha"))),
		"no certificate with a private": ca.Write(""),
		"an authority's own":            ca.Write("", pki.Personal(other.Authority)),
		"several certificates":          ca.Write("", good, ca.Issue(instance("alpha"))),
		"cut short":                     write(t, "key.pem", whole[:len(whole)-40]),
		"neither PEM nor PKCS#12":       write(t, "key.pem", nil),
		"runmqakm -keydb -convert":      write(t, "key.kdb", []byte("7Hkdb")),
		"there is no key repository":    filepath.Join(t.TempDir(), "key"),
		"is a directory":                t.TempDir(),
		"of at most 4 MB":               write(t, "key.pem", make([]byte, 4<<20+1)),
	} {
		settings.Path = path
		wantError(t, holder.Reload(settings, nil), want)
	}
	if holder.Credential() != old {
		t.Error("the old credential has gone")
	}
}

func TestLabelsChooseACertificate(t *testing.T) {
	ca := pkitest.New(t, "CA")
	usual, special := ca.Issue(instance("")), ca.IssueUntil(instance(""), time.Now().Add(time.Hour))
	usual.Label, special.Label = "ibmwebspheremqqm1", "Special"
	c := must(pki.Load(pki.Settings{Path: ca.Write("", special, usual), Owner: "QM1"}))
	if !c.Own().Leaf.Equal(usual.Certificate) || !must(c.Labelled("SPECIAL")).Leaf.Equal(special.Certificate) {
		t.Error("a label has chosen the wrong certificate")
	}
	_, err := c.Labelled("absent")
	wantError(t, err, `no certificate labelled "absent"`)
	if warnings := c.Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0], "expires on") {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestAnInstanceIsNamedByURIOrElseBySubject(t *testing.T) {
	ca := pkitest.New(t, "CA")
	c := must(pki.Load(pki.Settings{Path: ca.Write(""), Role: pki.Client}))
	alpha := instance("alpha")
	for want, templates := range map[bool][]*x509.Certificate{
		true: {{Subject: alpha.Subject}, {Subject: pkix.Name{CommonName: "host"}, URIs: alpha.URIs}},
		false: {
			{Subject: pkix.Name{CommonName: "alpha"}}, {Subject: alpha.Subject, URIs: instance("beta").URIs},
			{Subject: alpha.Subject, ExtKeyUsage: pki.ClientTemplate("").ExtKeyUsage},
		},
	} {
		for _, template := range templates {
			if err := c.VerifyInstance([]*x509.Certificate{ca.Issue(template).Certificate}, "QM1",
				"alpha"); want != (err == nil) {
				t.Errorf("%v %v: %v", template.Subject, template.URIs, err)
			}
		}
	}
}

func TestEachCipherSpecIsWhatAnOpenClientGets(t *testing.T) {
	ca := pkitest.New(t, "CA")
	c := must(pki.Load(pki.Settings{Path: ca.Write("", ca.Issue(pki.QueueManagerTemplate("QM1", "", []string{"host"})))}))
	for name, want := range map[string]string{
		"any_tls12": "TLSV12", "ANY_TLS13": "TLSV13", "ANY": "TLSV13",
		"TLS_AES_128_GCM_SHA256": "", "TLS_AES_256_GCM_SHA384": "", "TLS_CHACHA20_POLY1305_SHA256": "",
		"ECDHE_ECDSA_AES_128_GCM_SHA256": "", "ECDHE_ECDSA_AES_256_GCM_SHA384": "",
	} {
		spec := must(pki.ParseCipherSpec(name))
		near, far := net.Pipe()
		go func() {
			defer far.Close()
			_ = tls.Server(far, &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
				config := spec.ServerConfig(hello)
				config.Certificates = []tls.Certificate{*c.Own()}
				return config, nil
			}}).Handshake()
		}()
		conn := tls.Client(near, &tls.Config{RootCAs: c.Roots(), ServerName: "host"})
		err := conn.Handshake()
		agreed := pki.SecurityOf(conn.ConnectionState())
		if protocol, cipher := agreed.Protocol, agreed.CipherSpec; err != nil || protocol != want && cipher != name ||
			!spec.Allows(conn.ConnectionState()) {
			t.Errorf("%s gives %s %s (%v)", name, protocol, cipher, err)
		}
		near.Close()
	}
}

func TestWeakCipherSpecsAreRefusedByName(t *testing.T) {
	for name, want := range map[string]string{
		"NULL_SHA": "encrypts nothing", "TRIPLE_DES_SHA_US": "broken", "ECDHE_RSA_RC4_128_SHA256": "broken",
		"TLS_RSA_WITH_AES_256_CBC_SHA256": "forward secrecy", "ECDHE_RSA_AES_256_CBC_SHA384": "CBC",
		"ANY_TLS11": "not a CipherSpec",
	} {
		_, err := pki.ParseCipherSpec(name)
		wantError(t, err, want)
		wantError(t, err, name)
	}
}
