package tlscmd

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/pki"
)

var request = cli.Command{
	Name:    "request",
	Verb:    true,
	Usage:   "[" + identityUsage + "] REPOSITORY > FILE.csr",
	Summary: "Make a key, and print a request that another authority certify it.",
	Help: repositoryHelp + `
The key waits in REPOSITORY.pending until troika-tls import brings the answer. Without --qmgr or
--client, the request has the names of the certificate that the repository holds.`,
	Run: runRequest,
}

// pendingPath holds the keys whose requests have not been answered.
func pendingPath(repository string) string { return pki.Stem(repository) + ".pending" }

func readPending(repository string) ([]pki.Item, error) {
	keys, err := pki.ReadItems(pendingPath(repository), "")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return keys, err
}

func writePending(repository string, keys []pki.Item) error {
	if len(keys) == 0 {
		return os.Remove(pendingPath(repository))
	}
	return writeItems(pendingPath(repository), keys, private)
}

func runRequest(_ context.Context, call *cli.Call) error {
	id := identityFlags(call)
	operands, err := call.Parse(1, 1)
	if err != nil {
		return err
	}
	path, err := pemPath(operands[0])
	if err != nil {
		return err
	}
	template, err := id.templateOrPresent(call, path)
	if err != nil {
		return err
	}
	key, err := pki.NewKey(*id.rsa)
	if err != nil {
		return err
	}
	text, err := pki.Request(template, key)
	if err != nil {
		return err
	}
	// An earlier request may yet be answered, so its key stays.
	if err := inDirectoryOf(path, func() error {
		keys, err := readPending(path)
		if err != nil {
			return err
		}
		return writePending(path, append(keys, pki.Item{Label: id.label, Key: key}))
	}); err != nil {
		return err
	}
	if _, err := call.Stdout.Write(text); err != nil {
		return err
	}
	fmt.Fprintf(call.Stderr, "The key is in %s. With the answer, run: troika-tls import %s CERTIFICATE AUTHORITY\n",
		pendingPath(path), operands[0])
	return nil
}

func (id *identity) templateOrPresent(call *cli.Call, path string) (*x509.Certificate, error) {
	r, err := openPEM(path)
	if err != nil {
		return nil, err
	}
	if id.named() || len(r.Personal) == 0 {
		return id.template(call)
	}
	present, err := r.Find(id.label, "")
	if err != nil {
		return nil, err
	}
	id.label, *id.rsa = present.Label, *id.rsa || isRSA(present)
	return pki.TemplateLike(present.Certificate), nil
}
