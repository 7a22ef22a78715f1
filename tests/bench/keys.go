package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/troika-mq/troika/internal/pki"
	"github.com/troika-mq/troika/tools/localgroup"
)

// keys are the certificates of a run with TLS. All systems use the same ones.
type keys struct {
	// These name PEM files. A node's has its key, its certificate and the authority's.
	authority string
	nodes     [nodes]string
	roots     *x509.CertPool
}

func makeKeys(dir string) (*keys, error) {
	until := time.Now().AddDate(1, 0, 0)
	key, err := pki.NewKey(false)
	if err != nil {
		return nil, err
	}
	authority, err := pki.NewAuthority(pkix.Name{CommonName: "bench"}, key, until)
	if err != nil {
		return nil, err
	}
	k, trusted := &keys{authority: filepath.Join(dir, "authority.pem"), roots: x509.NewCertPool()},
		pki.Item{Certificate: authority.Certificate}
	k.roots.AddCert(authority.Certificate)
	for node, name := range localgroup.InstanceNames {
		if key, err = pki.NewKey(false); err != nil {
			return nil, err
		}
		certificate, err := authority.Issue(pki.QueueManagerTemplate("QM1", name, []string{"127.0.0.1", "localhost"}), key,
			until)
		if err != nil {
			return nil, err
		}
		k.nodes[node] = filepath.Join(dir, name+".pem")
		if err := writePEM(k.nodes[node], pki.Item{Key: key}, pki.Item{Certificate: certificate}, trusted); err != nil {
			return nil, err
		}
	}
	return k, writePEM(k.authority, trusted)
}

func writePEM(path string, items ...pki.Item) error {
	text, err := pki.Encode(items)
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}

// client returns a client's settings, or nil for a run without TLS.
func (k *keys) client() *tls.Config {
	if k == nil {
		return nil
	}
	return &tls.Config{RootCAs: k.roots}
}

// dial connects with TLS unless config is nil.
func dial(ctx context.Context, address string, config *tls.Config) (net.Conn, error) {
	if config == nil {
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}
	return (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", address)
}
