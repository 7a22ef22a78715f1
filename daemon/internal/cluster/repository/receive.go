package repository

import "time"

// MaxRecords bounds the records that a repository takes from others.
const MaxRecords = 500_000

// Receive takes in an update from another repository, and reports whether it held any news.
func (r *Repository) Receive(now time.Time, u *Update) bool {
	before := r.writes
	for _, record := range u.Records {
		record.Published = now.Add(-min(max(u.Sent.Sub(record.Published), 0), 2*Lifetime)).UTC()
		record.Answered = false
		old := r.records[record.Key]
		switch {
		case !r.Joined(record.Cluster):
			if len(r.members[record.Cluster]) == 0 { // one that has left still hears from the others for a while
				r.notify(NotAMember, &record)
			}
		case record.QMID == r.id:
			r.receiveOwnRecord(now, old, &record)
		case old != nil && old.Version == record.Version && record.Published.Sub(old.Published) > Republish:
			r.put(&record) // this host's clock has leapt
		case old != nil && old.Version >= record.Version, record.expired(now), !r.wants(&record):
		case old == nil && len(r.records) >= MaxRecords:
			r.notify(TooMany, &Record{Key: Key{Cluster: record.Cluster}})
		default:
			r.put(&record)
			r.forwardAndAnswer(&record, u.From)
		}
	}
	return r.writes != before
}

// wants reports whether another queue manager's record belongs in this repository.
func (r *Repository) wants(record *Record) bool {
	return record.Kind == Member || r.Full(record.Cluster) ||
		record.Kind == Queue && r.interest(record.Cluster, record.Name) != nil
}

// receiveOwnRecord handles a copy of one of this queue manager's own records. It may be the answer to an interest.
// Otherwise it dates from before a restore, or is a forced removal, and the owner publishes a newer version.
func (r *Repository) receiveOwnRecord(now time.Time, own, received *Record) {
	switch {
	case own == nil && !received.Withdrawn:
		r.withdraw(now, received)
	case own == nil:
	case received.Version > own.Version:
		next := *own
		next.Version = received.Version
		r.publish(now, next)
	case received.Version == own.Version && own.Kind == Interest && !own.Withdrawn && !own.Answered:
		next := *own
		next.Answered = true
		r.put(&next)
	}
}

// forwardAndAnswer passes on and answers a new version of another queue manager's record.
func (r *Repository) forwardAndAnswer(record *Record, from string) {
	ro := r.roster(record.Cluster)
	full := ro.full(r.id)
	if full {
		r.spread(record, from, true)
	}
	if record.Withdrawn {
		return
	}
	if record.Kind == Member {
		r.noteDuplicateName(record)
	}
	switch {
	case len(ro.channels[record.QMID]) == 0: // it is brought up to date when its member record comes
	case record.Kind == Interest:
		r.answer(record)
	case record.Kind != Member:
	case full:
		r.bringUpToDate(record.Cluster, record.QMID)
	case record.Full:
		for _, own := range r.own(record.Cluster) {
			r.send(record.QMID, own.Key)
		}
	case from == record.QMID: // its seed leads to this partial repository, which shows it the way
		for qmid, channels := range ro.channels {
			if qmid == r.id || ro.full(qmid) {
				for _, m := range channels {
					r.send(from, m.Key)
				}
			}
		}
	}
}

func (r *Repository) noteDuplicateName(member *Record) {
	for key := range r.members[member.Cluster] {
		if other := r.live(key); other != nil && other.QMgr == member.QMgr && other.QMID != member.QMID {
			r.notify(SameName, member)
		}
	}
}

// answer sends the queues that an interest names, and then the interest itself to say that those are all.
func (r *Repository) answer(interest *Record) {
	for key := range r.named[interest.Name] {
		if key.Kind == Queue && key.Cluster == interest.Cluster {
			r.send(interest.QMID, key)
		}
	}
	r.send(interest.QMID, interest.Key)
}

// bringUpToDate sends a member all that it should hold, and its own records for it to check.
func (r *Repository) bringUpToDate(cluster, qmid string) {
	full := r.roster(cluster).full(qmid)
	for key, record := range r.records {
		switch {
		case key.Cluster != cluster:
		case key.Kind == Interest && key.QMID == qmid && !record.Withdrawn:
			r.answer(record)
		case full || key.Kind == Member || key.QMID == qmid:
			r.send(qmid, key)
		}
	}
}
