package mqi

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/troika-mq/troika/internal/ccdt"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/pki"
	"github.com/troika-mq/troika/internal/wire"
)

// A KeyRepository is as client.KeyRepository.
type KeyRepository struct{ Path, Password, Label, PeerName string }

// keys is a KeyRepository in use.
type keys struct {
	settings   pki.Settings
	peer       pki.Pattern
	peerName   string
	cipherSpec string // from a table, or empty for any
	holder     pki.Holder
}

// secure reports whether the dialer's links have TLS.
func (d *dialer) secure() bool { return d.TLS != nil || d.keys != nil }

// openKeys settles whether links have TLS, and reads the key repository.
func (d *dialer) openKeys() error {
	r := d.KeyRepository
	hasEntries := d.directory.cache != nil || d.Entry != nil
	switch given := r != (KeyRepository{}); {
	case d.KeysOnDemand && (hasEntries || d.Local):
		return nil
	case d.Local && (given || d.TLS != nil):
		return failure(mq.OptionsError, "a Local connection has no TLS")
	case d.TLS != nil && given:
		return failure(mq.OptionsError, "set TLS or KeyRepository, not both")
	case d.TLS != nil:
		d.TLS = d.TLS.Clone()
		return nil
	case d.Local:
		return nil
	}
	// With a table, MQSSLKEYR serves only the entries that ask for TLS.
	if r == (KeyRepository{}) && d.Process.Setting("TROIKA_SSLPEER") == "" &&
		(d.Process.Setting("MQSSLKEYR") == "" || hasEntries) {
		return nil
	}
	return d.loadKeys(ccdt.TLS{})
}

// loadKeys takes each setting from the program, the table's entry, the environment or mqclient.ini, in that order.
func (d *dialer) loadKeys(entry ccdt.TLS) error {
	r := d.KeyRepository
	k := &keys{cipherSpec: entry.CipherSpec,
		peerName: cmp.Or(r.PeerName, entry.PeerName, d.Process.Setting("TROIKA_SSLPEER")), settings: pki.Settings{
			Path:     d.Process.Path(cmp.Or(r.Path, d.Process.Setting("MQSSLKEYR"), d.ini.KeyRepository)),
			Password: cmp.Or(r.Password, d.Process.Getenv("MQKEYRPWD"), d.ini.KeyPassword),
			Label:    cmp.Or(r.Label, entry.Label, d.Process.Setting("MQCERTLABL"), d.ini.Label), Owner: userName(),
			Role: pki.Client,
		}}
	if k.settings.Path == "" {
		return failure(mq.KeyRepositoryError, "TLS is asked for, but no key repository is named; set MQSSLKEYR")
	}
	var err error
	if k.peer, err = pki.ParsePattern(k.peerName); err != nil {
		return &Error{Reason: mq.SSLPeerNameError, Err: err}
	}
	if err := k.holder.Reload(k.settings, nil); errors.Is(err, pki.ErrPassword) {
		return failure(mq.KeyRepositoryError, "%v; set MQKEYRPWD", err)
	} else if err != nil {
		return &Error{Reason: mq.KeyRepositoryError, Err: err}
	}
	d.keys = k
	return nil
}

// config reads the repository only when a queue manager has answered, so that a search among
// replicas costs nothing.
func (k *keys) config() *tls.Config {
	spec, _ := pki.ParseCipherSpec(k.cipherSpec) // the zero CipherSpec offers every suite
	own := func() *tls.Certificate { return k.holder.Credential().Own() }
	return spec.ClientConfig(own, func(state tls.ConnectionState) error {
		_ = k.holder.Reload(k.settings, nil) // after a failure the earlier keys stay in use
		if err := k.holder.Credential().Verify(state.PeerCertificates, pki.Server); err != nil {
			return err
		}
		return checkPeer(state, k.peer, k.peerName)
	})
}

func checkPeer(state tls.ConnectionState, pattern pki.Pattern, name string) error {
	if subject := pki.Subject(state.PeerCertificates[0]); !pattern.Matches(subject) {
		return fmt.Errorf("%w: its certificate is '%.300s', and '%s' is asked for", mq.SSLPeerNameMismatch, subject, name)
	}
	return nil
}

// forHost returns a copy of config that checks a host's name though it sends another in SNI.
func forHost(config *tls.Config, host string) *tls.Config {
	c := config.Clone()
	if config.InsecureSkipVerify {
		return c
	}
	c.InsecureSkipVerify, c.VerifyPeerCertificate = true, nil
	c.VerifyConnection = func(state tls.ConnectionState) (err error) {
		options := x509.VerifyOptions{DNSName: host, Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
		if config.Time != nil {
			options.CurrentTime = config.Time()
		}
		var raw [][]byte
		for _, certificate := range state.PeerCertificates {
			options.Intermediates.AddCert(certificate)
			raw = append(raw, certificate.Raw)
		}
		state.VerifiedChains, err = state.PeerCertificates[0].Verify(options)
		if err == nil && config.VerifyPeerCertificate != nil {
			err = config.VerifyPeerCertificate(raw, state.VerifiedChains)
		}
		if err == nil && config.VerifyConnection != nil {
			err = config.VerifyConnection(state)
		}
		return err
	}
	return c
}

func (d *dialer) tlsConfig(address string) (config *tls.Config) {
	host, _, _ := net.SplitHostPort(address)
	switch {
	case d.keys != nil:
		config = d.keys.config()
	case d.TLS.ServerName == "":
		config = forHost(d.TLS, host)
	default:
		return d.TLS
	}
	config.ServerName = pki.ServerName(d.Channel)
	if d.ini.HostInSNI {
		config.ServerName = host
	}
	return config
}

// protect puts TLS on a new socket, if the dialer has it. After an error the socket is closed.
func (d *dialer) protect(ctx context.Context, socket net.Conn, address string) (net.Conn, error) {
	if !d.secure() {
		return socket, nil
	}
	conn, err := pki.Connect(ctx, socket, d.tlsConfig(address))
	if err == nil {
		return conn, nil
	}
	_, network := errors.AsType[*net.OpError](err)
	switch at := d.display(address); {
	case pki.IsStandby(err):
		return nil, failure(mq.StandbyQMgr, "%s is not the active instance", at)
	case pki.Alert(err) != nil:
		return nil, refusedHandshake(at, err)
	case ctx.Err() != nil:
		return nil, failure(mq.HostNotAvailable, "%s does not answer", at)
	case network, errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, failure(mq.ConnectionBroken, "%s closed the connection", at)
	case errors.Is(err, mq.SSLPeerNameMismatch):
		return nil, failure(mq.SSLPeerNameMismatch,
			"%s%s", at, strings.TrimPrefix(err.Error(), mq.SSLPeerNameMismatch.Error()))
	default:
		return nil, &Error{Reason: mq.SSLInitializationError, Detail: fmt.Sprintf("%s: %v", at, err)}
	}
}

func refusedHandshake(address string, err error) *Error {
	return failure(mq.SSLInitializationError,
		"%s refused the TLS handshake (%v); its error log says why", address, pki.Alert(err))
}

// refusedTLS returns the error for a channel that wants other TLS than the link has.
func (l *link) refusedTLS(code wire.StatusCode) error {
	switch _, secure := l.socket.(pki.Conn); {
	case !secure:
		return failure(mq.SSLInitializationError, "the channel at %s needs TLS; set MQSSLKEYR to a key repository", l.address)
	case code == wire.StatusClientCertificate:
		return failure(mq.SSLInitializationError, "the channel at %s needs a client certificate", l.address)
	case code == wire.StatusPeerName:
		return failure(mq.SSLInitializationError,
			"the channel at %s does not accept the name in this client's certificate", l.address)
	default:
		return failure(mq.SSLInitializationError,
			"the channel at %s has no TLS, or another CipherSpec or certificate; its error log says which", l.address)
	}
}

// failedTLS reports whether an address has failed over certificates or ciphers.
func failedTLS(err error) bool {
	return errors.Is(err, mq.SSLInitializationError) || errors.Is(err, mq.SSLPeerNameMismatch)
}
