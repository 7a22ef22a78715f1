package tlscmd

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/pki"
)

var group = cli.Command{
	Name:    "group",
	Verb:    true,
	Usage:   "[--ca CA] [--days N] [--rsa] QMGR INSTANCE[=HOSTS] INSTANCE[=HOSTS] INSTANCE[=HOSTS]",
	Summary: "Make the key repositories of a Native HA group's three instances.",
	Help: `Each is INSTANCE.pem in the current directory. The authority is made too, unless it exists.
HOSTS, separated by commas, are for clients that check a host's name.`,
	Run: runGroup,
}

func runGroup(_ context.Context, call *cli.Call) error {
	ca := call.Flags.String("ca", "ca", "the authority `CA` signs them")
	days, useRSA := daysFlag(call), rsaFlag(call)
	operands, err := call.Parse(1+config.GroupSize, 1+config.GroupSize)
	if err != nil {
		return err
	}
	end, err := until(call, *days)
	if err != nil {
		return err
	}
	paths, templates, err := planGroup(call, *ca, operands[0], operands[1:])
	if err != nil {
		return err
	}
	if _, err = pki.Locate(*ca); errors.Is(err, fs.ErrNotExist) {
		err = makeAuthority(call, *ca, "", authorityDays, *useRSA)
	}
	if err != nil {
		return err
	}
	s := &signing{call: call, until: end}
	if s.authority, s.above, err = openAuthority(call, *ca); err != nil {
		return err
	}
	for n, template := range templates {
		s.stem = paths[n]
		err := s.save(func(r *pki.Repository) error { return s.addTo(r, template, pki.DefaultLabel(operands[0]), *useRSA) })
		if err != nil {
			return err
		}
	}
	call.Printf("Move each file to its instance's host as ssl/key.pem beside qm.ini, with troika-tls import,\n" +
		"and set KeyRepository=ssl/key in NativeHALocalInstance.\n")
	return nil
}

// planGroup checks all three instances before anything is written.
func planGroup(call *cli.Call, ca, qmgr string, instances []string) (paths []string, templates []*x509.Certificate,
	err error) {
	for _, operand := range instances {
		name, hosts, _ := strings.Cut(operand, "=")
		if err := config.CheckInstanceName(name); err != nil {
			return nil, nil, call.Usagef("%v", err)
		}
		template, err := (&identity{qmgr: qmgr, instance: name, hosts: splitHosts(hosts)}).template(call)
		if err != nil {
			return nil, nil, err
		}
		path := strings.ReplaceAll(name, "/", "_") + ".pem"
		if slices.Contains(paths, path) || filepath.Clean(pki.Stem(ca)) == pki.Stem(path) {
			return nil, nil, call.Usagef("%s would be written twice: give each instance and the authority its own name", path)
		}
		if _, err := pki.Locate(path); !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, fmt.Errorf("%s exists: use troika-tls renew, or another directory", path)
		}
		paths, templates = append(paths, path), append(templates, template)
	}
	return paths, templates, nil
}
