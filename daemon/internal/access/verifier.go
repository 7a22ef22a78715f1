package access

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"maps"
	"runtime"
	"sync"
	"time"
)

const (
	// One origin may get a user's password wrong failureBurst times, and then once a failureInterval.
	failureBurst    = 10
	failureInterval = time.Second
	// maxFailures bounds the pairs of origin and user whose failures are remembered.
	maxFailures = 10_000
	// maxHashing bounds the hashes that are computed at once. They also get at most half the processors.
	maxHashing = 4
)

var (
	errWrongPassword = errors.New("the password is wrong")
	errTooManyTries  = errors.New(
		"too many wrong passwords for this user have come from this address, so this one was not checked")
)

// A verifier checks passwords at a bounded cost. It remembers a keyed digest of each user's right
// password, so that the thousand clients of one user cost one slow hash after a failover.
type verifier struct {
	now   func() time.Time
	fits  func(password, hash string) bool
	key   [32]byte
	slots chan struct{}

	mu       sync.Mutex
	proven   map[string]proof       // by user
	failures map[loginKey]time.Time // when all will be forgiven
	queues   map[string]*hashQueue  // by origin
}

type proof struct {
	hash   string
	digest []byte
}

type loginKey struct{ origin, user string }

// A hashQueue lets one origin wait for one slot at a time, so that it cannot crowd out the others.
type hashQueue struct {
	turn    chan struct{}
	waiting int
}

func newVerifier() *verifier {
	v := &verifier{
		now: time.Now, fits: fitsHash, slots: make(chan struct{}, min(max(runtime.GOMAXPROCS(0)/2, 1), maxHashing)),
		proven: map[string]proof{}, failures: map[loginKey]time.Time{}, queues: map[string]*hashQueue{},
	}
	_, _ = rand.Read(v.key[:]) // it never fails
	return v
}

// verify returns nil if password fits hash.
func (v *verifier) verify(ctx context.Context, t loginKey, password, hash string) error {
	offered := proof{hash, v.digest(password)}
	known, err := v.recall(t, offered)
	if known && !errors.Is(err, errWrongPassword) {
		return err
	}
	release, waitErr := v.await(ctx, t.origin)
	if waitErr != nil {
		return waitErr
	}
	defer release()
	if !known {
		if known, err = v.recall(t, offered); known && !errors.Is(err, errWrongPassword) {
			return err
		}
	}
	// A password that is known to be wrong is hashed too, or the time would tell which users exist.
	fits := v.fits(password, hash)
	v.mu.Lock()
	defer v.mu.Unlock()
	if fits {
		v.proven[t.user] = offered
		return nil
	}
	if !known {
		v.fail(t)
	}
	return errWrongPassword
}

// recall gives the outcome if that is known without a slow hash. A wrong password counts at once,
// since a guesser need not wait for its refusal.
func (v *verifier) recall(t loginKey, offered proof) (known bool, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch right := v.proven[t.user]; {
	case v.spent(t):
		return true, errTooManyTries
	case right.hash != offered.hash:
		return false, nil
	case hmac.Equal(right.digest, offered.digest):
		return true, nil
	}
	v.fail(t)
	return true, errWrongPassword
}

// digest returns what may be remembered of a password.
func (v *verifier) digest(password string) []byte {
	mac := hmac.New(sha256.New, v.key[:])
	mac.Write([]byte(password))
	return mac.Sum(nil)
}

// spent needs mu.
func (v *verifier) spent(t loginKey) bool {
	return v.failures[t].Sub(v.now()) > (failureBurst-1)*failureInterval
}

// exhausted reports whether there have been too many wrong passwords.
func (v *verifier) exhausted(t loginKey) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.spent(t)
}

// charge counts a password as wrong before it is checked elsewhere, and reports whether it may be checked.
func (v *verifier) charge(t loginKey) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.spent(t) {
		return false
	}
	v.fail(t)
	return true
}

// refund takes a charge back.
func (v *verifier) refund(t loginKey) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if forgiven := v.failures[t].Add(-failureInterval); forgiven.After(v.now()) {
		v.failures[t] = forgiven
	} else {
		delete(v.failures, t)
	}
}

// fail needs mu.
func (v *verifier) fail(t loginKey) {
	now := v.now()
	if len(v.failures) >= maxFailures {
		maps.DeleteFunc(v.failures, func(_ loginKey, forgiven time.Time) bool { return forgiven.Before(now) })
		maps.DeleteFunc(v.failures, func(loginKey, time.Time) bool { return len(v.failures) > maxFailures*3/4 })
	}
	if v.failures[t].Before(now) {
		v.failures[t] = now
	}
	v.failures[t] = v.failures[t].Add(failureInterval)
}

// await waits until origin may compute a hash.
func (v *verifier) await(ctx context.Context, origin string) (release func(), err error) {
	v.mu.Lock()
	queue := v.queues[origin]
	if queue == nil {
		queue = &hashQueue{turn: make(chan struct{}, 1)}
		v.queues[origin] = queue
	}
	queue.waiting++
	v.mu.Unlock()
	var taken []chan struct{}
	release = func() {
		for _, token := range taken {
			<-token
		}
		v.mu.Lock()
		defer v.mu.Unlock()
		if queue.waiting--; queue.waiting == 0 {
			delete(v.queues, origin)
		}
	}
	for _, token := range []chan struct{}{queue.turn, v.slots} {
		select {
		case token <- struct{}{}:
			taken = append(taken, token)
		case <-ctx.Done():
			release()
			return nil, ctx.Err()
		}
	}
	return release, nil
}

func (v *verifier) forget(user string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	delete(v.proven, user)
}
