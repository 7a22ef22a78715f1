package amqp

import (
	"bufio"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/pki"
)

// handshakeTimeout is how long a socket may exist without an open frame.
const handshakeTimeout = 10 * time.Second

const (
	saslOK, saslRefused, saslTryLater uint8 = 0, 1, 4

	saslExternal, saslPlain, saslAnonymous codec.Symbol = "EXTERNAL", "PLAIN", "ANONYMOUS"
)

var errRefused = errors.New("the client was refused")

// greet takes the steps that come before the open frame: BLOCKADDR, TLS, the protocol headers and SASL.
func (c *connection) greet() error {
	_ = c.tcp.SetDeadline(c.started.Add(handshakeTimeout)) // the next read fails too
	qm := c.server.qm
	if c.definition = qm.Object(catalog.AMQP.Key(c.port.channel)); c.definition == nil || qm.Guard().Screen(c.address, c.warn) != nil {
		c.abort()
		return errRefused
	}
	if err := c.startTLS(); err != nil {
		return err
	}
	header, err := c.readHeader(c.socket)
	if err != nil {
		return err
	}
	c.in = bufio.NewReaderSize(c.socket, maxFrameSize)
	if header == codec.HeaderSASL {
		if err := c.authenticate(); err != nil {
			return err
		}
		if header, err = c.readHeader(c.in); err != nil {
			return err
		}
	}
	if header != codec.HeaderAMQP {
		return c.refuseHeader(header)
	}
	_, err = io.WriteString(c.socket, codec.HeaderAMQP)
	return err
}

func (c *connection) readHeader(r io.Reader) (string, error) {
	header := make([]byte, len(codec.HeaderAMQP))
	_, err := io.ReadFull(r, header)
	return string(header), err
}

// refuseHeader answers with the header that is wanted, which is all that AMQP allows.
func (c *connection) refuseHeader(header string) error {
	wanted := codec.HeaderSASL
	if c.caller != nil {
		wanted = codec.HeaderAMQP
	}
	if header[0] == pki.HandshakeRecord {
		c.warn("AMQ9635E: A client was refused: it has TLS, and the channel has no SSLCIPH. " +
			"Use ALTER CHANNEL(name) CHLTYPE(AMQP) SSLCIPH(ANY_TLS12_OR_HIGHER).")
	} else {
		c.warn("AMQ9207E: A client was refused: it does not speak AMQP 1.0.", "header", fmt.Sprintf("%q", header))
	}
	_, _ = io.WriteString(c.socket, wanted) // a client that has gone needs no answer
	return errRefused
}

func (c *connection) startTLS() error {
	switch cipher := c.definition.Text("SSLCIPH"); {
	case cipher == "" && c.server.Settings.SecureOnly:
		c.warn("AMQ9278E: A client was refused: the channel has no SSLCIPH, and qm.ini has SecureCommsOnly=Yes.")
		return errRefused
	case cipher == "":
		return nil
	}
	secure := tls.Server(c.tcp, &tls.Config{SessionTicketsDisabled: true, GetConfigForClient: c.configureTLS})
	err := secure.Handshake()
	switch {
	case errors.As(err, new(tls.RecordHeaderError)):
		c.warn("AMQ9639E: A client was refused: it has no TLS, and the channel has an SSLCIPH. Have it use amqps.")
	case err != nil && !errors.Is(err, io.EOF):
		c.warn("AMQ9665E: A TLS handshake has failed.", "cause", err)
	case err == nil:
		c.socket = secure
		c.security.Protocol, c.security.CipherSpec = pki.Negotiated(secure.ConnectionState())
	}
	return err
}

// configureTLS applies SSLCIPH, CERTLABL, SSLCAUTH and SSLPEER.
func (c *connection) configureTLS(hello *tls.ClientHelloInfo) (*tls.Config, error) {
	credential, err := c.server.Credential()
	if err != nil {
		return nil, fmt.Errorf("the queue manager has no certificate: %w", err)
	}
	own := credential.Own()
	if label := c.definition.Text("CERTLABL"); label != "" {
		if own, err = credential.Labelled(label); err != nil {
			return nil, err
		}
	}
	spec, err := pki.ParseCipherSpec(c.definition.Text("SSLCIPH"))
	if err != nil {
		return nil, err
	}
	config := spec.ServerConfig(hello)
	config.Certificates, config.ClientAuth, config.ClientCAs = []tls.Certificate{*own}, tls.RequestClientCert, credential.Roots()
	config.VerifyConnection = func(state tls.ConnectionState) error {
		peer, chain := c.definition.Text("SSLPEER"), state.PeerCertificates
		switch pattern, err := pki.ParsePattern(peer); {
		case !spec.Allows(state):
			return fmt.Errorf("the client does not offer the channel's SSLCIPH(%s)", c.definition.Text("SSLCIPH"))
		case len(chain) == 0 && (peer != "" || c.definition.Text("SSLCAUTH") != "OPTIONAL"):
			return errors.New("the client has sent no certificate: give it one, or give the channel SSLCAUTH(OPTIONAL) and no SSLPEER")
		case len(chain) == 0:
			return nil
		case err != nil || !pattern.Matches(pki.Subject(chain[0])):
			return fmt.Errorf("the client's certificate, %.1024s, does not match the channel's SSLPEER('%s')", pki.Subject(chain[0]), peer)
		}
		return credential.Verify(chain, pki.Client)
	}
	return config, nil
}

func (c *connection) partner() *access.Partner {
	partner := &access.Partner{Channel: c.port.channel, MCAUser: c.definition.Text("MCAUSER"), Address: c.address}
	if secure, ok := c.socket.(*tls.Conn); ok {
		if chain := secure.ConnectionState().PeerCertificates; len(chain) > 0 {
			partner.Subject, partner.Issuer = pki.Subject(chain[0]), pki.Issuer(chain[0])
			c.security.Subject = partner.Subject.String()
		}
	}
	return partner
}

// authenticate is the SASL exchange.
func (c *connection) authenticate() error {
	offered := codec.Symbols{saslPlain, saslAnonymous}
	certified := len(c.partner().Subject) > 0
	if certified {
		offered = append(codec.Symbols{saslExternal}, offered...)
	}
	init, err := c.exchangeSASL([]byte(codec.HeaderSASL), codec.Composite(codec.SASLMechanisms, offered), codec.SASLInit)
	if err != nil {
		return err
	}
	mechanism, response := codec.Symbol(init.Text("mechanism")), init.Bytes("initial-response")
	if mechanism == saslPlain && len(response) == 0 {
		if init, err = c.exchangeSASL(nil, codec.Composite(codec.SASLChallenge, []byte{}), codec.SASLResponse); err != nil {
			return err
		}
		response = init.Bytes("response")
	}
	code, parts := saslRefused, strings.SplitN(string(response), "\x00", 4)
	switch {
	case mechanism == saslPlain && len(parts) == 3 && (parts[0] == "" || parts[0] == parts[1]):
		code = saslCode(c.authorize(access.Credentials{User: parts[1], Password: parts[2]}))
	case mechanism == saslAnonymous || mechanism == saslExternal && certified:
		code = saslCode(c.authorize(access.Credentials{}))
	default:
		c.warn("AMQ5534E: A client was refused: its SASL mechanism was not offered, or its response is malformed.",
			"mechanism", fmt.Sprintf("%.40q", mechanism))
	}
	if _, err = c.socket.Write(codec.AppendFrame(nil, codec.TypeSASL, 0, codec.Composite(codec.SASLOutcome, code))); code != saslOK {
		return errRefused
	}
	return err
}

func saslCode(err error) uint8 {
	switch {
	case err == nil:
		return saslOK
	case fatal(err):
		return saslTryLater
	default:
		return saslRefused
	}
}

func (c *connection) exchangeSASL(before []byte, request codec.Described, want codec.Descriptor) (*codec.Fields, error) {
	if _, err := c.socket.Write(codec.AppendFrame(before, codec.TypeSASL, 0, request)); err != nil {
		return nil, err
	}
	f, err := codec.ReadFrame(c.in)
	if err == nil && (f.Type != codec.TypeSASL || f.Descriptor != want) {
		err = codec.Errorf(codec.IllegalState, "a frame is not the next of SASL")
	}
	if errors.As(err, new(*codec.Error)) { // SASL has no way to name a condition
		c.warn("AMQ9504E: An AMQP connection was closed.", "cause", err)
		_, _ = c.socket.Write(codec.AppendFrame(nil, codec.TypeSASL, 0, codec.Composite(codec.SASLOutcome, saslRefused)))
	}
	return &f.Fields, err
}

// authorize settles under whose authority the connection works.
func (c *connection) authorize(given access.Credentials) (err error) {
	attempt := access.Attempt{Partner: c.partner(), Credentials: given}
	var who []any
	if access.CheckName(given.User) == nil {
		who = []any{"login", given.User}
	}
	if attempt.Partner.User = given.User; c.security.Subject != "" {
		who = append(who, "certificate", c.security.Subject)
	}
	attempt.Report = func(message string, attributes ...any) {
		c.warn(message, append(who[:len(who):len(who)], attributes...)...)
	}
	var delay time.Duration
	if c.caller, delay, err = c.server.qm.Guard().Admit(c.ctx, attempt); delay > 0 {
		select {
		case <-time.After(delay):
		case <-c.ctx.Done():
		}
	}
	_ = c.tcp.SetDeadline(time.Now().Add(handshakeTimeout)) // FAILDLAY does not count against the client
	return err
}
