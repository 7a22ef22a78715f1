package access

import (
	"fmt"
	"slices"

	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqsc"
	"github.com/troika-mq/troika/internal/topic"
)

// ErrUndecided stands in for a refusal that the caller's LDAP groups may lift, once the directory has answered.
var ErrUndecided = mq.Errorf(mq.ResourceProblem, "the user's groups have not been read from the directory yet")

// A Caller is an admitted client. Each check goes by the records and groups of that moment, logs a
// refusal, and returns nil, mq.NotAuthorized or ErrUndecided.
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
	unread := c.member != nil && !c.member.known.Load()
	refusal := decide(c.guard, evaluate)
	if refusal != nil && unread {
		c.report(msgNoDirectory, "cause", refusal.Cause+", unless it has that through a group")
		return ErrUndecided
	}
	return c.report.decision(decision{refusal: refusal})
}

// MayOpen checks an open.
func (c *Caller) MayOpen(o Opening) error {
	return c.check(func(p *policy) *Refusal { return p.permitOpen(c.identity, o) })
}

// May checks for authority on an object.
func (c *Caller) May(object catalog.Key, need Authority) error {
	return c.check(func(p *policy) *Refusal { return p.permit(c.identity, p.recorded(object), need) })
}

// MayReceive checks that a temporary topic is not another user's. One that an earlier release made names no owner,
// and belongs to the user who subscribes to it already.
func (c *Caller) MayReceive(stem string, subscribers []string) error {
	owned, marked := topic.IsOwnedBy(stem, c.user)
	if owned || !marked && (len(subscribers) == 0 || slices.Contains(subscribers, c.user)) || c.IsAdministrator() {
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
