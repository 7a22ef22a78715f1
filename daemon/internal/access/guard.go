package access

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/wire"
)

// Definitions is the queue manager that a Guard protects.
type Definitions interface {
	Name() string
	Object(catalog.Key) *catalog.Object
	Objects(catalog.Family) []*catalog.Object
}

// A Guard enforces one tenure's security definitions. It is safe for concurrent use. Its decisions
// never call the queue manager, so they can be asked for under that one's lock.
type Guard struct {
	definitions Definitions
	passwords   *verifier
	reading     sync.Mutex // orders the readings of definitions

	mu     sync.RWMutex
	policy *policy
}

// NewGuard reads the definitions. The owner of dataRoot is an administrator.
func NewGuard(definitions Definitions, dataRoot string) *Guard {
	g := &Guard{definitions: definitions, passwords: newVerifier(),
		policy: newPolicy(definitions.Name(), privilegedNames(dataRoot))}
	for _, family := range policyFamilies {
		for _, o := range definitions.Objects(family) {
			g.policy.set(o.Key(), o)
		}
	}
	g.policy.connAuth = g.readConnAuth()
	return g
}

// Changed must be told of every definition that is stored or deleted.
func (g *Guard) Changed(key catalog.Key) {
	if !slices.Contains(policyFamilies, key.Family) {
		return
	}
	g.reading.Lock()
	defer g.reading.Unlock()
	o := g.definitions.Object(key)
	if key.Family == catalog.User.Family() {
		g.passwords.forget(key.Name)
	}
	if o == nil && key.Family == catalog.QMgr.Family() {
		return // the tenure is over
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.policy.set(key, o)
}

func (g *Guard) readConnAuth() connAuth {
	self := g.definitions.Object(catalog.QMgr.Key(g.definitions.Name()))
	if self == nil {
		return connAuth{unusable: errors.New("the queue manager has no definition")}
	}
	name := self.Text("CONNAUTH")
	return newConnAuth(name, g.definitions.Object(catalog.IDPWOS.Key(name)))
}

// Refresh takes up the AUTHINFO object that CONNAUTH names. After an error the old settings stay.
func (g *Guard) Refresh() error {
	g.reading.Lock()
	defer g.reading.Unlock()
	settings := g.readConnAuth()
	if settings.unusable != nil {
		return settings.unusable
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.policy.connAuth = settings
	return nil
}

// decide runs a function of the policy.
func decide[T any](g *Guard, evaluate func(*policy) T) T {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return evaluate(g.policy)
}

// HashPassword returns what is stored of a new password.
func (g *Guard) HashPassword(ctx context.Context, password string) (string, error) {
	if password == "" || len(password) > wire.MaxPassword {
		return "", fmt.Errorf("a password has 1 to %d bytes", wire.MaxPassword)
	}
	release, err := g.passwords.await(ctx, "")
	if err != nil {
		return "", err
	}
	defer release()
	return hashPassword(password), nil
}

// IsAdministrator reports whether a remote client with this identity has every authority.
func (g *Guard) IsAdministrator(user string) bool {
	return decide(g, func(p *policy) bool { return p.isAdministrator(user) })
}

// UserAuthority returns what a remote client with this identity may do with an object.
func (g *Guard) UserAuthority(user string, object catalog.Key) Authority {
	return decide(g, func(p *policy) Authority {
		all, _ := p.authority(p.identify(user, false), object)
		return all
	})
}

// GroupAuthority returns what a group gives its members on an object.
func (g *Guard) GroupAuthority(name string, object catalog.Key) Authority {
	if name == administrators {
		return everything
	}
	return decide(g, func(p *policy) Authority {
		held, _ := p.held(holder{object.Family, group, name}, object.Name)
		return held
	})
}

// A RunCheckResult is what the channel authentication records make of a partner.
type RunCheckResult struct {
	// Rule is the record that decides, or nil if none does.
	Rule    *catalog.Object
	User    string
	Refusal *Refusal
}

// RunCheck applies the channel authentication records, and nothing else, as MATCH(RUNCHECK) does.
func (g *Guard) RunCheck(partner *Partner) RunCheckResult {
	channel := g.definitions.Object(catalog.Receiver.Key(partner.Channel))
	v := decide(g, func(p *policy) decision {
		if v := p.screen(partner.Address); v.refusal != nil {
			return v
		}
		if partner.QueueManager != "" {
			return p.checkPartner(partner, channel)
		}
		return p.checkChannel(partner, "")
	})
	result := RunCheckResult{User: v.user, Refusal: v.refusal}
	if v.rule != nil {
		result.Rule = v.rule.Object
	}
	return result
}

// Governs reports whether an authority record's profile applies to an object's name.
func Governs(profile, name string) bool { return !isGeneric(name) && matchesProfile(profile, name) }

// Covers reports whether a channel authentication record's profile applies to a channel.
func Covers(profile, channel string) bool { return matchesName(profile, channel) }
