package ha

import (
	"time"

	"github.com/troika-mq/troika/internal/uptime"
)

// Confirm returns nil once no other instance can have become active by the time of the call, so that
// an answer which logs nothing is not stale. It waits only while no replica has answered for
// HeartbeatTimeout, as after a freeze or a suspend, and returns ErrNotActive if the tenure then ends.
func (w *Writer) Confirm() error {
	for !w.over() {
		leased := w.leased()
		if !leased {
			leased = w.renewLease()
		}
		if leased {
			return nil
		}
		select {
		case <-w.done:
		case <-time.After(time.Millisecond):
		}
	}
	return ErrNotActive
}

func (w *Writer) leased() bool { return uptime.Now() < uptime.Instant(w.lease.Load()) }

// renewLease counts from when the last request that a voter accepted was sent. That voter, which
// makes a majority with this instance, helps to elect nobody until HeartbeatTimeout later.
// Guard ReadLease: raft's VerifyLeader also counts replies to requests that were sent before the call.
func (w *Writer) renewLease() bool {
	m := w.member
	if fence := m.node.config.fence; fence != nil {
		w.lease.Store(int64(fence.owner.VerifiedAt().Add(checkValidity)))
		return w.leased()
	}
	var from uptime.Instant
	voters, _ := m.raft.Configuration()
	for _, id := range voters {
		from = max(from, m.raft.Transport.Progress(w.term, id).Accepted)
	}
	if len(voters) == 1 {
		from = uptime.Now()
	}
	if from != 0 {
		w.lease.Store(int64(from.Add(m.node.config.HeartbeatTimeout)))
	}
	return w.leased()
}
