package access

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqsc"
)

// A Reporter writes to the error log, and adds what it knows of the client.
type Reporter func(message string, attributes ...any)

func (report Reporter) refusal(r *Refusal) {
	if r.Remedy == "" {
		report(r.Message, "cause", r.Cause)
	} else {
		report(r.Message, "cause", r.Cause, "remedy", r.Remedy)
	}
}

// decision logs a decision, and returns what the client is told.
func (report Reporter) decision(v decision) error {
	for _, warning := range v.warnings {
		report.refusal(&warning)
	}
	if v.refusal == nil {
		return nil
	}
	report.refusal(v.refusal)
	return mq.NotAuthorized
}

// Credentials are what a client gives to prove who it is.
type Credentials struct{ User, Password string }

// An Attempt is a client that asks to connect. It has either Partner or Host.
type Attempt struct {
	Partner     *Partner
	Host        *User
	Credentials Credentials // none if User is empty
	Report      Reporter
}

// Screen applies BLOCKADDR to a new socket, before anything is read from it.
func (g *Guard) Screen(address netip.Addr, report Reporter) error {
	return report.decision(decide(g, func(p *policy) decision { return p.screen(address) }))
}

// Admit returns the client's authority, or mq.NotAuthorized, or ctx's error. A refusal must be kept
// from the client for the delay.
func (g *Guard) Admit(ctx context.Context, a Attempt) (caller *Caller, delay time.Duration, err error) {
	var login string
	var refusal *Refusal
	if a.Credentials.User != "" && decide(g, a.hasPasswordChecked) {
		if refusal, err = g.checkPassword(ctx, a); err != nil {
			return nil, 0, err
		}
		login = a.Credentials.User
	}
	v := decide(g, func(p *policy) decision {
		// Every refusal of a login is late, or a quick one would say that the password was right.
		if login != "" {
			delay = p.connAuth.failDelay
		}
		switch {
		case refusal != nil:
			return decision{refusal: refusal}
		case a.Host != nil:
			return p.admitLocal(*a.Host, login)
		}
		return p.admitRemote(a.Partner, login)
	})
	if err := a.Report.decision(v); err != nil {
		return nil, delay, err
	}
	caller = &Caller{guard: g, identity: v.identity, report: a.Report, origin: []any{"user", v.user, "address", "local"}}
	if a.Host == nil {
		caller.origin = []any{"user", v.user, "address", a.Partner.Address.String(), "channel", a.Partner.Channel}
	} else if a.Host.Name != v.user {
		caller.origin = append(caller.origin, "account", a.Host.Name)
	}
	if login != "" && login != v.user {
		caller.origin = append(caller.origin, "login", login)
	}
	return caller, 0, nil
}

func (a Attempt) hasPasswordChecked(p *policy) bool {
	if a.Host != nil {
		return p.connAuth.local != ignored
	}
	return p.checksPasswordOf(a.Partner)
}

// origin is what limits count by. One IPv6 host may use a whole /64.
func (a Attempt) origin() string {
	if a.Host != nil {
		return "local " + a.Host.Name
	}
	return Origin(a.Partner.Address)
}

// Origin returns the same text for all the addresses that one host can easily take.
func Origin(address netip.Addr) string {
	if address = address.Unmap(); address.Is6() {
		return netip.PrefixFrom(address, 64).Masked().String()
	}
	return address.String()
}

func (g *Guard) checkPassword(ctx context.Context, a Attempt) (*Refusal, error) {
	user := a.Credentials.User
	refusal := &Refusal{Message: msgBadPassword}
	if err := CheckName(user); err != nil {
		refusal.Cause = err.Error()
		return refusal, nil
	}
	hash := decide(g, func(p *policy) string {
		if account := p.users[user]; account != nil {
			return account.PasswordHash()
		}
		return decoyHash
	})
	switch err := g.passwords.verify(ctx, loginKey{a.origin(), user}, a.Credentials.Password, hash); {
	case err == nil:
		return nil, nil
	case !errors.Is(err, errWrongPassword) && !errors.Is(err, errTooManyTries):
		return nil, err
	case hash == decoyHash:
		refusal.Cause = "the queue manager has no user " + mqsc.Quote(user)
		refusal.Remedy = fmt.Sprintf("troika user add %s %s", g.definitions.Name(), user)
	default:
		refusal.Cause = fmt.Sprintf("user %s: %v", mqsc.Quote(user), err)
		refusal.Remedy = fmt.Sprintf("troika user passwd %s %s", g.definitions.Name(), user)
	}
	return refusal, nil
}
