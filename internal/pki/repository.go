package pki

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// maxFileSize is several times that of a system's whole bundle of authorities.
const maxFileSize = 4 << 20

// A Repository is the content of one key repository.
type Repository struct {
	Path     string
	Personal []Personal
	// Trusted holds the certificates that have no key here: authorities, and self-signed peers.
	Trusted []*x509.Certificate
	// Exposed says that the file holds a key and that any user may read it.
	Exposed bool
}

// A Personal is a certificate with its private key.
type Personal struct {
	Label       string
	Certificate *x509.Certificate
	Key         crypto.Signer
}

// A MissingError says that a stem names no file. It is an fs.ErrNotExist.
type MissingError struct{ Stem string }

func (e *MissingError) Error() string {
	if hasExtension(e.Stem) {
		return fmt.Sprintf("there is no key repository %s: make it with troika-tls issue or troika-tls import", e.Stem)
	}
	return fmt.Sprintf("there is no key repository %s.pem or %[1]s.p12: "+
		"make one with troika-tls issue or troika-tls import", e.Stem)
}

func (e *MissingError) Unwrap() error { return fs.ErrNotExist }

var extensions = []string{".pem", ".p12", ".pfx", ".kdb"}

func hasExtension(path string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

// Stem returns a repository's path without its extension.
func Stem(path string) string {
	if hasExtension(path) {
		return strings.TrimSuffix(path, filepath.Ext(path))
	}
	return path
}

// Locate returns the file that a stem stands for: the first there is of STEM.pem, .p12, .pfx, .kdb
// and STEM itself. A path that has one of those extensions stands for itself.
func Locate(stem string) (string, error) {
	var candidates []string
	if !hasExtension(stem) {
		for _, extension := range extensions {
			candidates = append(candidates, stem+extension)
		}
	}
	for _, path := range append(candidates, stem) {
		switch info, err := os.Stat(path); {
		case err == nil && info.IsDir():
			return "", fmt.Errorf("%s is a directory: name the key repository in it, such as %s", path, filepath.Join(path,
				"key"))
		case err == nil:
			return path, nil
		case !errors.Is(err, fs.ErrNotExist):
			return "", unreadable(err)
		}
	}
	return "", &MissingError{stem}
}

func unreadable(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w: give the file and its directory to the user who needs them, with chown", err)
	}
	return err
}

// Open reads the repository that a stem stands for. Only an encrypted one needs the password.
func Open(stem, password string) (*Repository, error) {
	path, err := Locate(stem)
	if err != nil {
		return nil, err
	}
	items, exposed, err := readFile(path, password)
	if err != nil {
		return nil, err
	}
	r := &Repository{Path: path}
	if err := r.Add(items); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	r.Exposed = exposed && len(r.Personal) > 0
	return r, nil
}

// An Item is a certificate or a private key, as a file holds it.
type Item struct {
	Label       string
	Certificate *x509.Certificate
	Key         crypto.Signer
	Trusted     bool // the file marks the certificate as one to trust, as keytool does
}

// ReadItems reads a PEM, DER, PKCS#7, PKCS#12 or JKS file.
func ReadItems(path, password string) ([]Item, error) {
	items, _, err := readFile(path, password)
	return items, err
}

func readFile(path, password string) (items []Item, exposed bool, err error) {
	if strings.EqualFold(filepath.Ext(path), ".kdb") {
		return nil, false, fmt.Errorf("%s is a CMS key database, which only IBM's tools can read. Convert it where IBM "+
			"MQ is installed, with `runmqakm -keydb -convert -db %[1]s -stashed -new_db %[2]s.p12 -new_format pkcs12`, "+
			"and then run `troika-tls import %[2]s %[2]s.p12`", path, Stem(path))
	}
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe must not hold up a queue manager
	if err != nil {
		return nil, false, unreadable(err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, false, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil, false, fmt.Errorf("%s is not a regular file of at most %d MB: name a PEM or PKCS#12 file",
			path, maxFileSize>>20)
	}
	data, err := io.ReadAll(io.LimitReader(f, maxFileSize))
	if err != nil {
		return nil, false, err
	}
	if items, err = decode(data, password); err != nil {
		return nil, false, fmt.Errorf("%s: %w", path, err)
	}
	return items, info.Mode()&0o004 != 0, nil
}

// Certifies reports whether a certificate is for a key.
func Certifies(c *x509.Certificate, key crypto.Signer) bool {
	public, ok := key.Public().(interface{ Equal(crypto.PublicKey) bool })
	return ok && public.Equal(c.PublicKey)
}

// Add pairs each key with its newest certificate, and trusts the other certificates. A pair takes
// the place of one that the repository had under the same label.
func (r *Repository) Add(items []Item) error {
	var pairs []Personal
	for _, key := range items {
		if key.Key == nil {
			continue
		}
		p := Personal{Label: key.Label, Key: key.Key}
		for _, c := range items {
			newer := c.Certificate != nil && (p.Certificate == nil || c.Certificate.NotAfter.After(p.Certificate.NotAfter))
			if newer && Certifies(c.Certificate, key.Key) {
				p.Certificate, p.Label = c.Certificate, cmp.Or(c.Label, p.Label)
			}
		}
		if p.Certificate != nil && key.Label != "" && slices.ContainsFunc(items, func(c Item) bool {
			return c.Label == key.Label && p.Certificate.Equal(c.Certificate)
		}) {
			p.Label = key.Label // A store may hold one certificate under several labels.
		}
		if p.Certificate == nil {
			return errors.New("a private key does not match any certificate: " +
				"put each key beside the certificate that was issued for it")
		}
		same := func(q Personal) bool { return q.Label == p.Label && q.Certificate.Equal(p.Certificate) }
		if !slices.ContainsFunc(pairs, same) {
			pairs = append(pairs, p)
		}
	}
	r.Personal = append(slices.DeleteFunc(r.Personal, func(old Personal) bool {
		return slices.ContainsFunc(pairs, func(p Personal) bool { return strings.EqualFold(p.Label, old.Label) })
	}), pairs...)
	for _, item := range items {
		c := item.Certificate
		hasKey := func(p Personal) bool { return Certifies(c, p.Key) }
		if c != nil && !slices.ContainsFunc(r.Trusted, c.Equal) && !slices.ContainsFunc(pairs, hasKey) {
			r.Trusted = append(r.Trusted, c)
		}
	}
	return nil
}

// DefaultLabel is MQ's label for the certificate of a queue manager or a user.
func DefaultLabel(owner string) string { return "ibmwebspheremq" + strings.ToLower(owner) }

// Find returns the personal certificate that has a label, in any case. With no label it is the one
// with the owner's default label, or the only one. An only one that has no label answers to any.
func (r *Repository) Find(label, owner string) (Personal, error) {
	wanted := cmp.Or(label, DefaultLabel(owner))
	var labels []string
	for _, p := range r.Personal {
		if strings.EqualFold(p.Label, wanted) || len(r.Personal) == 1 && (label == "" || p.Label == "") {
			return p, nil
		}
		labels = append(labels, p.Label)
	}
	switch {
	case len(labels) == 0:
		return Personal{}, fmt.Errorf("%s holds no certificate with a private key: "+
			"add one with troika-tls issue or troika-tls import", r.Path)
	case label == "":
		return Personal{}, fmt.Errorf("%s holds several certificates with keys: choose one of the labels %q", r.Path, labels)
	}
	return Personal{}, fmt.Errorf("%s has no certificate labelled %q: choose one of %q, or add it with troika-tls",
		r.Path, label, labels)
}

func selfSigned(c *x509.Certificate) bool { return bytes.Equal(c.RawSubject, c.RawIssuer) }

// maxChain bounds the certificates that are sent to a peer, or taken from one.
const maxChain = 10

// IssuerOf returns the trusted certificate that signed c and lasts longest, or nil.
func (r *Repository) IssuerOf(c *x509.Certificate) (issuer *x509.Certificate) {
	for _, t := range r.Trusted {
		lastsLonger := issuer == nil || t.NotAfter.After(issuer.NotAfter)
		if lastsLonger && bytes.Equal(t.RawSubject, c.RawIssuer) && c.CheckSignatureFrom(t) == nil {
			issuer = t
		}
	}
	return issuer
}

// chain returns a certificate and the intermediate authorities above it.
func (r *Repository) chain(c *x509.Certificate) [][]byte {
	chain := [][]byte{c.Raw}
	for c = r.IssuerOf(c); c != nil && !selfSigned(c) && len(chain) < maxChain; c = r.IssuerOf(c) {
		chain = append(chain, c.Raw)
	}
	return chain
}
