package ldap

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	goldap "github.com/go-ldap/ldap/v3"

	"github.com/troika-mq/troika/internal/pki"
)

// pageSize is below Active Directory's limit of 1,000 entries in one answer.
const pageSize = 500

// A session is one connection to one server.
type session struct {
	*Settings
	conn goldap.Client
}

// visit runs work on a new connection, which ctx ends.
func (d *Directory) visit(ctx context.Context, server string, work func(*session) error) error {
	opening, opened := context.WithTimeout(ctx, requestTimeout)
	defer opened()
	socket, err := new(net.Dialer).DialContext(opening, "tcp", server)
	if err != nil {
		return err
	}
	hangUp := func() { _ = socket.Close() } // it may be closed already
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	keepOpen := context.AfterFunc(opening, hangUp)
	conn, err := d.secure(socket, server)
	if conn != nil {
		defer conn.Close()
	}
	if !keepOpen() {
		return fmt.Errorf("it has not answered within %v", requestTimeout)
	} else if err != nil {
		return err
	}
	conn.SetTimeout(requestTimeout)
	return work(&session{d.Settings, conn})
}

// secure applies SECCOMM. It may return a connection to close beside an error.
func (d *Directory) secure(socket net.Conn, server string) (*goldap.Conn, error) {
	start := func(socket net.Conn, hasTLS bool) *goldap.Conn {
		conn := goldap.NewConn(socket, hasTLS)
		conn.Start()
		return conn
	}
	if d.security == "NO" {
		peer, _ := socket.RemoteAddr().(*net.TCPAddr) // it was dialled as one
		if err := d.env.CheckExposure(peer.AddrPort().Addr()); err != nil {
			return nil, fmt.Errorf("the AUTHINFO object has SECCOMM(NO), so set SECCOMM(ANON): %w", err)
		}
		return start(socket, false), nil
	}
	host, port, _ := net.SplitHostPort(server) // ReadSettings has made it
	config, err := d.tlsConfig(host)
	if err != nil {
		return nil, err
	}
	if port == strconv.Itoa(defaultPort) {
		conn := start(socket, false)
		return conn, conn.StartTLS(config)
	}
	secure := tls.Client(socket, config)
	if err := secure.Handshake(); err != nil {
		return nil, err
	}
	return start(secure, true), nil
}

// tlsConfig wants a certificate that the key repository trusts, and that names the host as CONNAME does.
func (d *Directory) tlsConfig(host string) (*tls.Config, error) {
	keys, err := d.env.Keys()
	if err != nil {
		return nil, err
	}
	own := keys.Own
	if d.security == "ANON" {
		own = func() *tls.Certificate { return new(tls.Certificate) }
	}
	config := pki.AnyCipher.ClientConfig(own, func(state tls.ConnectionState) error {
		if err := keys.Verify(state.PeerCertificates, pki.Server); err != nil {
			return err
		}
		return state.PeerCertificates[0].VerifyHostname(host)
	})
	config.ServerName = host
	return config, nil
}

// bindToSearch takes the identity of LDAPUSER. Without one, searches are anonymous.
func (s *session) bindToSearch() error {
	if s.account == "" {
		return nil
	}
	if err := s.conn.Bind(s.account, s.password); err != nil {
		return fmt.Errorf("binding with LDAPUSER and LDAPPWD: %w", err)
	}
	return nil
}

// probe searches as a login does, for names that nobody has.
func (s *session) probe() error {
	if err := s.bindToSearch(); err != nil {
		return err
	}
	_, err := s.searchUsers(equals(s.shortName, "-"))
	if err == nil && s.method != hostGroups {
		_, err = s.searchGroups(equals(s.groupName, "-"))
	}
	return err
}

func request(base string, scope, limit int, filter string, attributes ...string) *goldap.SearchRequest {
	return &goldap.SearchRequest{BaseDN: base, Scope: scope, DerefAliases: goldap.NeverDerefAliases, SizeLimit: limit,
		EnforceSizeLimit: true, Filter: filter, Attributes: attributes}
}

func isCutShort(err error) bool {
	return goldap.IsErrorAnyOf(err, goldap.LDAPResultSizeLimitExceeded, goldap.LDAPResultAdminLimitExceeded) ||
		errors.Is(err, goldap.ErrSizeLimitExceeded)
}

// read returns one entry of a subtree, or nil if there is no such entry there.
func (s *session) read(in subtree, dn string, attributes ...string) (*goldap.Entry, error) {
	if parsed, err := goldap.ParseDN(dn); err != nil || !in.holds(parsed) {
		return nil, nil // what is no name names no entry
	}
	result, err := s.conn.Search(request(dn, goldap.ScopeBaseObject, 1, in.filter(""), attributes...))
	switch {
	case goldap.IsErrorAnyOf(err, goldap.LDAPResultNoSuchObject, goldap.LDAPResultInvalidDNSyntax,
		goldap.LDAPResultReferral):
		return nil, nil
	case err != nil || len(result.Entries) == 0:
		return nil, err
	}
	return result.Entries[0], nil
}

// allValues returns an attribute's values. Active Directory sends a long list in parts, with names such as
// "memberOf;range=0-1499", and ends the last range with a star.
func (s *session) allValues(in subtree, entry *goldap.Entry, attribute string) ([]string, error) {
	values := entry.GetEqualFoldAttributeValues(attribute)
	for next := 0; ; {
		part, end := rangeOf(entry, attribute)
		values = append(values, part...)
		if end == "*" || end == "" && next == 0 {
			return values, nil
		}
		last, err := strconv.Atoi(end)
		if err != nil || last < next || last >= maxGroups {
			return nil, fmt.Errorf("%w: the list in %s is cut short, or has over %d values", ErrUnusable, attribute, maxGroups)
		}
		next = last + 1
		if entry, err = s.read(in, entry.DN, fmt.Sprintf("%s;range=%d-*", attribute, next)); err != nil {
			return nil, err
		} else if entry == nil {
			return nil, ErrNoUser
		}
	}
}

func rangeOf(entry *goldap.Entry, attribute string) (values []string, end string) {
	for _, a := range entry.Attributes {
		if span, ok := strings.CutPrefix(strings.ToLower(a.Name), strings.ToLower(attribute)+";range="); ok {
			_, end, _ = strings.Cut(span, "-")
			return a.Values, end
		}
	}
	return nil, ""
}
