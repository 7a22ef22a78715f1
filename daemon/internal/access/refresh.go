package access

import (
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"time"

	"github.com/troika-mq/troika/daemon/internal/access/ldap"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/pki"
)

const (
	// renewInterval is how often the LDAP users in use are looked over for those that are due.
	renewInterval = 5 * time.Second
	// refreshTimeout bounds the wait of REFRESH SECURITY for a directory. The rest is read in the background.
	refreshTimeout = 5 * time.Second
)

// Environment is what a Guard needs of its instance.
type Environment struct {
	Logger *slog.Logger
	// Keys returns the key repository by which LDAP servers are trusted.
	Keys      func() (*pki.Credential, error)
	Passwords PasswordProtection
}

func (env Environment) forLDAP() ldap.Environment {
	return ldap.Environment{Logger: env.Logger, Keys: env.Keys, CheckExposure: func(server netip.Addr) error {
		if refusal := env.Passwords.Check(server, false); refusal != nil {
			return errors.New("passwords would cross the network without TLS; to allow that, " + refusal.Remedy)
		}
		return nil
	}}
}

// TryDirectory says why this instance cannot use the servers that an AUTHINFO object lists, if it lists any.
func TryDirectory(ctx context.Context, authInfo *catalog.Object, env Environment) error {
	if settings, _ := readDirectory(authInfo); settings != nil { // CheckConnAuth says what is wrong with the object
		ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
		defer cancel()
		return ldap.Try(ctx, settings, env.forLDAP())
	}
	return nil
}

// Start connects to the LDAP directory, if CONNAUTH names one, and does not wait for it. Call it before any client is
// admitted, and call Close at the end of the tenure.
func (g *Guard) Start(env Environment) {
	g.reading.Lock()
	defer g.reading.Unlock()
	g.protection = env.Passwords
	g.openLDAP = func(settings *ldap.Settings) ldapServer { return ldap.Open(settings, env.forLDAP()) }
	g.takeUp(decide(g, func(p *policy) connAuth { return p.connAuth }))
	g.renewing.Go(func() {
		for lifetime := g.ldapUsers.lifetime; lifetime.Err() == nil; {
			select {
			case <-time.After(renewInterval):
				_ = g.ldapUsers.renew(lifetime) // the directory logs its outages
			case <-lifetime.Done():
			}
		}
	})
}

// Close ends all work with an LDAP directory.
func (g *Guard) Close() {
	g.end()
	g.renewing.Wait()
	g.reading.Lock()
	defer g.reading.Unlock()
	g.openLDAP = nil
	g.ldapUsers.use(nil)
}

func (g *Guard) readConnAuth() connAuth {
	self := g.definitions.Object(catalog.QMgr.Key(g.definitions.Name()))
	if self == nil {
		return connAuth{unusable: errors.New("the queue manager has no definition")}
	}
	name := self.Text("CONNAUTH")
	return newConnAuth(name, g.definitions.Object(catalog.IDPWOS.Key(name)))
}

// takeUp needs the reading lock.
func (g *Guard) takeUp(settings connAuth) {
	var server ldapServer
	if settings.ldap != nil && g.openLDAP != nil {
		server = g.openLDAP(settings.ldap)
	}
	g.ldapUsers.use(server)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.policy.connAuth = settings
}

// Refresh takes up the AUTHINFO object that CONNAUTH names. After an error the old settings stay.
func (g *Guard) Refresh() error {
	g.reading.Lock()
	defer g.reading.Unlock()
	settings := g.readConnAuth()
	if settings.unusable == nil {
		g.takeUp(settings)
	}
	return settings.unusable
}

// RefreshUsers forgets the logins of LDAP users, and reads those in use again. It says why it could not finish.
func (g *Guard) RefreshUsers(ctx context.Context) error {
	server, _ := g.ldapUsers.current()
	if server == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	g.ldapUsers.forget()
	if err := server.Probe(ctx); err != nil {
		return err
	}
	return g.ldapUsers.renew(ctx)
}

// LDAPStatus returns the value of LDAPCONN, and the cause if that is ERROR.
func (g *Guard) LDAPStatus() (string, error) { return g.ldapUsers.status() }
