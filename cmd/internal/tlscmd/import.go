package tlscmd

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/pki"
)

var importFiles = cli.Command{
	Name:    "import",
	Verb:    true,
	Usage:   "[--label LABEL] REPOSITORY FILE...",
	Summary: "Add certificates and keys from PEM, DER, PKCS#7, PKCS#12 or JKS files.",
	Help: repositoryHelp + `
A certificate is paired with its key from the files, from a request or from the repository.
Authorities and self-signed certificates that have no key are trusted, and so are keytool's trusted entries.
` + passwordHelp,
	Run: runImport,
}

const maxImports = 1000

func runImport(_ context.Context, call *cli.Call) error {
	label := call.Flags.String("label", "",
		"the `LABEL` of the certificate that has a key, in place of any that it comes with")
	operands, err := call.Parse(2, 1+maxImports)
	if err != nil {
		return err
	}
	var items []pki.Item
	for _, file := range operands[1:] {
		more, err := withPassword(call, file,
			func(password string) ([]pki.Item, error) { return pki.ReadItems(file, password) })
		if err != nil {
			return err
		}
		items = append(items, more...)
	}
	var result *pki.Repository
	path, err := change(operands[0], func(r *pki.Repository) error {
		if other, _ := pki.Locate(operands[0]); !slices.ContainsFunc(operands[1:],
			func(file string) bool { return sameFile(file, other) }) {
			if err := refuseToHideRepository(r); err != nil {
				return err
			}
		}
		result = r
		return merge(r, items, *label)
	})
	if err != nil {
		return err
	}
	printRepository(call, result, 0)
	return inDirectoryOf(path, func() error { return dropCertifiedKeys(result) })
}

// merge adds items to a repository, unless they would leave a key or a certificate alone.
func merge(r *pki.Repository, items []pki.Item, label string) error {
	known, err := readPending(r.Path)
	if err != nil {
		return err
	}
	for _, p := range r.Personal {
		known = append(known, pki.Item{Label: p.Label, Key: p.Key})
	}
	for _, key := range known {
		if slices.ContainsFunc(items, func(item pki.Item) bool { return certifies(item, key) }) {
			items = append(items, key)
		}
	}
	incoming := new(pki.Repository)
	if err := incoming.Add(items); err != nil {
		return err
	}
	if err := chooseLabel(r, incoming, label); err != nil {
		return err
	}
	for _, p := range incoming.Personal {
		if pki.OnlySigns(p.Certificate) {
			return fmt.Errorf("the private key of the authority '%s' must stay out of key repositories: import its .crt file",
				pki.SubjectName(p.Certificate))
		}
		if err := pki.Current(p.Certificate); err != nil && len(incoming.Personal) == 1 {
			return err
		}
	}
	for _, c := range incoming.Trusted {
		marked := slices.ContainsFunc(items, func(item pki.Item) bool { return item.Trusted && c.Equal(item.Certificate) })
		if !marked && !c.IsCA && !bytes.Equal(c.RawSubject, c.RawIssuer) {
			return fmt.Errorf("the certificate '%s' matches no private key in the files, in %s or in %s: "+
				"import it with its key, or where its request was made",
				pki.SubjectName(c), r.Path, pendingPath(r.Path))
		}
	}
	return r.Add(incoming.Items())
}

func certifies(certificate, key pki.Item) bool {
	return certificate.Certificate != nil && key.Key != nil && pki.Certifies(certificate.Certificate, key.Key)
}

// chooseLabel sets the label of a single imported certificate, and so decides which one it replaces. If it has no
// label, and the repository holds only one certificate, it takes that one's.
func chooseLabel(r, incoming *pki.Repository, label string) error {
	// A key that came twice, once with its label, is one key.
	incoming.Personal = slices.DeleteFunc(slices.Clone(incoming.Personal), func(p pki.Personal) bool {
		return p.Label == "" && slices.ContainsFunc(incoming.Personal,
			func(q pki.Personal) bool { return q.Label != "" && q.Certificate.Equal(p.Certificate) })
	})
	if len(incoming.Personal) != 1 {
		if label != "" {
			return fmt.Errorf("--label needs exactly one certificate with a key, and the files hold %d", len(incoming.Personal))
		}
		return nil
	}
	p := &incoming.Personal[0]
	p.Label = cmp.Or(label, p.Label)
	switch {
	case p.Label != "" || len(r.Personal) == 0:
	case len(r.Personal) == 1:
		p.Label = r.Personal[0].Label
	default:
		return fmt.Errorf("%s holds several certificates with keys: say with --label which one this is", r.Path)
	}
	return nil
}

// dropCertifiedKeys forgets the pending keys that the repository holds now.
func dropCertifiedKeys(r *pki.Repository) error {
	keys, err := readPending(r.Path)
	left := slices.DeleteFunc(slices.Clone(keys), func(key pki.Item) bool {
		return slices.ContainsFunc(r.Items(), func(item pki.Item) bool { return certifies(item, key) })
	})
	if err != nil || len(left) == len(keys) {
		return err
	}
	return writePending(r.Path, left)
}
