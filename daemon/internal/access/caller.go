package access

import (
	"fmt"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqsc"
	"github.com/troika-mq/troika/internal/topic"
)

// A Caller is an admitted client. Each check goes by the records and groups of that moment, logs a
// refusal, and returns nil or mq.NotAuthorized.
type Caller struct {
	guard *Guard
	identity
	report Reporter
	origin []any
}

// Internal returns an administrator that is a part of the queue manager, such as AutoConfig.
func Internal(name string) *Caller {
	return &Caller{identity: identity{user: name, host: &User{}, administrator: true}, origin: []any{"user", name}}
}

// User returns the name under whose authority the caller works.
func (c *Caller) User() string { return c.user }

// Origin returns the attributes by which the error log says who the caller is, and where.
func (c *Caller) Origin() []any { return c.origin[:len(c.origin):len(c.origin)] }

// IsAdministrator reports whether the caller has every authority.
func (c *Caller) IsAdministrator() bool {
	return c.administrator && (c.host != nil || decide(c.guard, func(p *policy) bool { return p.administers(c.identity) }))
}

func (c *Caller) check(evaluate func(*policy) *Refusal) error {
	return c.report.decision(decision{refusal: decide(c.guard, evaluate)})
}

// MayOpen checks an open.
func (c *Caller) MayOpen(o Opening) error {
	return c.check(func(p *policy) *Refusal { return p.permitOpen(c.identity, o) })
}

// May checks for authority on an object.
func (c *Caller) May(object catalog.Key, need Authority) error {
	return c.check(func(p *policy) *Refusal { return p.permit(c.identity, p.recorded(object), need) })
}

// MayReceive checks that a subscription's topic string is not another user's temporary topic.
func (c *Caller) MayReceive(stem string) error {
	if !topic.IsPrivate(stem) || topic.IsOwnedBy(stem, c.user) || c.IsAdministrator() {
		return nil
	}
	c.report.Refusal(&Refusal{Message: msgNoAuthority,
		Cause: fmt.Sprintf("%s is a temporary topic, and %s did not make it", mqsc.Quote(stem), mqsc.Quote(c.user))})
	return mq.NotAuthorized
}

// Has is May without the log.
func (c *Caller) Has(object catalog.Key, need Authority) bool {
	return decide(c.guard, func(p *policy) bool {
		held, _ := p.authority(c.identity, p.recorded(object))
		return need&^held == 0
	})
}

// recorded returns the key by which authority records know an object.
func (p *policy) recorded(object catalog.Key) catalog.Key {
	if object.Family == catalog.QMgr.Family() {
		return p.self()
	}
	return object
}

// MayAdminister checks for what no authority record can allow.
func (c *Caller) MayAdminister(what string) error {
	if c.IsAdministrator() {
		return nil
	}
	refusal := &Refusal{Message: msgNoAuthority,
		Cause: fmt.Sprintf("%s is for administrators, and %s is not one", what, mqsc.Quote(c.user))}
	switch {
	case CheckName(c.user) != nil:
	case c.host != nil:
		refusal.Remedy = fmt.Sprintf("usermod -aG %s %s", administrators, c.user)
	case c.loggedIn && c.member == nil:
		refusal.Remedy = fmt.Sprintf("troika user groups %s %s --add %s", c.guard.definitions.Name(), c.user, administrators)
	default:
		refusal.Remedy = fmt.Sprintf("troika user add %s %s --group %s", c.guard.definitions.Name(), c.user, administrators)
	}
	c.report.Refusal(refusal)
	return mq.NotAuthorized
}
