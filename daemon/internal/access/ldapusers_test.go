package access

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/troika-mq/troika/daemon/internal/access/ldap"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mq"
)

// A fakeServer has one user, ann, and takes a second over each answer. "make ldap" has a real one.
type fakeServer struct {
	finds, binds atomic.Int32
	state        atomic.Pointer[fakeState]
}

type fakeState struct {
	down            bool
	password, group string
}

func (f *fakeServer) Find(_ context.Context, login string) (*ldap.User, error) {
	f.finds.Add(1)
	state := f.state.Load()
	switch time.Sleep(time.Second); {
	case state.down:
		return nil, errors.New("down")
	case ldap.Key(strings.TrimSpace(login)) != "ann" || state.password == "":
		return nil, ldap.ErrNoUser
	}
	return &ldap.User{DN: "uid=ann", Name: "ann", Principals: []string{"ann", "app"}, Groups: []string{state.group}}, nil
}

func (f *fakeServer) FindByName(ctx context.Context, name string) (*ldap.User, error) {
	return f.Find(ctx, name)
}

func (f *fakeServer) CheckPassword(_ context.Context, _, password string) error {
	f.binds.Add(1)
	state := f.state.Load()
	switch time.Sleep(time.Second); {
	case state.down:
		return errors.New("down")
	case password != state.password:
		return ldap.ErrWrongPassword
	}
	return nil
}

func (f *fakeServer) Probe(context.Context) error { return nil }
func (f *fakeServer) Status() (string, error)     { return "CONNECTED", nil }
func (f *fakeServer) Close()                      {}

type ldapSite struct {
	*site
	server *fakeServer
}

// withDirectory runs a test in which time passes at once.
func withDirectory(t *testing.T, test func(ldapSite)) {
	synctest.Test(t, func(t *testing.T) {
		s := ldapSite{newSite(t, "SET AUTHREC OBJTYPE(QMGR) GROUP(STAFF) AUTHADD(CONNECT)"), new(fakeServer)}
		s.server.state.Store(&fakeState{password: "right", group: "staff"})
		s.Start(Environment{})
		defer time.Sleep(time.Minute) // for the last answers
		defer s.Close()
		s.openLDAP = func(*ldap.Settings) ldapServer { return s.server }
		name := catalog.IDPWLDAP.Template()
		s.run("ALTER AUTHINFO("+name+") AUTHTYPE(IDPWLDAP) CONNAME(a) BASEDNU('o=a') SHORTUSR(uid) CHCKCLNT(OPTIONAL)",
			"ALTER QMGR CONNAUTH("+name+")")
		if err := s.Refresh(); err != nil {
			t.Fatal(err)
		}
		test(s)
	})
}

func (s ldapSite) try(login, password string) (*Caller, error) {
	caller, _, err := s.Admit(s.Context(), Attempt{Partner: partner("APP", "192.0.2.1", "x", ""),
		Credentials: Credentials{login, password}, Report: func(string, ...any) {}})
	return caller, err
}

func (s ldapSite) wants(password string, want error) *Caller {
	s.Helper()
	caller, err := s.try("ann", password)
	if !errors.Is(err, want) {
		s.Fatalf("password %q: got %v, want %v", password, err, want)
	}
	return caller
}

func TestAFloodOfLoginsIsMerged(t *testing.T) {
	withDirectory(t, func(s ldapSite) {
		var clients sync.WaitGroup
		for n := range 1000 {
			clients.Go(func() {
				if _, err := s.try("ann", []string{"right", "wrong"}[n%2]); (err == nil) != (n%2 == 0) {
					t.Errorf("client %d: %v", n, err)
				}
			})
		}
		if clients.Wait(); s.server.finds.Load() != 1 || s.server.binds.Load() != 2 {
			t.Errorf("%d searches and %d binds", s.server.finds.Load(), s.server.binds.Load())
		}
	})
}

func TestGuessesCountAgainstTheUserHoweverItIsSpelled(t *testing.T) {
	withDirectory(t, func(s ldapSite) {
		var guesses sync.WaitGroup
		for n := range 100 {
			guesses.Go(func() { _, _ = s.try("ann"+strings.Repeat(" ", n), fmt.Sprint(n)) })
		}
		if guesses.Wait(); s.server.binds.Load() != failureBurst {
			t.Errorf("%d guesses were checked", s.server.binds.Load())
		}
	})
}

func TestWhatIsRememberedHasItsStatedLife(t *testing.T) {
	withDirectory(t, func(s ldapSite) {
		connected := s.wants("right", nil)
		s.server.state.Store(&fakeState{password: "new", group: "staff"})
		s.wants("right", nil)
		time.Sleep(loginLife)
		s.wants("right", mq.NotAuthorized)
		s.wants("new", nil)

		s.server.state.Store(&fakeState{down: true})
		time.Sleep(outageLife - time.Minute)
		s.wants("new", nil)
		s.wants("right", mq.QMgrNotAvailable)
		time.Sleep(time.Minute)
		s.wants("new", mq.QMgrNotAvailable)
		self := catalog.QMgr.Key("QM1")
		if runtime.GC(); !connected.Has(self, Connect) {
			t.Error("an outage has taken a connection's authority")
		}

		for _, state := range []fakeState{{false, "new", "staff"}, {false, "new", "others"}, {false, "new", "staff"}, {}} {
			s.server.state.Store(&state)
			if time.Sleep(groupsLife + 2*renewInterval); connected.Has(self, Connect) != (state.group == "staff") {
				t.Errorf("%+v has not reached a connection", state)
			}
		}
		runtime.GC()
		time.Sleep(2 * renewInterval)
		before := s.server.finds.Load()
		if time.Sleep(2 * groupsLife); s.server.finds.Load() != before {
			t.Error("a user whom nothing refers to is still read")
		}
	})
}

func TestARefreshOvertakesAnAnswer(t *testing.T) {
	withDirectory(t, func(s ldapSite) {
		outcome := make(chan error)
		go func() { _, err := s.try("ann", "right"); outcome <- err }()
		time.Sleep(1500 * time.Millisecond) // the server has accepted the password
		s.server.state.Store(&fakeState{password: "new", group: "staff"})
		if err := errors.Join(s.RefreshUsers(s.Context()), <-outcome); !errors.Is(err, mq.NotAuthorized) {
			t.Errorf("the old password: %v", err)
		}
	})
}

func TestADirectoryGivesNoOtherUsersAuthority(t *testing.T) {
	withDirectory(t, func(s ldapSite) {
		s.run("SET AUTHREC OBJTYPE(QUEUE) PROFILE(Q) PRINCIPAL('app') AUTHADD(GET)")
		if s.wants("right", nil).Has(catalog.QLocal.Key("Q"), Get) {
			t.Error("a login that is a stored user's name has brought that user's records")
		}
		for name, want := range map[string]error{"ann": nil, "ANN": mq.NotAuthorized} {
			_, _, err := s.Admit(s.Context(), Attempt{Partner: partner("APP", "::1", name, ""), Report: s.report})
			if !errors.Is(err, want) {
				t.Errorf("asserting %s: %v", name, err)
			}
		}
	})
}
