package access

import (
	"context"
	"crypto/hmac"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/troika-mq/troika/daemon/internal/access/ldap"
	"github.com/troika-mq/troika/internal/mqsc"
	"github.com/troika-mq/troika/internal/wire"
)

// ldapUsers is the directory that an AUTHINFO object of type IDPWLDAP describes.
type ldapUsers struct {
	*memberCache
	passwords *verifier
}

func (u ldapUsers) logIn(ctx context.Context, origin string, given Credentials) (Pass, *Refusal, error) {
	refuse := func(cause error) (Pass, *Refusal, error) {
		return Pass{}, &Refusal{Message: msgBadPassword,
			Cause: fmt.Sprintf("user %s: %v", mqsc.Quote(fmt.Sprintf("%.200s", given.User)), cause)}, nil
	}
	switch login := given.User; {
	case strings.TrimSpace(login) == "" || len(login) > wire.MaxUser || !utf8.ValidString(login) ||
		strings.ContainsFunc(login, unicode.IsControl):
		return refuse(fmt.Errorf("a login is printable text of up to %d bytes", wire.MaxUser))
	case given.Password == "" || len(given.Password) > wire.MaxPassword:
		return refuse(fmt.Errorf("a password has 1 to %d bytes", wire.MaxPassword))
	}
	m, err := u.find(ctx, given.User)
	if err == nil {
		err = u.checkPassword(ctx, loginKey{origin, m.name}, m, given.Password)
	}
	switch {
	case err == nil:
		return Pass{user: m.name, member: m}, nil, nil
	case ldap.IsVerdict(err):
		return refuse(err)
	case errors.Is(err, errTooManyTries):
		if _, outage := u.status(); outage != nil { // they may be right, and only unknown here
			return Pass{}, nil, outage
		}
		return refuse(err)
	}
	return Pass{}, nil, err
}

// checkPassword counts a try as wrong until it has proved right, so that many at once gain nothing. The count goes by
// the short name, since a login can be spelled in any number of ways.
func (u ldapUsers) checkPassword(ctx context.Context, tries loginKey, m *member, password string) error {
	user := m.user.Load()
	if user == nil {
		return ldap.ErrNoUser
	} else if u.passwords.exhausted(tries) {
		return errTooManyTries
	}
	digest := u.passwords.digest(user.DN + "\x00" + password)
	u.mu.Lock()
	same, guess, age := hmac.Equal(m.digest, digest), m.digest != nil, u.now().Sub(m.proven)
	u.mu.Unlock()
	if same && age < loginLife {
		return nil
	}
	_, err := u.ask(ctx, "password "+string(digest), func(server ldapServer) (*ldap.User, error) {
		if !u.passwords.charge(tries) {
			return nil, errTooManyTries
		}
		err := server.CheckPassword(u.lifetime, user.DN, password)
		// Without a verdict, a try has still tested the remembered password.
		if err == nil || !ldap.IsVerdict(err) && (same || !guess) {
			u.passwords.refund(tries)
		}
		return nil, err
	}, func(_ *ldap.User, err error) *member {
		if err == nil {
			m.digest, m.proven = digest, u.now()
		} else if ldap.IsVerdict(err) && hmac.Equal(m.digest, digest) {
			m.digest = nil
		}
		return m
	})
	if err != nil && !ldap.IsVerdict(err) && same && age < outageLife {
		return nil
	}
	return err
}

// status returns the value of LDAPCONN, and the cause if that is ERROR.
func (u ldapUsers) status() (string, error) {
	if server, _ := u.current(); server != nil {
		return server.Status()
	}
	return "INACTIVE", nil
}

// isReserved reports whether a name is one that no LDAP user can have.
func (p *policy) isReserved(name string) bool { return p.users[name] != nil || p.isAdministrator(name) }

// asksLDAP reports whether a name is to be looked up in an LDAP directory.
func (p *policy) asksLDAP(name string) bool { return p.connAuth.ldap != nil && p.users[name] == nil }

// noteSpelling keeps the index by which an LDAP user finds its records, however they spell it.
func (p *policy) noteSpelling(h holder, hasRecords bool) {
	key := holder{h.family, h.kind, ldap.Key(h.entity)}
	switch spellings := p.spellings[key]; {
	case hasRecords && spellings == nil:
		p.spellings[key] = map[string]bool{h.entity: true}
	case hasRecords:
		spellings[h.entity] = true
	default:
		if delete(spellings, h.entity); len(spellings) == 0 {
			delete(p.spellings, key)
		}
	}
}

// spelled returns the holders that have one of these keys. The records of the group mqm, of stored users and of the
// host's administrators are not for a directory to give away.
func (p *policy) spelled(of holder, keys ...string) (holders []holder) {
	for _, key := range keys {
		for entity := range p.spellings[holder{of.family, of.kind, key}] {
			if key != administrators && (of.kind == group || !p.isReserved(entity)) {
				holders = append(holders, holder{of.family, of.kind, entity})
			}
		}
	}
	return holders
}
