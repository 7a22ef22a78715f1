package rest

import (
	"crypto/rand"
	"crypto/sha256"
	"sync"
	"time"

	"github.com/troika-mq/troika/daemon/internal/access"
)

const (
	sessionLife = 2 * time.Hour
	// A login past either bound ends the oldest session: the user's own, or else anybody's.
	maxSessions, maxSessionsOfUser = 10_000, 1000
)

// sessions are kept by the digests of their tokens, so that the time of a look-up tells nothing.
type sessions struct {
	now  func() time.Time
	mu   sync.Mutex
	open map[digest]session
}

type digest = [sha256.Size]byte

type session struct {
	pass access.Pass
	ends time.Time
}

func newSessions(now func() time.Time) *sessions {
	return &sessions{now: now, open: map[digest]session{}}
}

func (s *sessions) begin(pass access.Pass) (token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.now()
	var own int
	var oldest, oldestOwn digest
	older := func(key digest, than digest) bool {
		other, ok := s.open[than]
		return !ok || s.open[key].ends.Before(other.ends)
	}
	for key, open := range s.open {
		if !now.Before(open.ends) {
			delete(s.open, key)
			continue
		}
		if older(key, oldest) {
			oldest = key
		}
		if open.pass.User() == pass.User() {
			if own++; older(key, oldestOwn) {
				oldestOwn = key
			}
		}
	}
	if own >= maxSessionsOfUser {
		delete(s.open, oldestOwn)
	} else if len(s.open) >= maxSessions {
		delete(s.open, oldest)
	}
	token = rand.Text()
	s.open[sha256.Sum256([]byte(token))] = session{pass, now.Add(sessionLife)}
	return token
}

func (s *sessions) find(token string) (access.Pass, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	open, ok := s.open[sha256.Sum256([]byte(token))]
	return open.pass, ok && s.now().Before(open.ends)
}

// end reports whether there was such a session.
func (s *sessions) end(token string) bool {
	_, ok := s.find(token)
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.open, sha256.Sum256([]byte(token)))
	return ok
}
