package repository

import (
	"maps"
	"slices"
	"time"
)

// MaxUnmatched bounds a partial repository's interests in names that no queue has.
const MaxUnmatched = 1000

// A Seed is a hand-defined cluster-sender channel, through which a queue manager finds its cluster.
type Seed struct{ Cluster, Channel string }

// An introduction is this queue manager's records, sent over a seed channel. It is repeated at growing intervals until
// the member at the other end answers.
type introduction struct {
	due   time.Time
	pause time.Duration
}

const firstIntroductionPause = 2 * time.Second

// Advertise makes this queue manager's members and queues those given, and withdraws the rest. A
// queue counts only in a cluster in which there is a member.
func (r *Repository) Advertise(now time.Time, wanted []Record, seeds []Seed) {
	joined, wasFull := map[string]bool{}, map[string]bool{}
	for _, w := range wanted {
		joined[w.Cluster] = joined[w.Cluster] || w.Kind == Member
	}
	for _, cluster := range r.Clusters() {
		wasFull[cluster] = r.Full(cluster)
	}
	r.setSeeds(seeds)
	kept := keys{}
	for _, w := range slices.SortedFunc(slices.Values(wanted), func(a, b Record) int { return a.compare(b.Key) }) {
		if joined[w.Cluster] {
			kept[r.advertise(now, w)] = struct{}{}
		}
	}
	for _, own := range r.own("") {
		if _, ok := kept[own.Key]; !ok && !own.Withdrawn &&
			(own.Kind != Interest || !joined[own.Cluster] || r.Full(own.Cluster)) {
			r.withdraw(now, own)
		}
	}
	// A queue's host hears of its other instances, and a former full repository of all that it may be using.
	for _, key := range slices.SortedFunc(maps.Keys(r.records), Key.compare) {
		if q := r.live(key); q != nil && q.Kind == Queue && joined[q.Cluster] && (q.QMID == r.id || wasFull[q.Cluster]) {
			r.askIn(now, q.Cluster, q.Name)
		}
	}
	r.prune()
	r.introduce(now)
}

// AdvertiseQueue is Advertise for a change to one queue only: its records become those given.
func (r *Repository) AdvertiseQueue(now time.Time, name string, wanted []Record) {
	kept := keys{}
	for _, w := range wanted {
		if r.Joined(w.Cluster) {
			kept[r.advertise(now, w)] = struct{}{}
			r.askIn(now, w.Cluster, name)
		}
	}
	for _, key := range r.named[name].sorted() {
		if _, ok := kept[key]; !ok && key.Kind == Queue && key.QMID == r.id && r.live(key) != nil {
			r.withdraw(now, r.records[key])
		}
	}
}

// advertise publishes a record as this queue manager's, unless that says nothing new.
func (r *Repository) advertise(now time.Time, record Record) Key {
	record.QMID, record.QMgr = r.id, r.name
	if old := r.records[record.Key]; old == nil || !old.sameContent(&record) {
		r.publish(now, record)
	}
	return record.Key
}

func (r *Repository) setSeeds(seeds []Seed) {
	old := r.seeds
	r.seeds = map[Seed]*introduction{}
	for _, seed := range seeds {
		r.seeds[seed] = old[seed]
		if old[seed] == nil {
			r.seeds[seed] = &introduction{}
		}
	}
}

// own returns this queue manager's records in one cluster, or in all.
func (r *Repository) own(cluster string) (records []*Record) {
	for key, record := range r.records {
		if key.QMID == r.id && (cluster == "" || key.Cluster == cluster) {
			records = append(records, record)
		}
	}
	slices.SortFunc(records, func(a, b *Record) int { return a.compare(b.Key) })
	return records
}

// publish makes a new version of one of this queue manager's records.
func (r *Repository) publish(now time.Time, next Record) {
	old := r.records[next.Key]
	if old != nil {
		next.Version = max(next.Version, old.Version)
	}
	next.Version, next.Published = min(max(next.Version+1, now.UnixMicro()), maxVersion), now.UTC()
	r.put(&next)
	r.spread(&next, r.id, next.Full || old != nil && old.Full || r.Full(next.Cluster))
	if next.Kind == Member {
		for seed, g := range r.seeds {
			if seed.Cluster == next.Cluster {
				*g = introduction{}
			}
		}
	}
}

func (r *Repository) withdraw(now time.Time, record *Record) {
	next := *record
	next.Withdrawn, next.Answered = true, false
	r.publish(now, next)
}

// spread sends a new version to the full repositories and, from one of those, to whoever wants it.
func (r *Repository) spread(record *Record, from string, full bool) {
	ro := r.roster(record.Cluster)
	for qmid := range ro.channels {
		wants := record.Kind == Member ||
			record.Kind == Queue && r.live(Key{Kind: Interest, Cluster: record.Cluster, QMID: qmid, Name: record.Name}) != nil
		if qmid != from && qmid != record.QMID && (ro.full(qmid) || full && wants) {
			r.send(qmid, record.Key)
		}
	}
}

// introduce introduces this queue manager over each seed that leads to no known member.
func (r *Repository) introduce(now time.Time) {
	for seed, g := range r.seeds {
		if now.Before(g.due) && g.due.Sub(now) <= g.pause || !r.Joined(seed.Cluster) || r.Reaches(seed) {
			continue
		}
		g.pause = min(max(2*g.pause, firstIntroductionPause), day)
		g.due = now.Add(g.pause)
		for _, own := range r.own(seed.Cluster) {
			add(r.outbox, Address{Cluster: seed.Cluster, Channel: seed.Channel}, own.Key)
		}
	}
}

// Reaches reports whether a seed leads to a known member.
func (r *Repository) Reaches(seed Seed) bool {
	for key := range r.members[seed.Cluster] {
		if key.Name == seed.Channel && r.live(key) != nil {
			return true
		}
	}
	return false
}

// Ask registers an interest in a name with the full repositories of every cluster, unless it has
// been registered. It reports whether there is something new to send.
func (r *Repository) Ask(now time.Time, name string) (asked bool) {
	if checkName(name, maxName) != nil {
		return false
	}
	for _, cluster := range r.Clusters() {
		asked = r.askIn(now, cluster, name) || asked
	}
	if asked && len(r.named) > MaxUnmatched {
		r.withdrawOldestInterests(now)
	}
	return asked
}

func (r *Repository) askIn(now time.Time, cluster, name string) bool {
	if r.Full(cluster) || r.interest(cluster, name) != nil {
		return false
	}
	r.publish(now, Record{Key: Key{Kind: Interest, Cluster: cluster, QMID: r.id, Name: name}, QMgr: r.name})
	return true
}

// matched reports whether any cluster has a queue of a name.
func (r *Repository) matched(name string) bool {
	for key := range r.named[name] {
		if key.Kind == Queue && r.live(key) != nil {
			return true
		}
	}
	return false
}

// withdrawOldestInterests withdraws the oldest interests beyond MaxUnmatched.
func (r *Repository) withdrawOldestInterests(now time.Time) {
	var unmatched []*Record
	for key, record := range r.records {
		if key.Kind == Interest && key.QMID == r.id && !record.Withdrawn && !r.matched(key.Name) {
			unmatched = append(unmatched, record)
		}
	}
	slices.SortFunc(unmatched, func(a, b *Record) int { return a.Published.Compare(b.Published) })
	for _, record := range unmatched[:max(0, len(unmatched)-MaxUnmatched)] {
		r.withdraw(now, record)
	}
}

// Announce republishes this queue manager's member records, so that the full repositories send it
// all that it should hold. A queue manager does so when it starts, in case it was restored.
func (r *Repository) Announce(now time.Time) {
	for _, cluster := range r.Clusters() {
		for _, m := range r.Channels(cluster, r.id) {
			r.publish(now, *m)
		}
	}
}

// Refresh is REFRESH CLUSTER. A partial repository forgets the other members' records, except those of the full
// repositories unless repositories is set. Then it, or a full one, publishes all its own records again.
func (r *Repository) Refresh(now time.Time, cluster string, repositories bool) {
	if !r.Full(cluster) {
		for key, record := range r.records {
			if key.Cluster == cluster && key.QMID != r.id && (repositories || !record.Full) {
				r.drop(key)
			}
		}
	}
	for _, own := range r.own(cluster) {
		if next := *own; !next.Withdrawn {
			next.Answered = false
			r.publish(now, next)
		}
	}
	r.introduce(now)
}

// ForceRemove is RESET CLUSTER, at a full repository: it withdraws another member's channels and
// interests on its behalf, and its queues if asked. Whatever the member publishes later is newer.
func (r *Repository) ForceRemove(now time.Time, cluster, qmid string, queues bool) {
	for key, record := range r.records {
		if key.Cluster == cluster && key.QMID == qmid && !record.Withdrawn && (queues || key.Kind != Queue) {
			next := *record
			next.Withdrawn, next.Version, next.Published = true, min(next.Version+1, maxVersion), now.UTC()
			r.put(&next)
			r.spread(&next, r.id, true)
		}
	}
}
