package tlscmd

import (
	"context"
	"crypto/x509"
	"fmt"
	"slices"
	"strings"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/pki"
)

var remove = cli.Command{
	Name:    "remove",
	Verb:    true,
	Usage:   "(--trusted FILE | --label LABEL) REPOSITORY",
	Summary: "Stop trusting an authority, or remove a certificate and its key.",
	Help:    repositoryHelp,
	Run:     runRemove,
}

func runRemove(_ context.Context, call *cli.Call) error {
	trusted := call.Flags.String("trusted", "", "remove the trusted certificates that are in `FILE`")
	label := call.Flags.String("label", "", "remove the certificate that has `LABEL`, and its key")
	operands, err := call.Parse(1, 1)
	if err != nil {
		return err
	}
	if (*trusted == "") == (*label == "") {
		return call.Usagef("give either --trusted or --label")
	}
	if _, err := pki.Locate(operands[0]); err != nil {
		return err
	}
	var result *pki.Repository
	_, err = change(operands[0], func(r *pki.Repository) (err error) {
		before := len(r.Items())
		result = r
		if *trusted != "" {
			err = distrust(r, *trusted)
		} else {
			r.Personal = slices.DeleteFunc(r.Personal, func(p pki.Personal) bool { return strings.EqualFold(p.Label, *label) })
		}
		switch left := len(r.Items()); {
		case err != nil:
			return err
		case left == before:
			return fmt.Errorf("%s holds no such certificate: troika-tls show lists what it holds", r.Path)
		case left == 0:
			return fmt.Errorf("nothing would be left in %s: delete the file instead", r.Path)
		}
		return nil
	})
	if err == nil {
		printRepository(call, result, 0)
	}
	return err
}

func distrust(r *pki.Repository, file string) error {
	items, err := pki.ReadItems(file, "")
	if err != nil {
		return err
	}
	before := *r
	r.Trusted = slices.DeleteFunc(slices.Clone(r.Trusted), func(c *x509.Certificate) bool {
		return slices.ContainsFunc(items, func(item pki.Item) bool { return c.Equal(item.Certificate) })
	})
	for _, p := range r.Personal {
		if before.IssuerOf(p.Certificate) != nil && r.IssuerOf(p.Certificate) == nil {
			return fmt.Errorf("that authority has signed '%s' in %s: renew that with the new authority first",
				pki.SubjectName(p.Certificate), r.Path)
		}
	}
	return nil
}
