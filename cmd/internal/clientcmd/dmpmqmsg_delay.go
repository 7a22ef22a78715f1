package clientcmd

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/troika-mq/troika/client"
)

// A delay paces the messages that dmpmqmsg writes.
type delay struct {
	fixed   time.Duration // if negative, a random time up to as long
	percent int           // if not 0, this share of the time between the messages' puts

	lastPut, lastDue time.Time
}

func (d *delay) set(text string) error {
	number, relative := strings.CutPrefix(text, "r")
	if number = strings.TrimSuffix(number, "%"); relative && number == "" {
		number = "100"
	}
	n, err := strconv.ParseInt(number, 10, 32)
	switch {
	case err != nil, relative && (n < 1 || n > 10000):
		return errors.New("give milliseconds, negative for a random time, or r and a percentage up to 10000")
	case relative:
		*d = delay{percent: int(n)}
	default:
		*d = delay{fixed: time.Duration(n) * time.Millisecond}
	}
	return nil
}

func (d *delay) isSet() bool { return d.fixed != 0 || d.percent != 0 }

// before returns how long to wait before m is written.
func (d *delay) before(m *client.Message, now time.Time) time.Duration {
	switch {
	case d.fixed < 0:
		return rand.N(-d.fixed)
	case d.percent == 0:
		return d.fixed
	case d.lastPut.IsZero() || m.PutTime.Before(d.lastPut):
		d.lastDue = now
	default:
		d.lastDue = d.lastDue.Add(m.PutTime.Sub(d.lastPut) / 100 * time.Duration(d.percent))
	}
	d.lastPut = m.PutTime
	return d.lastDue.Sub(now)
}

func (d *delay) wait(ctx context.Context, m *client.Message) error {
	if !d.isSet() {
		return ctx.Err()
	}
	select {
	case <-time.After(d.before(m, time.Now())):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
