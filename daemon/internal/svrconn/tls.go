package svrconn

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/pki"
	"github.com/troika-mq/troika/internal/wire"
)

// TLS is what a Server needs of its instance for channels that have an SSLCIPH.
type TLS struct {
	// Credential returns the queue manager's key repository, or why it has none.
	Credential func() (*pki.Credential, error)
	// Only turns away remote clients without TLS, whatever their channel.
	Only bool
}

// A protection is what a socket's TLS handshake has established.
type protection struct {
	state      tls.ConnectionState
	credential *pki.Credential
	presented  *tls.Certificate
}

// secure reports whether the socket has TLS.
func (k *socket) secure() bool { return k.protection != nil }

// peerCertificate returns the client's certificate, which has been verified, or nil.
func (k *socket) peerCertificate() *x509.Certificate {
	if !k.secure() || len(k.protection.state.PeerCertificates) == 0 {
		return nil
	}
	return k.protection.state.PeerCertificates[0]
}

// startTLS completes the handshake of a remote client that begins with one.
func (k *socket) startTLS() error {
	if k.unix != nil {
		return nil
	}
	first := make([]byte, 1)
	if _, err := io.ReadFull(k.conn, first); err != nil {
		return err
	}
	if first[0] != pki.HandshakeRecord {
		k.source = io.MultiReader(bytes.NewReader(first), k.conn)
		return nil
	}
	k.server.mu.Lock()
	t := k.server.active()
	serving := t != nil && !t.quiescing
	k.server.mu.Unlock()
	if !serving {
		_, _ = k.conn.Write(pki.StandbyAlert) // a client that has gone needs no answer
		return errClosing
	}
	p, channel := new(protection), ""
	conn := tls.Server(pki.Replay(k.conn, first), &tls.Config{
		SessionTicketsDisabled: true,
		GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
			channel = pki.ChannelOf(hello.ServerName)
			return p.configure(k.server.tls, t.channelNamed(channel), hello)
		},
	})
	if err := conn.Handshake(); err != nil {
		if k.ctx.Err() != nil || !worthLogging(err) {
			return err
		}
		k.server.log.warn(handshakeFailure(err), "address", k.address, "channel", fmt.Sprintf("%.20s", channel), "cause", err)
		return errClosing
	}
	p.state = conn.ConnectionState()
	k.protection, k.source = p, conn
	k.out.Redirect(pki.Conn{Conn: conn})
	return nil
}

type (
	repositoryError  struct{ error }
	certificateError struct{ error }
)

// configure answers a hello. The definition is that of the channel which it names, or nil.
func (p *protection) configure(keys TLS, definition *catalog.Object, hello *tls.ClientHelloInfo) (_ *tls.Config, err error) {
	if keys.Credential == nil {
		return nil, repositoryError{errors.New("this instance has no key repository")}
	}
	if p.credential, err = keys.Credential(); err != nil {
		return nil, repositoryError{err}
	}
	spec := pki.AnyCipher
	p.presented = p.credential.Own()
	if definition != nil && definition.Text("SSLCIPH") != "" {
		if spec, err = pki.ParseCipherSpec(definition.Text("SSLCIPH")); err != nil {
			return nil, err
		}
		if p.presented, err = p.certificateFor(definition); err != nil {
			return nil, repositoryError{err}
		}
	}
	config := spec.ServerConfig(hello)
	config.Certificates = []tls.Certificate{*p.presented}
	config.ClientAuth, config.ClientCAs = tls.RequestClientCert, p.credential.Roots()
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if len(state.PeerCertificates) == 0 {
			return nil // SSLCAUTH decides, once the channel is known
		}
		if err := p.credential.Verify(state.PeerCertificates, pki.Client); err != nil {
			return certificateError{err}
		}
		return nil
	}
	return config, nil
}

func (p *protection) certificateFor(definition *catalog.Object) (*tls.Certificate, error) {
	if label := definition.Text("CERTLABL"); label != "" {
		return p.credential.Labelled(label)
	}
	return p.credential.Own(), nil
}

func handshakeFailure(err error) string {
	switch {
	case errors.As(err, new(repositoryError)):
		return "AMQ9660E: A TLS client was refused: the queue manager has no certificate for it. " +
			"Mend SSLKEYR, KEYRPWD, CERTLABL or the key repository, and use REFRESH SECURITY TYPE(SSL)."
	case errors.As(err, new(certificateError)):
		return "AMQ9633E: A client was refused: its certificate is bad."
	case pki.Alert(err) != nil && strings.Contains(err.Error(), "certificate"):
		return "AMQ9665E: A client has refused the queue manager's certificate. It must be in date, signed by an authority that the client trusts, and have the name that it expects."
	}
	return "AMQ9616E: A TLS handshake has failed. The client must offer what the channel's SSLCIPH names, and an ECDHE_RSA or ECDHE_ECDSA CipherSpec needs that kind of key."
}

// checkTLS holds the socket against its channel's SSLCIPH, CERTLABL, SSLCAUTH and SSLPEER. The
// handshake cannot, since it need not have named this channel. A refusal has been logged.
func (k *socket) checkTLS(definition *catalog.Object) wire.StatusCode {
	code, message := k.tlsFault(definition)
	if code != 0 {
		attrs := []any{"address", k.address, "channel", definition.Name()}
		if c := k.peerCertificate(); c != nil {
			attrs = append(attrs, "subject", fmt.Sprintf("%.1024s", pki.Subject(c)))
		}
		k.server.refusals.warn(message, attrs...)
	}
	return code
}

func (k *socket) tlsFault(definition *catalog.Object) (wire.StatusCode, string) {
	name, p := definition.Text("SSLCIPH"), k.protection
	switch {
	case p == nil && name != "":
		return wire.StatusCipherSpec, "AMQ9639E: A client was refused: it has no TLS, and the channel has SSLCIPH(" + name + "). Give the client a key repository, as with MQSSLKEYR."
	case p == nil && k.server.tls.Only:
		return wire.StatusCipherSpec, "AMQ9278E: A client was refused: it has no TLS, and qm.ini has SecureCommsOnly=Yes. Give the channel an SSLCIPH and the client a key repository."
	case p == nil:
		return 0, ""
	case name == "":
		return wire.StatusCipherSpec, "AMQ9635E: A client was refused: it has TLS, and the channel has no SSLCIPH. Use ALTER CHANNEL(name) CHLTYPE(" + string(definition.Type()) + ") SSLCIPH(ANY_TLS12_OR_HIGHER)."
	}
	if spec, err := pki.ParseCipherSpec(name); err != nil || !spec.Allows(p.state) {
		_, agreed := pki.Negotiated(p.state)
		return wire.StatusCipherSpec, fmt.Sprintf("AMQ9631E: A client was refused: it has agreed to %s, and the channel has SSLCIPH(%s). Change either to suit the other.", agreed, name)
	}
	if wanted, _ := p.certificateFor(definition); wanted != p.presented {
		return wire.StatusCipherSpec, "AMQ9673E: A client was refused: it was not sent the certificate of the channel's CERTLABL. It must name the channel in its TLS server name (SNI)."
	}
	peer, c := definition.Text("SSLPEER"), k.peerCertificate()
	switch pattern, err := pki.ParsePattern(peer); {
	case c == nil && (peer != "" || definition.Text("SSLCAUTH") != "OPTIONAL"):
		return wire.StatusClientCertificate, "AMQ9637E: A client was refused: it has sent no certificate. Give it one from a trusted authority, or give the channel SSLCAUTH(OPTIONAL) and no SSLPEER."
	case c != nil && (err != nil || !pattern.Matches(pki.Subject(c))):
		return wire.StatusPeerName, "AMQ9636E: A client was refused: its certificate does not match the channel's SSLPEER('" + peer + "'). Give it another certificate, or widen SSLPEER."
	}
	return 0, ""
}

// Security describes the TLS of a channel instance. It is empty without.
type Security struct {
	Protocol, CipherSpec string
	// Subject and Issuer are those of the client's certificate, if it has sent one.
	Subject, Issuer string
}

func (k *socket) security() (s Security) {
	if k.secure() {
		s.Protocol, s.CipherSpec = pki.Negotiated(k.protection.state)
	}
	if c := k.peerCertificate(); c != nil {
		s.Subject, s.Issuer = pki.Subject(c).String(), pki.Issuer(c).String()
	}
	return s
}
