package pki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"
)

// clockSkew is how long before its making a certificate is valid, for hosts whose clocks lag.
const clockSkew = time.Hour

// NewKey returns an ECDSA key on P-256, or an RSA key of 3072 bits.
func NewKey(useRSA bool) (crypto.Signer, error) {
	if useRSA {
		return rsa.GenerateKey(rand.Reader, 3072)
	}
	return ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
}

// ClientTemplate describes a certificate that can only dial.
func ClientTemplate(name string) *x509.Certificate {
	return &x509.Certificate{Subject: pkix.Name{CommonName: name}, ExtKeyUsage: []x509.ExtKeyUsage{Client.usage()}}
}

// QueueManagerTemplate describes the certificate of a queue manager or, unless instance is empty,
// of one of its instances. Hosts are names or IP addresses.
func QueueManagerTemplate(queueManager, instance string, hosts []string) *x509.Certificate {
	t := &x509.Certificate{Subject: pkix.Name{CommonName: queueManager}}
	t.ExtKeyUsage = []x509.ExtKeyUsage{Server.usage(), Client.usage()}
	if instance != "" {
		t.Subject = pkix.Name{CommonName: instance, OrganizationalUnit: []string{queueManager}}
		t.URIs = append(t.URIs, instanceURI(queueManager, instance))
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			t.IPAddresses = append(t.IPAddresses, ip)
		} else {
			t.DNSNames = append(t.DNSNames, host)
		}
	}
	return t
}

// TemplateLike describes a certificate with the names and the uses of c.
func TemplateLike(c *x509.Certificate) *x509.Certificate {
	return &x509.Certificate{
		RawSubject: c.RawSubject, DNSNames: c.DNSNames, IPAddresses: c.IPAddresses, URIs: c.URIs,
		EmailAddresses: c.EmailAddresses, ExtKeyUsage: c.ExtKeyUsage,
	}
}

// An Authority signs certificates.
type Authority Personal

// NewAuthority returns a root that can sign certificates, but no other authority.
func NewAuthority(subject pkix.Name, key crypto.Signer, until time.Time) (Authority, error) {
	t := &x509.Certificate{
		Subject: subject, NotBefore: time.Now().Add(-clockSkew), NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
	}
	c, err := Authority{Certificate: t, Key: key}.sign(t, key)
	return Authority{Certificate: c, Key: key}, err
}

// Issue certifies a key until a time, or until the authority's own end if that is sooner.
func (a Authority) Issue(template *x509.Certificate, key crypto.Signer, until time.Time) (*x509.Certificate, error) {
	if !a.Certificate.IsCA {
		return nil, fmt.Errorf("%s is not an authority: make one with troika-tls ca", describe(a.Certificate))
	}
	if err := Current(a.Certificate); err != nil {
		return nil, err
	}
	t := *template
	t.NotAfter = slices.MinFunc([]time.Time{until, a.Certificate.NotAfter}, time.Time.Compare)
	t.NotBefore = slices.MinFunc([]time.Time{until, time.Now()}, time.Time.Compare).Add(-clockSkew)
	t.KeyUsage, t.BasicConstraintsValid = x509.KeyUsageDigitalSignature, true
	if _, isRSA := key.Public().(*rsa.PublicKey); isRSA {
		t.KeyUsage |= x509.KeyUsageKeyEncipherment // for the TLS_RSA CipherSpecs
	}
	return a.sign(&t, key)
}

func (a Authority) sign(template *x509.Certificate, key crypto.Signer) (*x509.Certificate, error) {
	der, err := x509.CreateCertificate(rand.Reader, template, a.Certificate, key.Public(), a.Key)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificate(der)
}

// Request returns, as PEM, a request that another authority certify a key.
func Request(t *x509.Certificate, key crypto.Signer) ([]byte, error) {
	request := &x509.CertificateRequest{
		Subject: t.Subject, RawSubject: t.RawSubject, DNSNames: t.DNSNames, IPAddresses: t.IPAddresses, URIs: t.URIs,
		EmailAddresses: t.EmailAddresses,
	}
	var usages []asn1.ObjectIdentifier
	for _, role := range []Role{Server, Client} {
		if len(t.ExtKeyUsage) == 0 || slices.Contains(t.ExtKeyUsage, role.usage()) {
			usages = append(usages, asn1.ObjectIdentifier{1, 3, 6, 1, 5, 5, 7, 3, 1 + int(role)})
		}
	}
	value, marshalErr := asn1.Marshal(usages)
	request.ExtraExtensions = []pkix.Extension{{Id: asn1.ObjectIdentifier{2, 5, 29, 37}, Value: value}}
	der, err := x509.CreateCertificateRequest(rand.Reader, request, key)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: der}), errors.Join(marshalErr, err)
}
