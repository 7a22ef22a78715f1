package ldap

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	goldap "github.com/go-ldap/ldap/v3"
)

const maxShortName = 64

// A User is what the directory says of one.
type User struct {
	DN string
	// Name is the value of SHORTUSR, as the directory spells it.
	Name string
	// Principals and Groups hold the Key of each name by which an authority record can mean the user, or its groups.
	Principals, Groups []string
}

// Find returns the user that a login means: a value of USRFIELD, ATTRIBUTE=value, or a distinguished name, which may
// leave out BASEDNU.
func (d *Directory) Find(ctx context.Context, login string) (*User, error) {
	return d.find(ctx, func(s *session) (*goldap.Entry, error) { return s.resolve(login) })
}

// FindByName returns the user that has a short name.
func (d *Directory) FindByName(ctx context.Context, name string) (*User, error) {
	return d.find(ctx, func(s *session) (*goldap.Entry, error) { return s.onlyUser(equals(s.shortName, name)) })
}

func (d *Directory) find(ctx context.Context, search func(*session) (*goldap.Entry, error)) (user *User, err error) {
	err = d.call(ctx, func(s *session) error {
		if err := s.bindToSearch(); err != nil {
			return err
		}
		entry, err := search(s)
		if err != nil {
			return err
		}
		if user, err = s.describe(entry); err != nil {
			return err
		}
		user.Groups, err = s.groupsOf(ctx, entry, user.Name)
		return err
	})
	if err != nil {
		return nil, err
	}
	return user, nil
}

func (s *session) resolve(login string) (*goldap.Entry, error) {
	dn, err := goldap.ParseDN(login)
	if err != nil || len(dn.RDNs) == 0 {
		return s.onlyUser(equals(s.loginName, login))
	}
	if first := dn.RDNs[0].Attributes; len(dn.RDNs) == 1 && len(first) == 1 {
		for _, attribute := range []string{s.loginName, s.shortName} {
			if strings.EqualFold(first[0].Type, attribute) {
				return s.onlyUser(equals(attribute, first[0].Value))
			}
		}
	}
	if !s.users.holds(dn) {
		login += "," + s.users.base
	}
	entry, err := s.read(s.users, login, s.userAttributes()...)
	if err == nil && entry == nil {
		err = ErrNoUser
	}
	return entry, err
}

func (s *session) userAttributes() []string {
	if s.method == usersListGroups {
		return []string{s.shortName, s.loginName, s.memberships}
	}
	return []string{s.shortName, s.loginName}
}

// searchUsers returns at most one entry, and ErrUnusable if there are more.
func (s *session) searchUsers(condition string) ([]*goldap.Entry, error) {
	result, err := s.conn.Search(
		request(s.users.base, goldap.ScopeWholeSubtree, 2, s.users.filter(condition), s.userAttributes()...))
	switch {
	case isCutShort(err) || err == nil && len(result.Entries) > 1:
		return nil, fmt.Errorf("%w: more than one user matches %.200s", ErrUnusable, condition)
	case err != nil:
		return nil, fmt.Errorf("searching BASEDNU: %w", err)
	}
	return result.Entries, nil
}

func (s *session) onlyUser(condition string) (*goldap.Entry, error) {
	entries, err := s.searchUsers(condition)
	if err != nil {
		return nil, err
	} else if len(entries) == 0 {
		return nil, ErrNoUser
	}
	return entries[0], nil
}

// describe gives a user only the names that mean nobody else, or it would have that one's authority records.
func (s *session) describe(entry *goldap.Entry) (*User, error) {
	names := entry.GetEqualFoldAttributeValues(s.shortName)
	if len(names) != 1 || !isShortName(names[0]) {
		return nil, fmt.Errorf("%w: %.200q needs one value of %s, which is printable, has no = and has at most %d bytes",
			ErrUnusable, entry.DN, s.shortName, maxShortName)
	}
	name := names[0]
	if _, err := s.onlyUser(equals(s.shortName, name)); err != nil {
		return nil, err
	}
	user := &User{DN: entry.DN, Name: name, Principals: append(keys(s.shortName, name), Key(entry.DN))}
	logins := entry.GetEqualFoldAttributeValues(s.loginName)
	if len(logins) != 1 || strings.EqualFold(s.loginName, s.shortName) {
		return user, nil
	}
	switch _, err := s.onlyUser("(|" + equals(s.shortName, logins[0]) + equals(s.loginName, logins[0]) + ")"); {
	case err == nil:
		user.Principals = append(user.Principals, keys(s.loginName, logins[0])...)
	case !errors.Is(err, ErrUnusable):
		return nil, err
	}
	return user, nil
}

func isShortName(name string) bool {
	return name != "" && len(name) <= maxShortName &&
		!strings.ContainsFunc(name, func(c rune) bool { return c == '=' || !unicode.IsPrint(c) })
}

// keys returns the Key of a value with its attribute, and without it unless it could pass for a distinguished name.
func keys(attribute, value string) []string {
	qualified := Key(attribute + "=" + goldap.EscapeDN(value))
	if strings.Contains(value, "=") {
		return []string{qualified}
	}
	return []string{qualified, Key(value)}
}
