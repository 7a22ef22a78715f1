package pki

import (
	"context"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"strings"
)

// HandshakeRecord is the first byte that a TLS client sends. No plain protocol of ours begins so.
const HandshakeRecord = 0x16

// A Conn is a TLS connection that closes at once. tls.Conn can wait for seconds to send its closing
// alert to a peer that is not reading. Our protocols frame their messages, so they detect truncation anyway.
type Conn struct{ *tls.Conn }

// Close closes the socket.
func (c Conn) Close() error { return c.NetConn().Close() }

// Connect makes the calling end's handshake. It closes the socket if that fails.
func Connect(ctx context.Context, socket net.Conn, config *tls.Config) (net.Conn, error) {
	conn := tls.Client(socket, config)
	if err := conn.HandshakeContext(ctx); err != nil {
		_ = socket.Close() // the handshake's failure is the one that matters
		return nil, err
	}
	return Conn{conn}, nil
}

// Replay returns conn with bytes that were read from it put back.
func Replay(conn net.Conn, read []byte) net.Conn { return &replay{conn, read} }

type replay struct {
	net.Conn
	read []byte
}

func (r *replay) Read(p []byte) (int, error) {
	if len(r.read) == 0 {
		return r.Conn.Read(p)
	}
	n := copy(p, r.read)
	r.read = r.read[n:]
	return n, nil
}

// userCanceled is the alert for a handshake that is given up for no fault of the protocol.
const userCanceled = 90

// StandbyAlert is the record with which an instance that is not active answers a hello.
var StandbyAlert = []byte{21, 3, 3, 0, 2, 2, userCanceled}

// Alert returns the alert with which the other side ended a connection, or nil.
func Alert(err error) error {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "remote error" {
		return op.Err
	}
	return nil
}

// IsStandby reports whether a handshake ended with StandbyAlert.
func IsStandby(err error) bool {
	alert := Alert(err)
	return alert != nil && alert.Error() == tls.AlertError(userCanceled).Error() // its type is not exported
}

const serverNameSuffix = ".chl.mq.ibm.com"

// ServerName returns a channel's name as MQ clients send it in SNI: capitals in lower case, digits
// as they are, and any other character as two hexadecimal digits and a hyphen. It is never looked up.
func ServerName(channel string) string {
	var name []byte
	for _, c := range []byte(channel) {
		switch {
		case 'A' <= c && c <= 'Z':
			name = append(name, c-'A'+'a')
		case '0' <= c && c <= '9':
			name = append(name, c)
		default:
			name = fmt.Appendf(name, "%02x-", c)
		}
	}
	return string(name) + serverNameSuffix
}

// ChannelOf returns the channel that a server name stands for, or "".
func ChannelOf(serverName string) string {
	name, ok := strings.CutSuffix(strings.ToLower(serverName), serverNameSuffix)
	var channel []byte
	for ok && name != "" {
		if len(name) < 3 || name[2] != '-' {
			channel, name = append(channel, strings.ToUpper(name[:1])...), name[1:]
			continue
		}
		c, err := hex.DecodeString(name[:2])
		if err != nil {
			return ""
		}
		channel, name = append(channel, c...), name[3:]
	}
	return string(channel)
}
