package listener

import (
	"log/slog"
	"sync"
	"time"
)

const (
	warningBurst    = 200
	warningInterval = time.Second
)

// A throttle writes what clients cause to the error log. It lets warningBurst entries through and then
// one each warningInterval, so that strangers cannot push other entries out of the log.
type throttle struct {
	logger *slog.Logger
	now    func() time.Time

	mu       sync.Mutex
	refilled time.Time // when a whole burst will be allowed again
	omitted  int
}

func newThrottle(logger *slog.Logger) *throttle {
	if logger == nil {
		logger = slog.New(slog.DiscardHandler)
	}
	return &throttle{logger: logger, now: time.Now}
}

func (t *throttle) warn(message string, args ...any) {
	t.mu.Lock()
	now := t.now()
	debt := max(t.refilled.Sub(now), 0)
	if debt > (warningBurst-1)*warningInterval {
		t.omitted++
		t.mu.Unlock()
		return
	}
	t.refilled = now.Add(debt + warningInterval)
	if t.omitted > 0 {
		args, t.omitted = append(args, "omitted", t.omitted), 0
	}
	t.mu.Unlock()
	t.logger.Warn(message, args...)
}
