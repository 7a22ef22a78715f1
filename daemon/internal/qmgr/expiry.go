package qmgr

import (
	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/daemon/internal/uow"
	"github.com/troika-mq/troika/internal/mq"
)

// tenth is the unit of MQMD.Expiry, in milliseconds.
const tenth = 100

// expiresAfter returns when a message that is put now expires, or zero for never.
func (c *expiryClock) expiresAfter(expiry int32) int64 {
	if expiry <= 0 {
		return 0
	}
	return c.now() + int64(expiry)*tenth
}

// capped applies a queue's CAPEXPRY to a time of expiry.
func (c *expiryClock) capped(expires int64, maxExpiry int32) int64 {
	if limit := c.expiresAfter(maxExpiry); limit != 0 && (expires == 0 || limit < expires) {
		return limit
	}
	return expires
}

// remaining returns the MQMD.Expiry of a message that is being delivered, which is never zero.
func (c *expiryClock) remaining(expires int64) int32 {
	if expires == 0 {
		return mq.ExpiryUnlimited
	}
	return int32(min(max((expires-c.now()+tenth-1)/tenth, 1), maxDescriptorNumber))
}

func (c *expiryClock) expired(entry *store.Entry) bool {
	return entry.Expires != 0 && entry.Expires <= c.now()
}

// expireUnlocking removes an expired message and puts its report. It may give the lock up.
func (sw *sweeper) expireUnlocking(q *queue, t uow.Taken, msg *Message) {
	report, err := sw.internal.expiryReportUnlocking(unwrapped(q, msg))
	switch {
	case sw.stopped() != nil:
	case err != nil:
		sw.keepUnreported(q, t, err)
	default:
		sw.stream.Commit(store.CallID{}, []uow.Taken{t}, report)
		sw.counters.expired++
	}
}
