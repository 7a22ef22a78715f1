package amqp

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/troika-mq/troika/daemon/internal/access"
	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
	"github.com/troika-mq/troika/daemon/internal/listener"
	"github.com/troika-mq/troika/internal/catalog"
)

const (
	saslOK, saslRefused, saslTryLater uint8 = 0, 1, 4

	saslExternal, saslPlain, saslAnonymous codec.Symbol = "EXTERNAL", "PLAIN", "ANONYMOUS"
)

var errRefused = errors.New("the client was refused")

// handshake takes the steps that come before the open frame: BLOCKADDR, TLS, the protocol headers and SASL.
func (c *connection) handshake() error {
	qm, conn := c.server.qm, c.accepted
	_ = c.tcp.SetDeadline(conn.Started.Add(listener.HandshakeTimeout)) // the next read fails too
	c.definition = qm.Object(catalog.AMQP.Key(c.port.channel))
	if err := conn.Screen(qm.Guard(), "channel", c.port.channel); err != nil || c.definition == nil {
		conn.Abort(nil)
		return errRefused
	}
	if err := conn.Secure(c.definition); err != nil {
		if errors.Is(err, listener.ErrUnexpectedTLS) {
			_, _ = io.WriteString(c.socket, codec.HeaderSASL) // a client that has gone needs no answer
		}
		return err
	}
	if conn.TLS != nil {
		c.socket = conn.TLS
	}
	header, err := readHeader(conn.In)
	if err != nil {
		return err
	}
	c.in = bufio.NewReaderSize(c, maxFrameSize)
	if header == codec.HeaderSASL {
		if err := c.authenticate(); err != nil {
			return err
		}
		if header, err = readHeader(c.in); err != nil {
			return err
		}
	}
	if header != codec.HeaderAMQP {
		return c.refuseHeader(header)
	}
	_, err = io.WriteString(c.socket, codec.HeaderAMQP)
	return err
}

func readHeader(r io.Reader) (string, error) {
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
	c.warn("AMQ9207E: A client was refused: it does not speak AMQP 1.0.", "header", fmt.Sprintf("%q", header))
	_, _ = io.WriteString(c.socket, wanted) // a client that has gone needs no answer
	return errRefused
}

// authenticate is the SASL exchange. PLAIN is not offered where a password would be refused, so that none is sent.
func (c *connection) authenticate() error {
	offered := codec.Symbols{saslPlain, saslAnonymous}
	if exposed := c.server.qm.Guard().RefusesPassword(c.accepted.Partner(c.definition, "")); exposed != nil {
		offered = codec.Symbols{saslAnonymous}
		defer func() {
			if c.caller == nil { // the client may have left, or tried ANONYMOUS, for want of PLAIN
				c.accepted.Reporter("channel", c.port.channel).Refusal(exposed)
			}
		}()
	}
	certified := c.accepted.Security.Subject != ""
	if certified {
		offered = append(codec.Symbols{saslExternal}, offered...)
	}
	mechanisms := codec.Composite(codec.SASLMechanisms, offered)
	init, err := c.exchangeSASL([]byte(codec.HeaderSASL), mechanisms, codec.SASLInit)
	if err != nil {
		return err
	}
	mechanism, response := codec.Symbol(init.Text("mechanism")), init.Bytes("initial-response")
	if mechanism == saslPlain && len(response) == 0 && slices.Contains(offered, saslPlain) {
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
	err = c.writeSASL(nil, codec.Composite(codec.SASLOutcome, code))
	if code != saslOK {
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

func (c *connection) writeSASL(before []byte, body codec.Described) error {
	_, err := c.socket.Write(codec.AppendFrame(before, codec.TypeSASL, 0, body))
	return err
}

func (c *connection) exchangeSASL(before []byte, ask codec.Described, want codec.Descriptor) (*codec.Fields, error) {
	if err := c.writeSASL(before, ask); err != nil {
		return nil, err
	}
	f, err := codec.ReadFrame(c.in)
	if err == nil && (f.Type != codec.TypeSASL || f.Descriptor != want) {
		err = codec.Errorf(codec.IllegalState, "a frame is not the next of SASL")
	}
	if errors.As(err, new(*codec.Error)) { // An outcome would say that a password was wrong, so nothing is sent.
		c.warn("AMQ9504E: An AMQP connection was closed.", "cause", err)
	}
	return &f.Fields, err
}

// authorize decides under whose authority the connection works.
func (c *connection) authorize(given access.Credentials) (err error) {
	attempt := access.Attempt{Partner: c.accepted.Partner(c.definition, given.User), Credentials: given}
	extend := func(delay time.Duration) { _ = c.tcp.SetDeadline(time.Now().Add(delay + listener.HandshakeTimeout)) }
	c.caller, err = c.accepted.Authenticate(c.ctx, c.server.qm.Guard(), attempt, extend, "channel", c.port.channel)
	extend(0)
	return err
}
