package access

import (
	"fmt"
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mqsc"
)

// An Authority is a set of the things that an authority record allows.
type Authority uint32

// The authorities, in the order of authorityNames.
const (
	AlternateUser Authority = 1 << iota
	Browse
	Change
	Clear
	Connect
	Create
	Delete
	Display
	Get
	Inquire
	Put
	PassAll
	PassIdentity
	Set
	SetAll
	SetIdentity
	Control
	ControlExtended
	Publish
	Subscribe
	Resume
	System

	everything = System<<1 - 1
	// UseQueue is all that an application can do with a queue.
	UseQueue = Browse | Get | Inquire | Put | PassAll | PassIdentity | Set | SetAll | SetIdentity
)

var authorityNames = strings.Fields(
	"ALTUSR BROWSE CHG CLR CONNECT CRT DLT DSP GET INQ PUT PASSALL PASSID SET SETALL SETID " +
		"CTRL CTRLX PUB SUB RESUME SYSTEM")

// Names returns the authorities as MQSC writes them.
func (a Authority) Names() (names []string) {
	for i, name := range authorityNames {
		if a&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// classProfile holds the authority to create objects of any name.
const classProfile = "@class"

// A holder is a user or a group, and the type of object that some of its records are about.
type holder struct {
	family       catalog.Family
	kind, entity string
}

const principal, group = "PRINCIPAL", "GROUP"

func (p *policy) setGrant(key catalog.Key, record *catalog.Object) {
	objectType, profile, kind, entity := catalog.SplitGrantName(key.Name)
	h := holder{catalog.Family(objectType), kind, entity}
	if record == nil {
		unfile(p.grants, h, profile)
		unfile(p.genericGrants, h, profile)
		if p.grants[h] == nil {
			p.noteSpelling(h, false)
		}
		return
	}
	var held Authority
	for _, name := range record.List("AUTHLIST") {
		if i := slices.Index(authorityNames, name); i >= 0 {
			held |= 1 << i
		}
	}
	if p.grants[h] == nil {
		p.noteSpelling(h, true)
	}
	file(p.grants, h, profile, held)
	if isGeneric(profile) {
		file(p.genericGrants, h, profile, held)
	}
}

// self is the key by which authority records know the queue manager.
func (p *policy) self() catalog.Key { return catalog.QMgr.Key("self") }

// held returns what the most specific of a holder's matching profiles allows, and that profile.
func (p *policy) held(h holder, name string) (Authority, string) {
	profiles := p.grants[h]
	best := name
	if _, exact := profiles[name]; !exact {
		best = ""
		for profile := range p.genericGrants[h] {
			if matchesProfile(profile, name) && (best == "" || compareNames(profile, best) > 0) {
				best = profile
			}
		}
	}
	return profiles[best] | profiles[classProfile]&Create, best
}

func (p *policy) holders(id identity, family catalog.Family) []holder {
	if p.removed(id) || id.user == "" {
		return nil
	}
	groups := p.groupsOf(id.user)
	if id.host != nil {
		// Only a password proves that a user of this host is the stored administrator of that name.
		groups = append(slices.DeleteFunc(groups, func(g string) bool { return g == administrators }), id.host.Groups...)
	}
	holders := []holder{{family, principal, id.user}}
	for _, name := range groups {
		holders = append(holders, holder{family, group, name})
	}
	if id.host != nil && id.host.Number != "" {
		holders = append(holders, holder{family, principal, id.host.Number})
	}
	if id.member != nil {
		if user := id.member.user.Load(); user != nil {
			holders = slices.Concat(holders, p.spelled(holder{family: family, kind: principal}, user.Principals...),
				p.spelled(holder{family: family, kind: group}, user.Groups...))
		}
	}
	return holders
}

// authority unites what a user and its groups hold on an object. byName is the part of it that comes
// from records with the object's own name.
func (p *policy) authority(id identity, object catalog.Key) (all, byName Authority) {
	if p.administers(id) {
		return everything, everything
	}
	for _, h := range p.holders(id, object.Family) {
		held, profile := p.held(h, object.Name)
		if all |= held; profile == object.Name {
			byName |= held
		}
	}
	return all, byName
}

// permit returns nil if an identity has all that it needs on an object.
func (p *policy) permit(id identity, object catalog.Key, need Authority) *Refusal {
	held, _ := p.authority(id, object)
	switch missing := need &^ held; {
	case missing == 0:
		return nil
	case id.user == "":
		return &Refusal{Message: msgNoAuthority, Cause: "the alternate user is blank"}
	case p.removed(id):
		return &Refusal{Message: msgNoAuthority, Cause: fmt.Sprintf("user %s has been removed", mqsc.Quote(id.user))}
	default:
		return p.lacks(id, object, missing)
	}
}

func (p *policy) lacks(id identity, object catalog.Key, missing Authority) *Refusal {
	user, name := mqsc.Quote(id.user), mqsc.Quote(object.Name)
	what, profile := fmt.Sprintf("%s %s", object.Family, name), fmt.Sprintf("PROFILE(%s) ", name)
	if object == p.self() {
		what, profile = "the queue manager", ""
	}
	refusal := &Refusal{Message: msgNoAuthority,
		Cause: fmt.Sprintf("%s lacks %s on %s", user, strings.Join(missing.Names(), ","), what)}
	// The new record will hide the user's generic one, so it must repeat what that allows.
	own, deciding := p.held(holder{object.Family, principal, id.user}, object.Name)
	if deciding != "" && object != p.self() {
		refusal.Cause += fmt.Sprintf(", where its record is PROFILE(%s)", mqsc.Quote(deciding))
	}
	// A name that no object can have would make the command grant something else.
	if catalog.CheckName(object.Name, 48) == nil {
		refusal.Remedy = fmt.Sprintf("SET AUTHREC %sOBJTYPE(%s) PRINCIPAL(%s) AUTHADD(%s)",
			profile, object.Family, user, strings.Join((missing|own&^Create).Names(), ","))
	}
	return refusal
}
