package qmgr

import (
	"github.com/troika-mq/troika/daemon/internal/store"
	"github.com/troika-mq/troika/internal/mq"
)

// tenth is the unit of MQMD.Expiry, in milliseconds.
const tenth = 100

// expiresAfter returns when a message that is put now expires, or zero for never.
func (m *QueueManager) expiresAfter(expiry int32) int64 {
	if expiry <= 0 {
		return 0
	}
	return m.now() + int64(expiry)*tenth
}

// capped applies a queue's CAPEXPRY to a time of expiry.
func (m *QueueManager) capped(expires int64, attrs *attributes) int64 {
	if limit := m.expiresAfter(attrs.maxExpiry); limit != 0 && (expires == 0 || limit < expires) {
		return limit
	}
	return expires
}

// remaining returns the MQMD.Expiry of a message that is being delivered, which is never zero.
func (m *QueueManager) remaining(expires int64) int32 {
	if expires == 0 {
		return mq.ExpiryUnlimited
	}
	return int32(min(max((expires-m.now()+tenth-1)/tenth, 1), maxDescriptorNumber))
}

func (m *QueueManager) expired(entry *store.Entry) bool {
	return entry.Expires != 0 && entry.Expires <= m.now()
}

// expireWithReport removes an expired message and puts its report. It may give the lock up.
func (m *QueueManager) expireWithReport(t taken, msg *Message) {
	report, err := m.self.packExpiryReport(unwrapped(t.q, msg))
	switch {
	case m.stopped != nil:
	case err != nil:
		m.keepUnreported(t, err)
	default:
		m.self.commitAlone(store.CallID{}, []taken{t}, report)
		m.counters.expired++
	}
}
