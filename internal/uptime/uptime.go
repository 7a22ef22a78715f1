// Package uptime is the clock for leases. It counts the time for which the host is suspended, as Go's
// monotonic clock does not, and nobody can set it.
package uptime

import (
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// An Instant is a time since the host started. Zero lies before every reading.
type Instant time.Duration

// simulated is the sum of all that Simulate was given.
var simulated atomic.Int64

// Now reads the clock.
func Now() Instant {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_BOOTTIME, &now); err != nil {
		panic(fmt.Errorf("reading CLOCK_BOOTTIME: %w", err)) // Every kernel that Go runs on has it.
	}
	return Instant(now.Nano() + simulated.Load())
}

// Since returns the time that has passed since an instant.
func Since(i Instant) time.Duration { return time.Duration(Now() - i) }

// Add returns the instant that follows by d.
func (i Instant) Add(d time.Duration) Instant { return i + Instant(d) }

// Simulate lets a test move the clock of this process on, as a suspend of that length would.
func Simulate(suspend time.Duration) { simulated.Add(int64(suspend)) }
