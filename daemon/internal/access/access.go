// Package access decides who a client is, whether it may connect, and what it may do. A policy makes
// those decisions from definitions alone. A Guard keeps one up to date, checks passwords and logs.
//
// Invariants:
//   - A local client is who the kernel says it is, unless it proves that it is a stored user.
//   - A name that a remote client merely asserts grants nothing, unless an administrator has said so.
//   - What is not expressly allowed is refused, and so is whatever cannot be checked.
//   - A client learns only MQRC_NOT_AUTHORIZED. The error log gets the cause and the command that
//     lifts it, in which whatever the client sent is quoted.
//   - No password is stored or logged, and none crosses the network without TLS unless qm.ini allows that.
//   - Only an admission waits for an LDAP server, and it holds no lock meanwhile. No LDAP user is an administrator.
package access

import (
	"slices"

	"github.com/troika-mq/troika/internal/catalog"
)

// A Refusal says why something was not allowed.
type Refusal struct {
	// Message is the error log's numbered sentence.
	Message string
	Cause   string
	// Remedy is the command that would allow it, if there is one.
	Remedy string
}

// A policy is the security definitions of one queue manager.
type policy struct {
	queueManager string
	// privileged holds the names that are administrators wherever they connect from.
	privileged    []string
	checksRules   bool
	connAuth      connAuth
	rules         map[string]map[string]*rule // by channel, or anyChannel if the profile is generic; then by record name
	grants        map[holder]map[string]Authority
	genericGrants map[holder]map[string]Authority // those of grants whose profiles are generic
	spellings     map[holder]map[string]bool      // the entities in grants, by their ldap.Key
	users         map[string]*catalog.Object
}

func newPolicy(queueManager string, privileged []string) *policy {
	return &policy{
		queueManager: queueManager, privileged: privileged, checksRules: true,
		rules: map[string]map[string]*rule{}, users: map[string]*catalog.Object{},
		grants: map[holder]map[string]Authority{}, genericGrants: map[holder]map[string]Authority{},
		spellings: map[holder]map[string]bool{},
	}
}

// policyFamilies are those whose definitions a policy holds.
var policyFamilies = []catalog.Family{catalog.QMgr.Family(), catalog.ChlAuth.Family(), catalog.AuthRec.Family(),
	catalog.User.Family()}

// set takes in the definition that a key now has, which is nil if it has none.
func (p *policy) set(key catalog.Key, o *catalog.Object) {
	switch catalog.Type(key.Family) {
	case catalog.QMgr:
		p.checksRules = o.Bool("CHLAUTH")
	case catalog.ChlAuth:
		p.setRule(key.Name, o)
	case catalog.AuthRec:
		p.setGrant(key, o)
	case catalog.User:
		if delete(p.users, key.Name); o != nil {
			p.users[key.Name] = o
		}
	}
}

// anyChannel stands for all generic channel profiles.
const anyChannel = "*"

func (p *policy) setRule(name string, o *catalog.Object) {
	channel := catalog.RuleProfile(name)
	if isGeneric(channel) {
		channel = anyChannel
	}
	if o == nil {
		unfile(p.rules, channel, name)
	} else {
		file(p.rules, channel, name, newRule(o))
	}
}

func file[K comparable, V any](index map[K]map[string]V, under K, name string, v V) {
	if index[under] == nil {
		index[under] = map[string]V{}
	}
	index[under][name] = v
}

func unfile[K comparable, V any](index map[K]map[string]V, under K, name string) {
	delete(index[under], name)
	if len(index[under]) == 0 {
		delete(index, under)
	}
}

// An identity is the user under whose authority a connection works.
type identity struct {
	user string
	// loggedIn is set if the user gave its password, and so ceases to exist with its account.
	loggedIn bool
	// member is set if an LDAP directory gives the user its groups.
	member *member
	// host is set if the kernel vouches for the user.
	host          *User
	administrator bool
}

func (p *policy) groupsOf(user string) []string {
	if account := p.users[user]; account != nil {
		return account.Groups()
	}
	return nil
}

// isAdministrator judges a name that does not come from the kernel.
func (p *policy) isAdministrator(user string) bool {
	return slices.Contains(p.privileged, user) || slices.Contains(p.groupsOf(user), administrators)
}

func (p *policy) identify(user string, loggedIn bool) identity {
	return identity{user: user, loggedIn: loggedIn, administrator: p.isAdministrator(user)}
}

func (p *policy) removed(id identity) bool {
	if id.member != nil {
		return id.loggedIn && (id.member.user.Load() == nil || p.isReserved(id.user))
	}
	return id.loggedIn && p.users[id.user] == nil
}

// administers reports whether an identity was admitted as an administrator and still is one.
func (p *policy) administers(id identity) bool {
	return id.administrator && (id.host != nil || !p.removed(id) && p.isAdministrator(id.user))
}
