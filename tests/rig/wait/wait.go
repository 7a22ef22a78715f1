// Package wait lets a test wait for a condition. It imports nothing of Troika, so the tests of any package can use it.
package wait

import "time"

// Patience bounds every wait. Only a test that fails reaches it.
const Patience = 60 * time.Second

// A Test is a testing.TB or a testscript.TestScript.
type Test interface {
	Fatalf(format string, args ...any)
}

// Until waits until condition holds, and fails the test with what if it never does.
func Until(t Test, what string, condition func() bool) {
	if t, ok := t.(interface{ Helper() }); ok {
		t.Helper()
	}
	Within(t, Patience, what, condition)
}

// Within is Until with the caller's time limit. The pauses start short, for conditions in memory, and grow with the
// limit, for conditions that cost a command on another host.
func Within(t Test, limit time.Duration, what string, condition func() bool) {
	if t, ok := t.(interface{ Helper() }); ok {
		t.Helper()
	}
	deadline, longestPause := time.Now().Add(limit), max(limit/6000, 2*time.Millisecond)
	for pause := 10 * time.Microsecond; !condition(); pause = min(2*pause, longestPause) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(pause)
	}
}
