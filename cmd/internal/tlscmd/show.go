package tlscmd

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/pki"
)

var show = cli.Command{
	Name:    "show",
	Verb:    true,
	Usage:   "[--days N] REPOSITORY...",
	Summary: "List the certificates in key repositories, and when they expire.",
	Help: "The exit code is 3 if a certificate is out of date or ends within --days, " +
		"and 1 if a repository cannot be read.\n" +
		passwordHelp,
	Run: runShow,
}

const (
	day          = 24 * time.Hour
	exitExpiring = 3
)

func runShow(_ context.Context, call *cli.Call) error {
	days := call.Flags.Int("days", int(pki.WarnBefore/day), "mark the certificates that end within `N` days")
	stems, err := call.Parse(1, maxImports)
	if err != nil {
		return err
	}
	if *days < 0 || *days > maxDays {
		return call.Usagef("--days is %d: use 0 to %d", *days, maxDays)
	}
	var failures []error
	expiring := false
	for _, stem := range stems {
		r, err := withPassword(call, stem, func(password string) (*pki.Repository, error) { return pki.Open(stem, password) })
		if err != nil {
			failures = append(failures, err)
			continue
		}
		expiring = printRepository(call, r, time.Duration(*days)*day) || expiring
		warnings, err := r.RevocationWarnings()
		for _, warning := range warnings {
			call.Printf("  Warning: %s.\n", warning)
		}
		if err != nil {
			failures = append(failures, err)
		}
	}
	if len(failures) == 0 && expiring {
		return cli.Exit(exitExpiring, nil)
	}
	return errors.Join(failures...)
}

// printRepository reports whether any certificate is out of date, or ends within notice.
func printRepository(call *cli.Call, r *pki.Repository, notice time.Duration) (expiring bool) {
	call.Printf("%s\n", r.Path)
	detail := func(name, format string, args ...any) {
		call.Printf("    %-9s %s\n", name, fmt.Sprintf(format, args...))
	}
	expiry := func(c *x509.Certificate) {
		text, urgent := lifeLeft(c, notice)
		detail("expires", "%s (%s)", pki.Date(c.NotAfter), text)
		expiring = expiring || urgent
	}
	for _, p := range r.Personal {
		c := p.Certificate
		call.Printf("  personal    %s\n", pki.SubjectName(c))
		if p.Label != "" {
			detail("label", "%s", strings.Trim(fmt.Sprintf("%q", p.Label), `"`))
		}
		if names := alternativeNames(c); len(names) > 0 {
			detail("names", "%s", strings.Trim(fmt.Sprintf("%q", strings.Join(names, ", ")), `"`))
		}
		detail("key", "%s", c.PublicKeyAlgorithm)
		detail("issuer", "%s", pki.Issuer(c))
		expiry(c)
	}
	for _, c := range r.Trusted {
		call.Printf("  trusted     %s\n", pki.SubjectName(c))
		expiry(c)
	}
	if r.Exposed {
		call.Printf("  Warning: any user can read its private key. Run chmod 600 on it.\n")
	}
	return expiring
}

func alternativeNames(c *x509.Certificate) []string {
	names := append(pki.Instances(c), c.DNSNames...)
	for _, ip := range c.IPAddresses {
		names = append(names, ip.String())
	}
	return names
}

func lifeLeft(c *x509.Certificate, notice time.Duration) (text string, urgent bool) {
	switch left := time.Until(c.NotAfter); {
	case left < 0:
		return "EXPIRED", true
	case time.Now().Before(c.NotBefore):
		return "NOT VALID before " + pki.Date(c.NotBefore), true
	case left < notice:
		return fmt.Sprintf("SOON: days left: %d", left/day), true
	default:
		return fmt.Sprintf("days left: %d", left/day), false
	}
}
