package access

import (
	"context"
	"errors"
	"fmt"

	"github.com/troika-mq/troika/internal/mq"
	"github.com/troika-mq/troika/internal/mqsc"
)

// A directory is a set of users who have passwords: those of "troika user", or those of an LDAP server.
type directory interface {
	// logIn returns a pass, or a refusal, or why it could not decide. Wrong passwords are counted by origin.
	logIn(ctx context.Context, origin string, given Credentials) (Pass, *Refusal, error)
}

// A Pass stands for a password that was accepted. It is void once its user is removed. A stored user's is also void
// once the password is changed, and outlasts the Guard that gave it.
type Pass struct {
	user   string
	hash   string  // of a stored user
	member *member // for an LDAP user
}

// User returns whose pass it is.
func (p Pass) User() string { return p.user }

// logIn checks a password. A stored user's name is never taken to an LDAP server, so it works while that is down.
func (g *Guard) logIn(ctx context.Context, a Attempt) (Pass, *Refusal, error) {
	var users directory = storedUsers{g}
	if decide(g, func(p *policy) bool { return p.asksLDAP(a.Credentials.User) }) {
		users = g.ldapUsers
	}
	pass, refusal, err := users.logIn(ctx, a.origin(), a.Credentials)
	if pass.member != nil && decide(g, func(p *policy) bool { return p.isReserved(pass.user) }) {
		return Pass{}, &Refusal{Message: msgBadPassword, Cause: "the directory's user " + mqsc.Quote(pass.user) +
			" has the name of a stored user, or of an administrator of this host"}, nil
	}
	return pass, refusal, a.Report.undecided(ctx, err)
}

// undecided logs why a directory has given no answer. The client is told a reason after which it may try again.
func (report Reporter) undecided(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	report(msgNoDirectory, "cause", err)
	return mq.Errorf(mq.QMgrNotAvailable, "the directory of users does not answer")
}

// storedUsers is the directory of "troika user".
type storedUsers struct{ *Guard }

func (s storedUsers) logIn(ctx context.Context, origin string, given Credentials) (Pass, *Refusal, error) {
	user, refusal := given.User, &Refusal{Message: msgBadPassword}
	if err := CheckName(user); err != nil {
		refusal.Cause = err.Error()
		return Pass{}, refusal, nil
	}
	hash := decide(s.Guard, func(p *policy) string { return p.hashOf(user) })
	if hash == "" {
		hash = decoyHash
	}
	switch err := s.passwords.verify(ctx, loginKey{origin, user}, given.Password, hash); {
	case err == nil:
		return Pass{user: user, hash: hash}, nil, nil
	case !errors.Is(err, errWrongPassword) && !errors.Is(err, errTooManyTries):
		return Pass{}, nil, err
	case hash == decoyHash:
		refusal.Cause = "the queue manager has no user " + mqsc.Quote(user)
		refusal.Remedy = fmt.Sprintf("troika user add %s %s", s.definitions.Name(), user)
	default:
		refusal.Cause = fmt.Sprintf("user %s: %v", mqsc.Quote(user), err)
		refusal.Remedy = fmt.Sprintf("troika user passwd %s %s", s.definitions.Name(), user)
	}
	return Pass{}, refusal, nil
}

func (p *policy) hashOf(user string) string {
	if account := p.users[user]; account != nil {
		return account.PasswordHash()
	}
	return ""
}
