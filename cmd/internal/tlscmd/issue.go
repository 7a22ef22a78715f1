package tlscmd

import (
	"context"
	"crypto/rsa"
	"crypto/x509"
	"time"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/pki"
)

var issue = cli.Command{
	Name:    "issue",
	Verb:    true,
	Usage:   "--ca CA " + identityUsage + " [--days N] REPOSITORY",
	Summary: "Put a new key and certificate in a key repository, and trust their authority.",
	Help:    repositoryHelp + "\nIt is made if need be. A certificate with the same label is replaced.",
	Run:     runIssue,
}

var renew = cli.Command{
	Name:    "renew",
	Verb:    true,
	Usage:   "--ca CA [--label LABEL] [--days N] REPOSITORY",
	Summary: "Replace a certificate by one with the same names and a new key.",
	Help: repositoryHelp + "\nThe authority may be a new one. " +
		"Every peer must trust it before the certificate is put to use.",
	Run: runRenew,
}

// A signing is one certificate's way from an authority into a repository.
type signing struct {
	call      *cli.Call
	stem      string
	authority pki.Authority
	above     []*x509.Certificate
	until     time.Time
	made      pki.Personal
}

func daysFlag(call *cli.Call) *int {
	return call.Flags.Int("days", 397, "it lasts `N` days, or as long as the authority")
}

// parseSigning adds the flags that issue and renew share, and reads the arguments.
func parseSigning(call *cli.Call) (*signing, error) {
	ca := call.Flags.String("ca", "", "the authority `CA` signs it")
	days := daysFlag(call)
	operands, err := call.Parse(1, 1)
	if err != nil {
		return nil, err
	}
	s := &signing{call: call, stem: operands[0]}
	if s.until, err = until(call, *days); err != nil {
		return nil, err
	}
	s.authority, s.above, err = openAuthority(call, *ca)
	return s, err
}

func (s *signing) addTo(r *pki.Repository, template *x509.Certificate, label string, useRSA bool) (err error) {
	s.made.Label = label
	if s.made.Key, err = pki.NewKey(useRSA); err != nil {
		return err
	}
	if s.made.Certificate, err = s.authority.Issue(template, s.made.Key, s.until); err != nil {
		return err
	}
	items := append(s.made.Items(), pki.Item{Certificate: s.authority.Certificate})
	for _, c := range s.above {
		items = append(items, pki.Item{Certificate: c})
	}
	return r.Add(items)
}

func (s *signing) save(alter func(*pki.Repository) error) error {
	path, err := change(s.stem, alter)
	if err == nil {
		c := s.made.Certificate
		s.call.Printf("%s: '%s' is valid until %s.\n", path, pki.SubjectName(c), pki.Date(c.NotAfter))
	}
	return err
}

func runIssue(_ context.Context, call *cli.Call) error {
	id := identityFlags(call)
	s, err := parseSigning(call)
	if err != nil {
		return err
	}
	template, err := id.template(call)
	if err != nil {
		return err
	}
	return s.save(func(r *pki.Repository) error {
		if err := refuseToHideRepository(r); err != nil {
			return err
		}
		return s.addTo(r, template, id.label, *id.rsa)
	})
}

func runRenew(_ context.Context, call *cli.Call) error {
	label := call.Flags.String("label", "", "the `LABEL` of the certificate, if there are several")
	s, err := parseSigning(call)
	if err != nil {
		return err
	}
	if _, err := pki.Locate(s.stem); err != nil {
		return err
	}
	return s.save(func(r *pki.Repository) error {
		if err := refuseToHideRepository(r); err != nil {
			return err
		}
		old, err := r.Find(*label, "")
		if err != nil {
			return err
		}
		return s.addTo(r, pki.TemplateLike(old.Certificate), old.Label, isRSA(old))
	})
}

func isRSA(p pki.Personal) bool {
	_, ok := p.Key.(*rsa.PrivateKey)
	return ok
}
