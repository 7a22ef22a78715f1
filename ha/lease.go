package ha

import "time"

// Confirm returns nil once no other instance can have become active by the time of the call, so that
// an answer which logs nothing is not stale. It waits only while no replica has answered for
// HeartbeatTimeout, as after a freeze, and returns ErrNotActive if the tenure then ends.
func (w *Writer) Confirm() error {
	for !w.over() {
		if w.leased() || w.renewLease() {
			return nil
		}
		select {
		case <-w.done:
		case <-time.After(time.Millisecond):
		}
	}
	return ErrNotActive
}

func (w *Writer) leased() bool { return time.Since(w.began) < time.Duration(w.lease.Load()) }

// renewLease counts from when the last request that a voter accepted was sent. That voter, which
// makes a majority with this instance, helps to elect nobody until HeartbeatTimeout later.
func (w *Writer) renewLease() bool {
	m := w.member
	if fence := m.node.config.fence; fence != nil {
		w.lease.Store(int64(fence.owner.Proved().Add(checkValidity).Sub(w.began)))
		return w.leased()
	}
	var from time.Time
	voters, _ := m.configuration()
	for _, id := range voters {
		if sent := m.transport.Progress(w.term, id).Accepted; sent.After(from) {
			from = sent
		}
	}
	if len(voters) == 1 {
		from = time.Now()
	}
	if !from.IsZero() {
		w.lease.Store(int64(from.Add(m.node.config.HeartbeatTimeout).Sub(w.began)))
	}
	return w.leased()
}
