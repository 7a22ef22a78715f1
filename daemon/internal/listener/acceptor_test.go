package listener

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"strings"
	"testing"

	"github.com/troika-mq/troika/internal/catalog"
)

// A remote is a socket that claims to come from an address.
type remote struct {
	net.Conn
	ip string
}

func (r remote) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.ParseIP(r.ip)} }

// add returns the accepted connection, or nil if there was no room. Its client sends the given bytes.
func add(t *testing.T, a *Acceptor, ip, sent string) (accepted *Conn) {
	ours, theirs := net.Pipe()
	t.Cleanup(func() { _ = theirs.Close() })
	go func() { _, _ = theirs.Write([]byte(sent)) }()
	a.Add(remote{ours, ip}, func(c *Conn) { accepted = c })
	return accepted
}

func TestOnlyPendingConnectionsAreDisplaced(t *testing.T) {
	a := New(Config{MaxSockets: 100, MaxPending: 3})
	admitted := add(t, a, "192.0.2.1", "")
	admitted.Admitted()
	alone := add(t, a, "192.0.2.2", "")
	oldest, newer := add(t, a, "2001:db8::1", ""), add(t, a, "2001:db8::2", "") // one host can have both
	if add(t, a, "192.0.2.3", "") == nil || !errors.Is(context.Cause(oldest.Context), errDisplaced) {
		t.Fatal("the newcomer has not displaced the oldest connection of the busiest origin")
	}
	for _, c := range []*Conn{admitted, alone, newer} {
		if c.Context.Err() != nil {
			t.Errorf("%s was closed", c.Address)
		}
	}
}

func TestAReleasedPlaceIsFreeAgain(t *testing.T) {
	a := New(Config{MaxSockets: 1})
	first := add(t, a, "192.0.2.1", "")
	first.Admitted()
	if add(t, a, "192.0.2.1", "") != nil {
		t.Fatal("a connection beyond the limit was accepted")
	}
	first.Release()
	if add(t, a, "192.0.2.1", "") == nil {
		t.Fatal("the released place was not free")
	}
}

func TestEveryKindOfChannelLogsARefusalUnderOneNumber(t *testing.T) {
	for _, kind := range []catalog.Type{catalog.SvrConn, catalog.AMQP, catalog.Receiver} {
		for _, c := range []struct {
			cipher, sent string
			secureOnly   bool
			want         error
			logged       string
		}{
			{"", "A", false, nil, ""},
			{"", "A", true, ErrCipherSpec, "AMQ9278E"},
			{"ANY", "A", false, ErrCipherSpec, "AMQ9639E"},
			{"", "\x16", false, ErrUnexpectedTLS, "AMQ9635E"},
		} {
			var log strings.Builder
			a := New(Config{Logger: slog.New(slog.NewTextHandler(&log, nil)), SecureOnly: c.secureOnly})
			err := add(t, a, "192.0.2.1", c.sent).Secure(catalog.New(kind, "APP").With("SSLCIPH", c.cipher))
			if !errors.Is(err, c.want) || !strings.Contains(log.String(), c.logged) {
				t.Errorf("%s %+v: got %v, and the log has %q", kind, c, err, log.String())
			}
		}
	}
}
