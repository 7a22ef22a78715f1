package tlscmd

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/pki"
)

var revoke = cli.Command{
	Name:    "revoke",
	Verb:    true,
	Usage:   "--ca CA FILE...",
	Summary: "Add certificates to an authority's revocation list.",
	Help: `FILE is a certificate, or a key repository with one. The list is CA.crl.
Copy it beside each key repository, and run REFRESH SECURITY TYPE(SSL).`,
	Run: runRevoke,
}

func runRevoke(_ context.Context, call *cli.Call) error {
	ca := call.Flags.String("ca", "", "the authority `CA` that signed them")
	files, err := call.Parse(1, math.MaxInt)
	if err != nil {
		return err
	}
	a, _, err := openAuthority(call, *ca)
	if err != nil {
		return err
	}
	certificates := make([]*x509.Certificate, len(files))
	for n, file := range files {
		if certificates[n], err = holderOf(call, file); err != nil {
			return err
		}
	}
	path := pki.Stem(*ca) + pki.CRLExtension
	err = inDirectoryOf(path, func() error {
		earlier, err := pki.ReadCRLs(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		content, err := a.Revoke(earlier, certificates...)
		if err != nil {
			return err
		}
		return writeFile(path, content, public)
	})
	if err != nil {
		return err
	}
	for _, c := range certificates {
		call.Printf("Revoked '%s'.\n", pki.Subject(c))
	}
	call.Printf("Copy %s beside each key repository, and run REFRESH SECURITY TYPE(SSL).\n", filepath.Clean(path))
	return nil
}

// holderOf returns the one certificate in a file that is not an authority's.
func holderOf(call *cli.Call, file string) (*x509.Certificate, error) {
	r, err := withPassword(call, file, func(password string) (*pki.Repository, error) { return pki.Open(file, password) })
	if err != nil {
		return nil, err
	}
	var found []*x509.Certificate
	for _, item := range r.Items() {
		if c := item.Certificate; c != nil && !c.IsCA {
			found = append(found, c)
		}
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("%s holds %d certificates besides its authorities: name a file with one", r.Path, len(found))
	}
	return found[0], nil
}
