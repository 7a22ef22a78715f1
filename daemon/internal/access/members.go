package access

import (
	"context"
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"

	"github.com/troika-mq/troika/daemon/internal/access/ldap"
)

const (
	// loginLife is how long a login and its password are accepted without asking the directory again, and
	// outageLife how long while it does not answer.
	loginLife, outageLife = time.Minute, time.Hour
	// groupsLife is how often the users in use are read again, to see their removal and their groups.
	groupsLife = 5 * time.Minute
	// maxLogins bounds the logins that are remembered.
	maxLogins = 20_000
	// rereadsAtOnce leaves most of the directory's connections to logins.
	rereadsAtOnce = 4
)

// An ldapServer is an ldap.Directory.
type ldapServer interface {
	Find(ctx context.Context, login string) (*ldap.User, error)
	FindByName(ctx context.Context, name string) (*ldap.User, error)
	CheckPassword(ctx context.Context, dn, password string) error
	Probe(context.Context) error
	Status() (string, error)
	Close()
}

// A member is what was last read of one short name. Connections hold it, so their checks never wait for a server.
type member struct {
	name  string
	user  atomic.Pointer[ldap.User] // nil if the directory has no such user
	known atomic.Bool               // whether a server has ever answered about it

	// The cache's lock guards the rest.
	read   time.Time // when one last did, or zero after a refresh
	digest []byte    // of the last password that was accepted
	proven time.Time // when that was
}

// A lookup is a login, or a short name that comes without a password.
type lookup struct {
	text   string
	byName bool
}

type lookupResult struct {
	*member
	at time.Time
}

// A memberCache remembers what an LDAP directory has said, and merges the questions that are asked at the same time.
type memberCache struct {
	now      func() time.Time
	lifetime context.Context // of the questions, which no one client's departure may end
	flights  singleflight.Group

	mu      sync.Mutex
	server  ldapServer // nil unless CONNAUTH names one
	edition int        // counts the refreshes
	recent  map[lookup]lookupResult
	// members holds, by short name, those that a connection, a web session or recent still refers to.
	members map[string]weak.Pointer[member]
}

func newMemberCache(lifetime context.Context) *memberCache {
	return &memberCache{now: time.Now, lifetime: lifetime, recent: map[lookup]lookupResult{},
		members: map[string]weak.Pointer[member]{}}
}

func (c *memberCache) current() (server ldapServer, edition int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.server, c.edition
}

// use changes the server, which may be nil, and closes the one before it.
func (c *memberCache) use(server ldapServer) {
	c.mu.Lock()
	old := c.server
	c.server = server
	c.mu.Unlock()
	if c.forget(); old != nil {
		old.Close()
	}
}

// forget drops logins and passwords. Members keep their groups until they have been read again.
func (c *memberCache) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.edition++
	clear(c.recent)
	for _, pointer := range c.members {
		if m := pointer.Value(); m != nil {
			if c.server == nil {
				c.update(m, nil)
			}
			m.read, m.digest = time.Time{}, nil
		}
	}
}

// ask puts a question to the server, once for all who ask it with the same key. note is given the answer under the
// lock. An answer that a refresh has overtaken is not used.
func (c *memberCache) ask(ctx context.Context, key string, question func(ldapServer) (*ldap.User, error),
	note func(*ldap.User, error) *member) (*member, error) {
	answered := c.flights.DoChan(key, func() (any, error) {
		for {
			server, edition := c.current()
			if server == nil {
				return (*member)(nil), errors.New("CONNAUTH names no LDAP server at present")
			}
			user, err := question(server)
			c.mu.Lock()
			if edition == c.edition {
				defer c.mu.Unlock()
				return note(user, err), err
			}
			c.mu.Unlock()
		}
	})
	select {
	case answer := <-answered:
		m, _ := answer.Val.(*member) // it is nothing else
		return m, answer.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// member needs the lock.
func (c *memberCache) member(name string) *member {
	m := c.members[name].Value()
	if m == nil {
		m = &member{name: name}
		c.members[name] = weak.Make(m)
	}
	return m
}

// remember needs the lock.
func (c *memberCache) remember(l lookup, m *member) {
	if len(c.recent) >= maxLogins {
		maps.DeleteFunc(c.recent, func(lookup, lookupResult) bool { return len(c.recent) > maxLogins*3/4 })
	}
	c.recent[l] = lookupResult{m, c.now()}
}

// update needs the lock.
func (c *memberCache) update(m *member, user *ldap.User) {
	m.read = c.now()
	m.user.Store(user)
	m.known.Store(true)
}

// find returns the member that a login means.
func (c *memberCache) find(ctx context.Context, login string) (*member, error) {
	l := lookup{text: login}
	c.mu.Lock()
	last := c.recent[l]
	c.mu.Unlock()
	age := c.now().Sub(last.at)
	if age < loginLife && last.user.Load() != nil {
		return last.member, nil
	}
	m, err := c.ask(ctx, "login "+login,
		func(server ldapServer) (*ldap.User, error) { return server.Find(c.lifetime, login) },
		func(user *ldap.User, err error) (m *member) {
			if err == nil {
				m = c.member(user.Name)
				c.update(m, user)
				c.remember(l, m)
			} else if ldap.IsVerdict(err) {
				delete(c.recent, l)
			}
			return m
		})
	if err != nil && !ldap.IsVerdict(err) && age < outageLife {
		return last.member, nil
	}
	return m, err
}

// named returns the member that has a short name, whether or not the directory has such a user. An error says that
// this is not known yet, and the member is then filled in when a server answers.
func (c *memberCache) named(ctx context.Context, name string) (*member, error) {
	c.mu.Lock()
	m := c.member(name)
	c.remember(lookup{name, true}, m)
	fresh := c.now().Sub(m.read) < loginLife
	c.mu.Unlock()
	if fresh {
		return m, nil
	}
	if err := c.reread(ctx, m); err != nil && !m.known.Load() {
		return m, err
	}
	return m, nil
}

// reread returns nil if the directory has answered.
func (c *memberCache) reread(ctx context.Context, m *member) error {
	_, err := c.ask(ctx, "name "+m.name,
		func(server ldapServer) (*ldap.User, error) { return server.FindByName(c.lifetime, m.name) },
		func(user *ldap.User, err error) *member {
			// A directory ignores case and rules do not, so another spelling could slip past a rule that blocks the user.
			if err == nil && user.Name != m.name {
				user = nil
			}
			if err == nil || ldap.IsVerdict(err) {
				c.update(m, user)
			}
			return m
		})
	if ldap.IsVerdict(err) {
		return nil
	}
	return err
}

// renew drops what is no longer needed, and reads the members that are due.
func (c *memberCache) renew(ctx context.Context) error {
	var due []*member
	c.mu.Lock()
	now := c.now()
	maps.DeleteFunc(c.recent, func(_ lookup, r lookupResult) bool { return now.Sub(r.at) >= outageLife })
	for name, pointer := range c.members {
		if m := pointer.Value(); m == nil {
			delete(c.members, name)
		} else if c.server != nil && now.Sub(m.read) >= groupsLife {
			due = append(due, m)
		}
	}
	c.mu.Unlock()
	var reading errgroup.Group
	reading.SetLimit(rereadsAtOnce)
	for _, m := range due {
		if ctx.Err() == nil {
			reading.Go(func() error { return c.reread(ctx, m) })
		}
	}
	return errors.Join(reading.Wait(), ctx.Err())
}
