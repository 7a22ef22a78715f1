// Package ldap finds users and their groups in an LDAP directory, and checks their passwords. It remembers only
// which server answered last, and whether any does.
//
// Invariants:
//   - A login is only ever a value, never part of a filter's syntax, and must match exactly one entry.
//   - An empty password is never sent. No password goes to a server that CONNAME does not list, so no referral is
//     followed.
//   - Each call has a connection of its own, so that no search runs as a user.
//   - A list that a server has cut short is never used.
//   - Every call ends within callTimeout, and at once while no server answers.
package ldap

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"strings"
	"sync"
	"time"

	goldap "github.com/go-ldap/ldap/v3"

	"github.com/troika-mq/troika/internal/config"
	"github.com/troika-mq/troika/internal/pki"
)

const (
	// requestTimeout bounds one answer of one server, and callTimeout a call with its wait for a turn.
	requestTimeout, callTimeout = 2 * time.Second, 8 * time.Second
	maxConnections              = 16
	// The servers are tried this often while one answers, and while none does.
	probeInterval, retryInterval = 30 * time.Second, time.Second
)

// The directory's verdicts. Any other error means that it has given none.
var (
	ErrNoUser        = errors.New("the directory has no such user")
	ErrUnusable      = errors.New("the directory's answer cannot be used")
	ErrWrongPassword = errors.New("the directory has refused the password")
)

// IsVerdict reports whether an error is the directory's answer, and not the lack of one.
func IsVerdict(err error) bool {
	return errors.Is(err, ErrNoUser) || errors.Is(err, ErrUnusable) || errors.Is(err, ErrWrongPassword)
}

// Environment is what a Directory needs of its instance.
type Environment struct {
	Logger *slog.Logger
	// Keys returns the key repository that SSLKEYR names.
	Keys func() (*pki.Credential, error)
	// CheckExposure says why no password may go to an address without TLS, or returns nil.
	CheckExposure func(netip.Addr) error
}

// A Directory is the servers of one AUTHINFO object. It is safe for concurrent use.
type Directory struct {
	*Settings
	env     Environment
	turns   chan struct{}
	failed  chan struct{} // wakes watch
	stop    context.CancelFunc
	stopped sync.WaitGroup

	mu        sync.Mutex
	preferred int   // the server that answered last
	answered  bool  // whether any ever has
	outage    error // why none does now
}

// Open does not wait for a server.
func Open(settings *Settings, env Environment) *Directory {
	d := &Directory{Settings: settings, env: env, turns: make(chan struct{}, maxConnections),
		failed: make(chan struct{}, 1)}
	ctx, stop := context.WithCancel(context.Background())
	d.stop = stop
	d.stopped.Go(func() { d.watch(ctx) })
	return d
}

// Try says why no server can be used, or returns nil. It leaves nothing running, and logs nothing.
func Try(ctx context.Context, settings *Settings, env Environment) error {
	return (&Directory{Settings: settings, env: env}).tryServers(ctx, (*session).probe)
}

// Close leaves the calls in progress to their contexts.
func (d *Directory) Close() {
	d.stop()
	d.stopped.Wait()
}

// Status returns the value of LDAPCONN, and the cause if that is ERROR.
func (d *Directory) Status() (string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.outage != nil:
		return "ERROR", d.outage
	case d.answered:
		return "CONNECTED", nil
	}
	return "INACTIVE", nil
}

// watch keeps Status true while nobody logs in, and ends an outage.
func (d *Directory) watch(ctx context.Context) {
	for ctx.Err() == nil {
		pause, failed := probeInterval, d.failed
		if err := d.tryServers(ctx, (*session).probe); err != nil {
			d.noteOutage(ctx, err)
			pause, failed = retryInterval, nil
		}
		select {
		case <-time.After(pause):
		case <-failed:
		case <-ctx.Done():
		}
	}
}

// call runs work on the first server that gives a verdict. A failure does not declare an outage, since a client may
// have caused it by an odd login: it has watch find out.
func (d *Directory) call(ctx context.Context, work func(*session) error) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	select {
	case d.turns <- struct{}{}:
		defer func() { <-d.turns }()
	case <-ctx.Done():
		return errors.New("too many logins are waiting for the directory")
	}
	if _, outage := d.Status(); outage != nil {
		return outage
	}
	err := d.tryServers(ctx, work)
	if err != nil && !IsVerdict(err) {
		select {
		case d.failed <- struct{}{}:
		default:
		}
	}
	return err
}

func (d *Directory) tryServers(ctx context.Context, work func(*session) error) error {
	d.mu.Lock()
	first := d.preferred
	d.mu.Unlock()
	var failures []string
	for i := range d.servers {
		n := (first + i) % len(d.servers)
		err := d.visit(ctx, d.servers[n], work)
		if err == nil || IsVerdict(err) {
			d.noteAnswer(n, i > 0)
			return err
		}
		failures = append(failures, fmt.Sprintf("%s: %v", config.FormatAddress(d.servers[n]), err))
	}
	return errors.New(strings.Join(failures, "; "))
}

// noteAnswer prefers a server only if another has just failed, so that a late answer does not undo that choice.
func (d *Directory) noteAnswer(server int, prefer bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if prefer {
		d.preferred = server
	}
	if d.outage != nil {
		d.env.Logger.Info("TRK8120I: The LDAP directory answers again.", "server", config.FormatAddress(d.servers[server]))
	}
	d.answered, d.outage = true, nil
}

func (d *Directory) noteOutage(ctx context.Context, cause error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.outage == nil && ctx.Err() == nil {
		d.env.Logger.Error("AMQ5530E: No LDAP server can be used. Connected applications go on.", "cause", cause)
	}
	d.outage = cause
}

// CheckPassword binds as a user.
func (d *Directory) CheckPassword(ctx context.Context, dn, password string) error {
	if password == "" { // that would be an unauthenticated bind, which may succeed
		return fmt.Errorf("%w: it is empty", ErrWrongPassword)
	}
	return d.call(ctx, func(s *session) error {
		err := s.conn.Bind(dn, password)
		if goldap.IsErrorAnyOf(err, goldap.LDAPResultInvalidCredentials, goldap.LDAPResultInappropriateAuthentication,
			goldap.LDAPResultUnwillingToPerform, goldap.LDAPResultConstraintViolation, goldap.LDAPResultNoSuchObject,
			goldap.LDAPResultInsufficientAccessRights, goldap.LDAPResultReferral) {
			return fmt.Errorf("%w: %w", ErrWrongPassword, err)
		}
		return err
	})
}

// Probe says why no server can be used, or returns nil.
func (d *Directory) Probe(ctx context.Context) error { return d.call(ctx, (*session).probe) }
