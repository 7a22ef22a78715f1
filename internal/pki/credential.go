package pki

import (
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"
)

const (
	leastRSABits = 2048
	// WarnBefore is how long before its end a certificate draws a warning.
	WarnBefore = 30 * 24 * time.Hour
)

// A Role is what a certificate is used as.
type Role int

// The roles.
const (
	Server Role = iota
	Client
)

func (r Role) String() string { return [...]string{"server", "client"}[r] }

func (r Role) usage() x509.ExtKeyUsage {
	return [...]x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}[r]
}

// Settings say where a credential is and what it is for.
type Settings struct {
	// Path is a stem, and Label may be empty: see Locate and Repository.Find.
	Path, Password, Label string
	// Owner is the queue manager, or a client's user.
	Owner string
	// A Client may have no certificate of its own.
	Role Role
	// Instance, if set, is the Native HA instance of Owner that the certificate must name.
	Instance string
}

// A Credential is a repository that is ready for handshakes.
type Credential struct {
	repository *Repository
	role       Role
	roots      *x509.CertPool
	own        *tls.Certificate // empty for a client that has none
	chains     map[*x509.Certificate]*tls.Certificate

	revocations *revocations
	holder      *Holder // set while or after it is in use
}

// Load reads a repository, and refuses it unless the chosen certificate is usable.
func Load(s Settings) (*Credential, error) {
	r, err := Open(s.Path, s.Password)
	if err != nil {
		return nil, err
	}
	c := &Credential{repository: r, role: s.Role, roots: x509.NewCertPool(), own: new(tls.Certificate)}
	if c.revocations, err = readRevocations(r); err != nil {
		return nil, err
	}
	c.chains = map[*x509.Certificate]*tls.Certificate{}
	for _, t := range r.Trusted {
		c.roots.AddCert(t)
	}
	for _, p := range r.Personal {
		chain := r.chain(p.Certificate)
		c.chains[p.Certificate] = &tls.Certificate{Certificate: chain, PrivateKey: p.Key, Leaf: p.Certificate}
		if selfSigned(p.Certificate) {
			c.roots.AddCert(p.Certificate)
		}
	}
	if s.Role == Client && s.Label == "" && len(r.Personal) == 0 {
		return c, nil
	}
	if c.own, err = c.find(s.Label, s.Owner); err != nil {
		return nil, err
	}
	if s.Instance != "" {
		if err := c.VerifyInstance([]*x509.Certificate{c.own.Leaf}, s.Owner, s.Instance); err != nil {
			return nil, fmt.Errorf("%s: %w", r.Path, err)
		}
	}
	return c, nil
}

func (c *Credential) find(label, owner string) (*tls.Certificate, error) {
	p, err := c.repository.Find(label, owner)
	if err != nil {
		return nil, err
	}
	if err := usable(p.Certificate, c.role); err != nil {
		return nil, fmt.Errorf("%s: %w", c.Path(), err)
	}
	return c.chains[p.Certificate], nil
}

// Path returns the file that the credential was read from.
func (c *Credential) Path() string { return c.repository.Path }

// Own returns the chosen certificate. It is empty for a client that has none.
func (c *Credential) Own() *tls.Certificate { return c.own }

// Labelled returns the certificate that a channel's CERTLABL names, if that is usable. No label means Own.
func (c *Credential) Labelled(label string) (*tls.Certificate, error) {
	if label == "" {
		return c.own, nil
	}
	return c.find(label, "")
}

// Roots returns the trusted certificates.
func (c *Credential) Roots() *x509.CertPool { return c.roots }

// InUse returns the personal certificates and their issuers.
func (c *Credential) InUse() (inUse []*x509.Certificate) {
	r := c.repository
	for _, p := range r.Personal {
		for link := p.Certificate; link != nil && !slices.Contains(inUse, link); link = r.IssuerOf(link) {
			inUse = append(inUse, link)
		}
	}
	return inUse
}

// Warnings say what needs an administrator before it stops handshakes.
func (c *Credential) Warnings() (warnings []string) {
	r := c.repository
	if r.Exposed {
		warnings = append(warnings, fmt.Sprintf("%s holds a private key that any user can read: run chmod 600 on it", r.Path))
	}
	for _, link := range c.InUse() {
		if left := time.Until(link.NotAfter); left < WarnBefore {
			verb := map[bool]string{true: "expires", false: "expired"}[left > 0]
			warnings = append(warnings, fmt.Sprintf("%s: %s %s on %s: renew it",
				r.Path, describe(link), verb, Date(link.NotAfter)))
		}
	}
	return append(warnings, c.revocations.warnings()...)
}

// Date writes a certificate's time.
func Date(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

func describe(c *x509.Certificate) string {
	return fmt.Sprintf("the certificate '%.300s'", SubjectName(c))
}

// SubjectName returns whom a certificate names, without its serial number.
func SubjectName(c *x509.Certificate) Name { return nameOf(c.Subject) }

// Current says why a certificate is out of date or too weak, or returns nil.
func Current(c *x509.Certificate) error {
	switch key, _ := c.PublicKey.(*rsa.PublicKey); {
	case time.Now().After(c.NotAfter):
		return fmt.Errorf("%s expired on %s: renew it", describe(c), Date(c.NotAfter))
	case time.Now().Before(c.NotBefore):
		return fmt.Errorf("%s is not valid before %s: check the hosts' clocks", describe(c), Date(c.NotBefore))
	case key != nil && key.N.BitLen() < leastRSABits:
		return fmt.Errorf("%s has an RSA key of %d bits: replace it by one of at least %d",
			describe(c), key.N.BitLen(), leastRSABits)
	}
	return nil
}

// OnlySigns tells an authority from a self-signed certificate, which may claim to be one too.
func OnlySigns(c *x509.Certificate) bool {
	return c.IsCA && c.KeyUsage != 0 && c.KeyUsage&x509.KeyUsageDigitalSignature == 0
}

func usable(c *x509.Certificate, role Role) error {
	if OnlySigns(c) {
		return fmt.Errorf("%s is an authority's own: use one that it has issued", describe(c))
	}
	allowed := slices.Contains(c.ExtKeyUsage, role.usage()) || slices.Contains(c.ExtKeyUsage, x509.ExtKeyUsageAny)
	if len(c.ExtKeyUsage)+len(c.UnknownExtKeyUsage) > 0 && !allowed {
		return fmt.Errorf("%s is not a %s certificate: use one whose extended key usage has %[2]sAuth", describe(c), role)
	}
	return Current(c)
}

// Verify checks the certificates that a peer has sent, its own first.
func (c *Credential) Verify(chain []*x509.Certificate, role Role) error {
	if len(chain) == 0 || len(chain) > maxChain {
		return fmt.Errorf("%d certificates were sent: send one, and at most %d of its authorities", len(chain), maxChain-1)
	}
	leaf := chain[0]
	if err := usable(leaf, role); err != nil {
		return err
	}
	options := x509.VerifyOptions{Roots: c.roots, Intermediates: x509.NewCertPool()}
	options.KeyUsages = []x509.ExtKeyUsage{role.usage()}
	for _, link := range chain[1:] {
		options.Intermediates.AddCert(link)
	}
	_, err := leaf.Verify(options)
	if errors.As(err, new(x509.UnknownAuthorityError)) {
		return fmt.Errorf("%s is signed by '%.300s', which is not a trusted authority: "+
			"use a certificate from a trusted one, or add that one with troika-tls import",
			describe(leaf), Issuer(leaf))
	} else if err != nil {
		return fmt.Errorf("the authorities of %s cannot be used (%v): renew them", describe(leaf), err)
	}
	return c.revocations.check(chain)
}
