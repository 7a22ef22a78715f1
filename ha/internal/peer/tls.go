package peer

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/pki"
)

const (
	certificateRemedy = "mend the KeyRepository or the CertificateLabel of NativeHALocalInstance"
	mixedTLSRemedy    = "set KeyRepository in NativeHALocalInstance on all three instances, " +
		"with AllowPlainText=Yes until the last one has it"
	revokedRemedy = "issue that instance a new certificate"
)

var errPlainPeer = refusal{"it has no TLS, and this instance has", mixedTLSRemedy}

// credential is nil for a network without TLS.
func (n *Network) credential() *pki.Credential {
	if n.config.Keys == nil {
		return nil
	}
	return n.config.Keys.Credential()
}

// clientHandshake makes the caller's side of the handshake with one instance.
func (n *Network) clientHandshake(
	ctx context.Context, conn net.Conn, name string, credential *pki.Credential,
) (net.Conn, error) {
	if credential == nil {
		return conn, nil
	}
	var chain []*x509.Certificate
	config := n.config.CipherSpec.ClientConfig(credential.Own, func(state tls.ConnectionState) error {
		chain = state.PeerCertificates
		if err := credential.VerifyInstance(chain, n.config.Self().QueueManager, name); err != nil {
			return badCertificate("this instance refuses its certificate", err)
		}
		return nil
	})
	secure, err := pki.Connect(ctx, conn, config)
	switch header, plain := errors.AsType[tls.RecordHeaderError](err); {
	case err == nil:
		secure = credential.CloseOnRevocation(secure, chain)
	case plain && strings.HasPrefix(magic, string(header.RecordHeader[:])):
		err = errPlainPeer
	case plain:
		err = errNotPeer
	case pki.Alert(err) != nil:
		err = refusal{fmt.Sprintf("it refuses the TLS handshake (%v)", pki.Alert(err)),
			"check its ReplicationAddress, and give all three instances one CipherSpec that suits their keys"}
	}
	return secure, err
}

func badCertificate(cause string, err error) refusal {
	if cause = fmt.Sprintf("%s (%v)", cause, err); errors.Is(err, pki.ErrRevoked) {
		return refusal{cause, revokedRemedy}
	}
	return refusal{cause, certificateRemedy + ", there or here"}
}

// readHello reads a caller's hello, through TLS if the caller and this instance both have it. A refusal
// is for the caller to read: a connection that was simply closed would pass for an ended process.
// That is also why a certificate is judged after the handshake, when the caller has no more to send.
func (n *Network) readHello(conn net.Conn) (stream net.Conn, h hello, err error) {
	first := make([]byte, 1)
	if _, err := io.ReadFull(conn, first); err != nil {
		return conn, h, err
	}
	credential, replay := n.credential(), pki.Replay(conn, first)
	switch secure := first[0] == pki.HandshakeRecord; {
	case secure && credential == nil:
		return conn, h, refusal{"it has no TLS, and the caller has", mixedTLSRemedy}
	case !secure:
		err = readMessage(replay, &h)
		if err == nil && credential != nil && !n.config.AllowPlainText {
			err = refusal{"it has TLS, and the caller has not", mixedTLSRemedy}
		} else if err == nil {
			err = n.checkSource(conn.RemoteAddr(), h.From.Instance)
		}
		return conn, h, err
	}
	secure := tls.Server(replay, &tls.Config{SessionTicketsDisabled: true,
		GetConfigForClient: func(h *tls.ClientHelloInfo) (*tls.Config, error) {
			config := n.config.CipherSpec.ServerConfig(h)
			config.Certificates, config.ClientAuth = []tls.Certificate{*credential.Own()}, tls.RequestClientCert
			return config, nil
		}})
	stream = pki.Conn{Conn: secure}
	if err := readMessage(secure, &h); err != nil {
		if alert := pki.Alert(err); alert != nil {
			n.refused(conn, "the caller refuses this instance's certificate ("+alert.Error()+"): "+certificateRemedy+
				", there or here")
		}
		return stream, h, err
	}
	chain := secure.ConnectionState().PeerCertificates
	if err := credential.VerifyInstance(chain, n.config.Self().QueueManager, h.From.Instance); err != nil {
		return stream, h, badCertificate("it refuses the caller's certificate", err)
	}
	if n.redial[h.From.Instance] == nil {
		return stream, h, refusal{cause: notConfigured}
	}
	n.removePending(conn) // unknown callers cannot crowd out a peer that has proved itself
	return credential.CloseOnRevocation(stream, chain), h, nil
}

// Try returns an error if a peer that accepts the present credential would refuse the candidate. Connections
// outlast a change, so without this the fault would show only at the next election. Revoking a peer is no fault.
func (n *Network) Try(ctx context.Context, candidate *pki.Credential) error {
	peers := n.Peers()
	for _, name := range slices.Sorted(maps.Keys(peers)) {
		reach := func(credential *pki.Credential) error {
			conn, err := n.open(ctx, credential, name, peers[name].Address, hello{})
			if err == nil {
				_ = conn.Close()
			}
			return err
		}
		if !peers[name].Up {
			continue
		}
		r, refused := errors.AsType[refusal](reach(candidate))
		if refused && r.remedy != revokedRemedy && reach(n.credential()) == nil {
			return fmt.Errorf("it would part this instance from instance %q at %s, because %s. "+
				"All three must trust a new authority before any uses it, and none may use the old one when it is removed", name,
				peers[name].Address, r.cause)
		}
	}
	return nil
}
