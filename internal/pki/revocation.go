package pki

import (
	"bytes"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/troika-mq/troika/internal/ccsid"
)

const (
	// CRLExtension marks the revocation lists in a key repository's directory.
	CRLExtension = ".crl"
	// maxCRLBytes bounds those files together. It holds some 400,000 certificates.
	maxCRLBytes = 16 << 20
	// removeFromCRL is the reason code with which a delta list lifts a hold.
	removeFromCRL = 8
	crlBlock      = "X509 CRL"
)

// ErrRevoked marks the refusal of a revoked certificate.
var ErrRevoked = errors.New("revoked")

// A crl is one revocation list, without its entries.
type crl struct {
	path string
	list *x509.RevocationList
}

// A certificateID is unique among the certificates of honest authorities.
type certificateID struct{ issuer, serial string }

// revocations holds the lists beside one key repository.
type revocations struct {
	repository *Repository
	lists      []*crl
	listing    map[certificateID][]*crl
	// unlisted says why the directory could not be searched for them.
	unlisted error
}

func readRevocations(repository *Repository) (*revocations, error) {
	r, dir := &revocations{repository: repository, listing: map[certificateID][]*crl{}}, filepath.Dir(repository.Path)
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrPermission) { // A client may be given one file in a directory that is closed to it.
		r.unlisted, err = err, nil
	}
	room := int64(maxCRLBytes)
	for _, entry := range entries {
		name := strings.TrimSuffix(strings.ToLower(entry.Name()), ".pem")
		if filepath.Ext(name) != CRLExtension || strings.HasPrefix(name, ".") {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		lists, size, err := readCRLs(path, room)
		if err != nil {
			return nil, err
		}
		room -= size
		for _, list := range lists {
			r.add(&crl{path, list})
		}
	}
	return r, err
}

func (r *revocations) add(l *crl) {
	issuer := string(l.list.RawIssuer)
	for _, entry := range l.list.RevokedCertificateEntries {
		if id := (certificateID{issuer, entry.SerialNumber.Text(16)}); entry.ReasonCode != removeFromCRL {
			r.listing[id] = append(r.listing[id], l)
		}
	}
	l.list = &x509.RevocationList{ // what checking its signature and its age needs
		RawTBSRevocationList: l.list.RawTBSRevocationList, RawIssuer: l.list.RawIssuer, NextUpdate: l.list.NextUpdate,
		Signature: l.list.Signature, SignatureAlgorithm: l.list.SignatureAlgorithm,
	}
	r.lists = append(r.lists, l)
}

// ReadCRLs reads a file of any number of revocation lists, in DER or in PEM.
func ReadCRLs(path string) ([]*x509.RevocationList, error) {
	lists, _, err := readCRLs(path, maxCRLBytes)
	return lists, err
}

func readCRLs(path string, room int64) (lists []*x509.RevocationList, size int64, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, unreadable(err)
	}
	if !info.Mode().IsRegular() || info.Size() > room {
		return nil, 0, fmt.Errorf("%s is not a regular file, or takes the revocation lists past %d MB", path, maxCRLBytes>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, 0, unreadable(err)
	}
	if lists, err = decodeCRLs(data); err != nil {
		return nil, 0, fmt.Errorf("%s is not a revocation list of version 2 in PEM or DER (%w): replace or remove it",
			path, err)
	}
	return lists, info.Size(), nil
}

// decodeCRLs reads all of data or fails, since a list that is passed over would let its certificates in.
func decodeCRLs(data []byte) (lists []*x509.RevocationList, err error) {
	for {
		list, err := x509.ParseRevocationList(data) // It ignores whatever follows the first list.
		if err != nil {
			more, err := decodePEMCRLs(data, err)
			return append(lists, more...), err
		}
		lists = append(lists, list)
		if data = bytes.TrimLeft(data[len(list.Raw):], " \t\r\n"); len(data) == 0 {
			return lists, nil
		}
	}
}

// decodePEMCRLs returns notDER if data has no list in PEM either.
func decodePEMCRLs(data []byte, notDER error) (lists []*x509.RevocationList, err error) {
	text := []byte(ccsid.FileText(data))
	begun := bytes.Count(text, []byte("-----BEGIN "+crlBlock))
	switch {
	case begun == 0:
		return nil, notDER
	case bytes.IndexByte(text, 0) >= 0: // Every signature in DER has this byte.
		return nil, errors.New("it has binary data among its PEM blocks, such as a list in DER")
	}
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == crlBlock {
			list, err := x509.ParseRevocationList(block.Bytes)
			if err != nil {
				return nil, err
			}
			lists = append(lists, list)
		}
	}
	if len(lists) < begun {
		return nil, errors.New("a PEM block is damaged or cut short")
	}
	return lists, nil
}

func (l *crl) isFrom(authority *x509.Certificate) bool {
	return bytes.Equal(authority.RawSubject, l.list.RawIssuer) && l.list.CheckSignatureFrom(authority) == nil
}

// check refuses a chain if its authorities have revoked one of its certificates, or one above them in the
// repository: an intermediate authority that is trusted there ends a verified chain, but can be revoked all the same.
func (r *revocations) check(chain []*x509.Certificate) error {
	if len(r.listing) == 0 {
		return nil
	}
	links := slices.Clone(chain)
	for n := 0; n < len(links); n++ {
		if above := r.repository.IssuerOf(links[n]); above != nil && !slices.ContainsFunc(links, above.Equal) {
			links = append(links, above)
		}
	}
	for _, link := range links {
		for _, l := range r.listing[certificateID{string(link.RawIssuer), link.SerialNumber.Text(16)}] {
			if slices.ContainsFunc(links, l.isFrom) || slices.ContainsFunc(r.repository.Trusted, l.isFrom) {
				return fmt.Errorf("%s is %w by %s: issue a new one", describe(link), ErrRevoked, l.path)
			}
		}
	}
	return nil
}

// RevocationWarnings returns what Credential.Warnings would say of the revocation lists beside the repository.
func (r *Repository) RevocationWarnings() ([]string, error) {
	lists, err := readRevocations(r)
	if err != nil {
		return nil, err
	}
	return lists.warnings(), nil
}

// warnings name the lists that may let a revoked certificate through, and own certificates that are revoked.
func (r *revocations) warnings() (warnings []string) {
	if err := r.unlisted; err != nil {
		warnings = append(warnings, fmt.Sprintf("no revocation lists can be looked for (%v): run chmod u+r on it", err))
	}
	for _, l := range r.lists {
		named := func(t *x509.Certificate) bool { return bytes.Equal(t.RawSubject, l.list.RawIssuer) }
		switch trusted, due := r.repository.Trusted, l.list.NextUpdate; {
		case slices.ContainsFunc(trusted, named) && !slices.ContainsFunc(trusted, l.isFrom):
			warnings = append(warnings, l.path+" revokes nothing, since its authority's signature is not valid: replace it")
		case !due.IsZero() && time.Now().After(due):
			warnings = append(warnings,
				fmt.Sprintf("%s was due for an update on %s: fetch the current list from its authority", l.path, Date(due)))
		}
	}
	for _, p := range r.repository.Personal {
		if err := r.check([]*x509.Certificate{p.Certificate}); err != nil {
			warnings = append(warnings, r.repository.Path+": "+err.Error())
		}
	}
	return warnings
}

// Revoke returns, as PEM, a list of some certificates and of all that the authority's earlier lists name. It is valid
// for as long as the authority, since nothing would sign it again.
func (a Authority) Revoke(earlier []*x509.RevocationList, certificates ...*x509.Certificate) ([]byte, error) {
	now := time.Now()
	list := &x509.RevocationList{Number: big.NewInt(now.UnixMicro()), ThisUpdate: now, NextUpdate: a.Certificate.NotAfter}
	for _, old := range earlier {
		if err := old.CheckSignatureFrom(a.Certificate); err != nil {
			return nil, fmt.Errorf("the present list is not this authority's: %w", err)
		}
		list.RevokedCertificateEntries = append(list.RevokedCertificateEntries, old.RevokedCertificateEntries...)
	}
	for _, c := range certificates {
		if c.CheckSignatureFrom(a.Certificate) != nil {
			return nil, fmt.Errorf("%s is not from this authority", describe(c))
		}
		same := func(entry x509.RevocationListEntry) bool { return entry.SerialNumber.Cmp(c.SerialNumber) == 0 }
		if !slices.ContainsFunc(list.RevokedCertificateEntries, same) {
			list.RevokedCertificateEntries = append(list.RevokedCertificateEntries,
				x509.RevocationListEntry{SerialNumber: c.SerialNumber, RevocationTime: now})
		}
	}
	der, err := x509.CreateRevocationList(rand.Reader, list, a.Certificate, a.Key)
	return pem.EncodeToMemory(&pem.Block{Type: crlBlock, Bytes: der}), err
}
