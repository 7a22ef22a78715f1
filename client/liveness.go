package client

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/troika-mq/troika/internal/wire"
)

const (
	suspectAfter = wire.BeatInterval + 100*time.Millisecond
	silenceStep  = 50 * time.Millisecond
)

// Read reads the socket and watches for silence. Any byte is a sign of life, so a long transfer
// raises no alarm.
func (l *link) Read(p []byte) (int, error) {
	if l.silenceLimit == 0 {
		return l.socket.Read(p)
	}
	if now := time.Now(); now.Sub(l.armed) > silenceStep {
		l.armed = now
		_ = l.socket.SetReadDeadline(now.Add(l.crowd().times(suspectAfter))) // the read reports a closed socket
	}
	n, err := l.socket.Read(p)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return n, err
	}
	return l.outwait(p)
}

// outwait counts silence in steps rather than by the clock, so that time in which this process
// itself stood still is not held against the server.
func (l *link) outwait(p []byte) (int, error) {
	l.armed = time.Time{}
	silence, heard := context.WithCancel(context.Background())
	defer heard()
	first, step, limit := l.crowd().times(suspectAfter), l.crowd().times(silenceStep), l.silenceLimit
	if crowd := max(l.crowd(), l.formerCrowd); crowd > 1 {
		limit = max(limit, crowd.times(defaultSilenceLimit))
	}
	for silent := first; silent < limit; silent += step {
		_ = l.socket.SetReadDeadline(time.Now().Add(step))
		if n, err := l.socket.Read(p); !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
		if silent == first && l.probe != nil {
			go l.probe(silence)
		}
	}
	return 0, failure(ErrConnectionBroken, "%s was silent for %v", l.address, limit)
}

// takeStretch reads the body of a heartbeat, if it has one.
func (l *link) takeStretch(f *wire.Frame) {
	var stretch wire.Stretch
	in := f.Decoder()
	if stretch.Code(&in); in.Err() == nil {
		l.stretch.Store(min(stretch.Factor, wire.MaxStretch))
		l.armed = time.Time{}
	}
}

// A factor stretches times.
type factor uint32

func (f factor) times(d time.Duration) time.Duration { return d * time.Duration(f) }

// crowd returns the factor that the server has given, or 1. The link may be nil.
func (l *link) crowd() factor {
	if l == nil {
		return 1
	}
	return factor(max(l.stretch.Load(), 1))
}

// crowdDelay spreads out the attempts of those who have lost a crowded instance, to about 1,000 a second.
// All at once they would hold up the election, and then displace each other's handshakes for ever.
// It returns a share of that spread, which is kept to a quarter of the time that ctx has left.
func (l *link) crowdDelay(ctx context.Context, share float64) time.Duration {
	if l.crowd() == 1 {
		return 0
	}
	spread := l.crowd().times(time.Second)
	if deadline, ok := ctx.Deadline(); ok {
		spread = min(spread, time.Until(deadline)/4)
	}
	return time.Duration(share * float64(spread))
}
