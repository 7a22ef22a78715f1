package ldap

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	goldap "github.com/go-ldap/ldap/v3"
)

const (
	// maxGroups bounds the groups of one user, nested ones included.
	maxGroups = 4096
	// parentsAtOnce is how many groups' parents one search asks for.
	parentsAtOnce = 50
)

var errTooManyGroups = fmt.Errorf("%w: the server has cut the list of groups short, or the user is in over %d",
	ErrUnusable, maxGroups)

// groupsOf returns the keys of a user's groups. It goes up one level of nesting at a time, and visits no group twice.
func (s *session) groupsOf(ctx context.Context, user *goldap.Entry, name string) (names []string, err error) {
	var level []*goldap.Entry
	switch s.method {
	case hostGroups:
		return groupsOnHost(ctx, name)
	case usersListGroups:
		level, err = s.listedGroups(s.users, user)
	case groupsListDN:
		level, err = s.searchGroups(equals(s.memberships, user.DN))
	case groupsListNames:
		level, err = s.searchGroups(equals(s.memberships, name))
	}
	seen := map[string]bool{}
	for err == nil && len(level) > 0 {
		var fresh []*goldap.Entry
		for _, group := range level {
			if key := Key(group.DN); !seen[key] {
				seen[key], fresh, names = true, append(fresh, group), append(names, key)
				for _, value := range group.GetEqualFoldAttributeValues(s.groupName) {
					names = append(names, keys(s.groupName, value)...)
				}
			}
		}
		if len(seen) > maxGroups {
			return nil, errTooManyGroups
		} else if !s.nested {
			break
		}
		level, err = s.parentsOf(fresh)
	}
	return names, err
}

// parentsOf returns the groups that these are in. Under SRCHGRPSN too a group is listed by its distinguished name,
// since a bare name in such a list means a user.
func (s *session) parentsOf(groups []*goldap.Entry) (parents []*goldap.Entry, err error) {
	if s.method == usersListGroups {
		return s.listedGroups(s.groups, groups...)
	}
	for some := range slices.Chunk(groups, parentsAtOnce) {
		var anyOf strings.Builder
		for _, group := range some {
			anyOf.WriteString(equals(s.memberships, group.DN))
		}
		found, err := s.searchGroups("(|" + anyOf.String() + ")")
		if err != nil {
			return nil, err
		}
		parents = append(parents, found...)
	}
	return parents, nil
}

func (s *session) searchGroups(condition string) ([]*goldap.Entry, error) {
	result, err := s.conn.SearchWithPaging(
		request(s.groups.base, goldap.ScopeWholeSubtree, maxGroups, s.groups.filter(condition), s.groupName), pageSize)
	if isCutShort(err) {
		return nil, errTooManyGroups
	} else if err != nil {
		return nil, fmt.Errorf("searching BASEDNG: %w", err)
	}
	return result.Entries, nil
}

// listedGroups returns the groups under BASEDNG that some entries list.
func (s *session) listedGroups(in subtree, members ...*goldap.Entry) (groups []*goldap.Entry, err error) {
	var listed []string
	for _, member := range members {
		values, err := s.allValues(in, member, s.memberships)
		if err != nil {
			return nil, err
		}
		listed = append(listed, values...)
	}
	if listed = slices.Compact(slices.Sorted(slices.Values(listed))); len(listed) > maxGroups {
		return nil, errTooManyGroups
	}
	for _, dn := range listed {
		if group, err := s.read(s.groups, dn, s.groupName, s.memberships); err != nil {
			return nil, fmt.Errorf("reading the group %.200q: %w", dn, err)
		} else if group != nil {
			groups = append(groups, group)
		}
	}
	return groups, nil
}

// groupsOnHost asks id, which unlike a static program sees all of the host's name services.
func groupsOnHost(ctx context.Context, name string) (groups []string, err error) {
	if strings.Trim(name, "+0123456789") == "" { // id would take it for the number of another account
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	output, err := exec.CommandContext(ctx, "id", "-Gnz", "--", name).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || !exit.Exited()) {
		return nil, fmt.Errorf("asking this host for the user's groups: %w", err)
	}
	// It exits with 1 if the host has no such user, or no name for one of its groups.
	for group := range strings.FieldsFuncSeq(string(output), func(c rune) bool { return c == 0 }) {
		groups = append(groups, Key(group))
	}
	return groups, nil
}
