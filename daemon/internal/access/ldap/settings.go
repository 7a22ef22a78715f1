package ldap

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	goldap "github.com/go-ldap/ldap/v3"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/config"
)

// defaultPort is also the one on which TLS begins with StartTLS, and not with the first byte.
const defaultPort = 389

// The values of AUTHORMD.
const (
	hostGroups       = "OS"
	groupsListDN     = "SEARCHGRP"
	usersListGroups  = "SEARCHUSR"
	groupsListNames  = "SRCHGRPSN"
	defaultUserClass = "inetOrgPerson"
)

// Settings are an AUTHINFO object of type IDPWLDAP, checked, and with its defaults filled in.
type Settings struct {
	servers                []string // as host:port
	security               string   // SECCOMM
	account, password      string   // that searches
	users, groups          subtree
	shortName, loginName   string // attributes of a user
	method                 string // AUTHORMD
	groupName, memberships string // GRPFIELD and FINDGRP
	nested                 bool
}

// A subtree is where entries of one class are kept.
type subtree struct {
	base  string
	dn    *goldap.DN
	class string
}

func (t subtree) holds(dn *goldap.DN) bool { return t.dn.EqualFold(dn) || t.dn.AncestorOfFold(dn) }

// filter selects the entries of the class that meet a condition, which may be empty.
func (t subtree) filter(condition string) string {
	return "(&" + equals("objectClass", t.class) + condition + ")"
}

func equals(attribute, value string) string {
	return "(" + attribute + "=" + goldap.EscapeFilter(value) + ")"
}

// attributeName matches the names that are safe in a filter.
var attributeName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*$`)

// ReadSettings says why an object cannot be used, if it cannot.
func ReadSettings(o *catalog.Object) (*Settings, error) {
	s := &Settings{
		security: o.Text("SECCOMM"), account: o.Text("LDAPUSER"), password: o.Text("LDAPPWD"),
		shortName: o.Text("SHORTUSR"), loginName: cmp.Or(o.Text("USRFIELD"), o.Text("SHORTUSR")),
		method: o.Text("AUTHORMD"), groupName: cmp.Or(o.Text("GRPFIELD"), "cn"), memberships: o.Text("FINDGRP"),
		nested: o.Bool("NESTGRP"),
	}
	required := []string{"CONNAME", "BASEDNU", "SHORTUSR"}
	if s.method != hostGroups {
		required = append(required, "BASEDNG", "FINDGRP")
	}
	if s.account != "" { // without a password, a server may take the bind for an anonymous one
		required = append(required, "LDAPPWD")
	}
	for _, attr := range required {
		if o.Text(attr) == "" {
			return nil, fmt.Errorf("it needs %s", attr)
		}
	}
	for _, attr := range []string{"SHORTUSR", "USRFIELD", "GRPFIELD", "FINDGRP"} {
		if name := o.Text(attr); name != "" && !attributeName.MatchString(name) {
			return nil, fmt.Errorf("its %s must name one LDAP attribute, and is %.80q", attr, name)
		}
	}
	var serversErr, usersErr, groupsErr error
	s.servers, serversErr = readServers(o.Text("CONNAME"))
	s.users, usersErr = readSubtree(o, "BASEDNU", cmp.Or(o.Text("CLASSUSR"), defaultUserClass))
	s.groups, groupsErr = readSubtree(o, "BASEDNG", cmp.Or(o.Text("CLASSGRP"), "groupOfNames"))
	if err := cmp.Or(serversErr, usersErr, groupsErr); err != nil {
		return nil, err
	}
	return s, nil
}

func readServers(list string) (servers []string, err error) {
	for entry := range strings.SplitSeq(list, ",") {
		if strings.TrimSpace(entry) == "" {
			continue
		}
		address, err := config.ParseAddress(entry, defaultPort)
		if err != nil {
			return nil, fmt.Errorf("its CONNAME is wrong: %w", err)
		}
		servers = append(servers, address)
	}
	if len(servers) == 0 {
		return nil, errors.New("its CONNAME names no server")
	}
	return servers, nil
}

func readSubtree(o *catalog.Object, attr, class string) (subtree, error) {
	dn, err := goldap.ParseDN(o.Text(attr))
	if err != nil {
		return subtree{}, fmt.Errorf("its %s is not a distinguished name: %w", attr, err)
	}
	return subtree{o.Text(attr), dn, class}, nil
}

// Key returns the same text for all the ways to write one name, or one distinguished name.
func Key(name string) string {
	if strings.Contains(name, "=") {
		if dn, err := goldap.ParseDN(name); err == nil {
			name = dn.String()
		}
	}
	return strings.ToLower(name)
}
