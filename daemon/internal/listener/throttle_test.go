package listener

import (
	"log/slog"
	"strings"
	"testing"
	"time"
)

func TestAFloodOfWarningsIsCounted(t *testing.T) {
	var log strings.Builder
	throttle, now := newThrottle(slog.New(slog.NewTextHandler(&log, nil))), time.Now()
	throttle.now = func() time.Time { return now }
	for range warningBurst + 77 {
		throttle.warn("flood")
	}
	now = now.Add(warningInterval)
	throttle.warn("flood")
	throttle.warn("flood")
	if n := strings.Count(log.String(), "flood"); n != warningBurst+1 || !strings.HasSuffix(log.String(), "omitted=77\n") {
		t.Fatalf("%d entries", n)
	}
}
