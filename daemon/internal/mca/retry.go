package mca

import (
	"time"

	"github.com/troika-mq/troika/internal/catalog"
)

// Within its first retry interval a channel also makes attempts that are not counted, so that a
// failover at the other end costs about as long as it takes, whatever SHORTTMR is.
const (
	firstPause   = 50 * time.Millisecond
	longestPause = 2 * time.Second
)

// retryResetTime is how long a channel must run without a batch before its retry counts start again.
const retryResetTime = 10 * time.Second

// requesterInterval separates the attempts of a requester, which has no attributes for that.
const requesterInterval = 60 * time.Second

// retries is how far a channel has got through SHORTRTY and LONGRTY. The zero value is the start.
type retries struct {
	short, long int           // used
	early       time.Duration // of the first interval
}

// left returns the short and long attempts that remain.
func (r *retries) left(o *catalog.Object) (short, long int) {
	return max(o.Int("SHORTRTY")-r.short, 0), max(o.Int("LONGRTY")-r.long, 0)
}

// next returns how long to wait after a failure, or false if no attempt remains.
func (r *retries) next(o *catalog.Object) (time.Duration, bool) {
	interval, used := seconds(o, "SHORTTMR"), &r.short
	switch short, long := r.left(o); {
	case o.Type() == catalog.Requester:
		interval = requesterInterval
	case short > 0:
	case long > 0:
		interval, used = seconds(o, "LONGTMR"), &r.long
	default:
		return 0, false
	}
	if r.short+r.long == 0 {
		pause := min(max(r.early/4, firstPause), longestPause)
		interval -= r.early
		if pause < interval {
			r.early += pause
			return pause, true
		}
	}
	*used++
	return max(interval, firstPause), true
}

func seconds(o *catalog.Object, attr string) time.Duration {
	return time.Duration(o.Int(attr)) * time.Second
}

func milliseconds(o *catalog.Object, attr string) time.Duration {
	return time.Duration(o.Int(attr)) * time.Millisecond
}
