package repository

import "time"

const sweepInterval = time.Minute

// Tick does what the time calls for: introductions, republication, warnings and expiry. The caller
// ticks about once a second. It reports whether it has gone through the records.
func (r *Repository) Tick(now time.Time) (swept bool) {
	swept = now.Sub(r.lastSweep).Abs() >= sweepInterval
	if swept {
		if now.Sub(r.lastSweep).Abs() > 2*day {
			r.clockSteadySince = now
		}
		r.lastSweep = now
		r.republish(now)
		r.expire(now)
		r.prune()
	}
	r.introduce(now)
	return swept
}

func (r *Repository) republish(now time.Time) {
	for _, own := range r.own("") {
		switch {
		case own.Withdrawn || now.Sub(own.Published).Abs() < Republish:
		case own.Kind == Interest && !r.matched(own.Name):
			r.withdraw(now, own)
		default:
			r.publish(now, *own)
		}
	}
}

func (r *Repository) expire(now time.Time) {
	for key, record := range r.records {
		inUse := !record.Withdrawn && key.Kind != Interest && r.Joined(key.Cluster) &&
			len(r.Channels(key.Cluster, key.QMID)) > 0
		switch {
		// After a start or a leap of the clock, the full repositories get a day to vouch for what is in use.
		case record.expired(now) && (!inUse || now.Sub(r.clockSteadySince) >= day):
			if inUse && key.Kind == Member {
				r.notify(Expired, record)
			}
			r.drop(key)
			delete(r.warned, key.QMID)
		case inUse && now.Sub(record.Published) > Overdue && now.Sub(r.warned[key.QMID]).Abs() >= day:
			r.warned[key.QMID] = now
			r.notify(NotRepublished, record)
		}
	}
}

// prune drops the records that nobody keeps up to date here any more.
func (r *Repository) prune() {
	for key, record := range r.records {
		if key.QMID != r.id && !r.wants(record) {
			r.drop(key)
		}
	}
}
