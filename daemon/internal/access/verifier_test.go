package access

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestHashes(t *testing.T) {
	hash := hashPassword("sesame")
	if !fitsHash("sesame", hash) || fitsHash("Sesame", hash) || fitsHash("", decoyHash) || hash == hashPassword("sesame") {
		t.Error(hash)
	}
	for _, bad := range []string{"", "sesame", hash[:len(hash)-4], strings.Replace(hash, "t=2", "t=0", 1),
		strings.Replace(hash, "m=", "m=99999", 1)} {
		if fitsHash("sesame", bad) {
			t.Errorf("%q fits", bad)
		}
	}
}

func TestACrowdCostsOneHashForEachUser(t *testing.T) {
	const users = 3
	var hashes, running atomic.Int32
	v := newVerifier()
	v.slots = make(chan struct{}, 1)
	v.fits = func(password, hash string) bool {
		defer running.Add(-1)
		if hashes.Add(1); running.Add(1) > 1 {
			t.Error("there are more hashes under way than slots")
		}
		runtime.Gosched()
		return password == hash
	}
	var clients sync.WaitGroup
	for n := range 1000 {
		clients.Go(func() {
			key := loginKey{fmt.Sprint(n % 50), fmt.Sprint(n % users)}
			if err := v.verify(t.Context(), key, "right", "right"); err != nil {
				t.Error(err)
			}
		})
	}
	if clients.Wait(); hashes.Load() != users || len(v.queues) > 0 {
		t.Errorf("%d hashes, and %d queues are left", hashes.Load(), len(v.queues))
	}
	if err := v.verify(t.Context(), loginKey{"0", "0"}, "right", "changed"); !errors.Is(err, errWrongPassword) {
		t.Errorf("the old password: %v", err)
	}
}

func TestGuessingIsSlow(t *testing.T) {
	v, now, hashes := newVerifier(), time.Now(), 0
	v.now = func() time.Time { return now }
	v.fits = func(password, hash string) bool { hashes++; return password == hash }
	try := func(origin, password string, want error) {
		t.Helper()
		if err := v.verify(t.Context(), loginKey{origin, "app"}, password, "right"); !errors.Is(err, want) {
			t.Fatalf("%s from %s: got %v, want %v", password, origin, err, want)
		}
	}
	for _, guesser := range []string{"before the first login", "after it"} {
		hashes = 0
		for range failureBurst {
			try(guesser, "wrong", errWrongPassword)
		}
		if try(guesser, "right", errTooManyTries); hashes != failureBurst {
			t.Errorf("%d hashes", hashes)
		}
		try("elsewhere", "right", nil)
		now = now.Add(failureInterval)
		try(guesser, "right", nil)
	}
	for n := range 2 * maxFailures {
		try(fmt.Sprint(n), "wrong", errWrongPassword)
	}
	if len(v.failures) > maxFailures {
		t.Errorf("%d failures are remembered", len(v.failures))
	}
}
