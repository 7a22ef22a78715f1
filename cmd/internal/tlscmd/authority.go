package tlscmd

import (
	"context"
	"crypto/rand"
	"crypto/x509"
	"fmt"
	"os"
	"time"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/pki"
)

var authority = cli.Command{
	Name:    "ca",
	Verb:    true,
	Usage:   "[--subject NAME] [--days N] [--rsa] CA",
	Summary: "Make a certificate authority.",
	Help:    "CA.pem holds its private key, and belongs on no queue manager's host. CA.crt is for everyone.",
	Run:     runAuthority,
}

const authorityDays, maxDays = 3650, 36500

// until returns the end of a certificate that lasts some days from now.
func until(call *cli.Call, days int) (time.Time, error) {
	if days < 1 || days > maxDays {
		return time.Time{}, call.Usagef("--days is %d: use 1 to %d", days, maxDays)
	}
	return time.Now().AddDate(0, 0, days), nil
}

func rsaFlag(call *cli.Call) *bool {
	return call.Flags.Bool("rsa", false, "make an RSA key, as the ECDHE_RSA CipherSpecs need, rather than an ECDSA one")
}

func runAuthority(_ context.Context, call *cli.Call) error {
	subject := call.Flags.String("subject", "", "its distinguished `NAME`, by default CN=Troika CA and a random part")
	days := call.Flags.Int("days", authorityDays, "it lasts `N` days")
	useRSA := rsaFlag(call)
	operands, err := call.Parse(1, 1)
	if err != nil {
		return err
	}
	return makeAuthority(call, operands[0], *subject, *days, *useRSA)
}

func makeAuthority(call *cli.Call, stem, subject string, days int, useRSA bool) error {
	end, err := until(call, days)
	if err != nil {
		return err
	}
	if subject == "" {
		subject = "CN=Troika CA " + rand.Text()[:6]
	}
	name, err := pki.ParseName(subject)
	if err != nil {
		return call.Usagef("--subject: %v", err)
	}
	path, err := pemPath(stem)
	if err != nil {
		return err
	}
	key, err := pki.NewKey(useRSA)
	if err != nil {
		return err
	}
	a, err := pki.NewAuthority(name.PKIX(), key, end)
	if err != nil {
		return err
	}
	certificate := pki.Stem(path) + ".crt"
	err = inDirectoryOf(path, func() error {
		for _, file := range []string{path, certificate} {
			if _, err := os.Lstat(file); err == nil {
				return fmt.Errorf("%s exists, and an authority is never overwritten: choose another name", file)
			}
		}
		if err := writeItems(path, pki.Personal(a).Items(), private); err != nil {
			return err
		}
		return writeItems(certificate, []pki.Item{{Certificate: a.Certificate}}, public)
	})
	if err == nil {
		call.Printf("Made the authority '%s', valid until %s.\nKeep %s secret. Its certificate is %s.\n",
			name, pki.Date(end), path, certificate)
	}
	return err
}

// openAuthority returns an authority, and the certificates of those above it.
func openAuthority(call *cli.Call, stem string) (pki.Authority, []*x509.Certificate, error) {
	if stem == "" {
		return pki.Authority{}, nil, call.Usagef(
			"--ca is missing: name an authority from troika-tls ca, or use troika-tls request")
	}
	if _, err := pki.Locate(stem); err != nil {
		return pki.Authority{}, nil, fmt.Errorf(
			"the authority %s cannot be found: check the path and its permissions, or make it with troika-tls ca", stem)
	}
	r, err := withPassword(call, stem, func(password string) (*pki.Repository, error) { return pki.Open(stem, password) })
	if err != nil {
		return pki.Authority{}, nil, err
	}
	if len(r.Personal) != 1 {
		return pki.Authority{}, nil, fmt.Errorf("%s must hold one private key to sign with, and holds %d: "+
			"name the .pem file from troika-tls ca", r.Path, len(r.Personal))
	}
	return pki.Authority(r.Personal[0]), r.Trusted, nil
}
