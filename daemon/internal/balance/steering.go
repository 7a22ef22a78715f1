package balance

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/troika-mq/troika/daemon/internal/balance/share"
	"github.com/troika-mq/troika/daemon/internal/qmgr"
	"github.com/troika-mq/troika/internal/catalog"
	"github.com/troika-mq/troika/internal/mqsc"
)

// strandedAfter is how long a queue is without a consumer before its messages are forwarded, so that
// one which reconnects finds them.
const strandedAfter = 2 * time.Second

// steering keeps messages away from the members where nothing would get them.
type steering struct {
	// consumers has each steered queue that is served anywhere, with the members that serve it and
	// have room. It is replaced, never changed.
	consumers atomic.Pointer[map[string][]string]

	// The goroutine of run alone uses these.
	queues []string // this member's steered ones, in order
	listed time.Time
}

func (s *steering) servers() map[string][]string {
	if consumers := s.consumers.Load(); consumers != nil {
		return *consumers
	}
	return nil
}

// avoid is a cluster.Steering.
func (s *steering) avoid(queue, qmgr string) string {
	if members := s.servers()[queue]; len(members) > 0 && !slices.Contains(members, qmgr) {
		return "no application has the queue open for input there, or it is full"
	}
	return ""
}

func (b *Balancer) steers(queue string) bool {
	return slices.ContainsFunc(b.Uniform.SteerQueues, func(pattern string) bool { return mqsc.Matches(pattern, queue) })
}

// served returns the steered queues that have a consumer here, and what each can take.
func (b *Balancer) served() (queues []string, room map[string]qmgr.Room) {
	s := &b.steering
	if len(b.Uniform.SteerQueues) == 0 {
		return nil, nil
	}
	if time.Since(s.listed) >= share.Beat/2 {
		s.queues, s.listed = nil, time.Now()
		for _, o := range b.qm.Objects(catalog.Queues) {
			if o.Type() == catalog.QLocal && o.Text("CLUSTER")+o.Text("CLUSNL") != "" && b.steers(o.Name()) {
				s.queues = append(s.queues, o.Name())
			}
		}
		slices.Sort(s.queues)
		b.Clusters.Learn(s.queues) // a member that prefers its own instance has had no cause to ask
	}
	room = map[string]qmgr.Room{}
	for _, name := range s.queues {
		if consumed, _ := b.qm.Consumption(name); consumed {
			queues, room[name] = append(queues, name), b.qm.Room(name)
		}
	}
	return queues, room
}

// equallyFull reports whether a change of room can wait for the next regular note.
func equallyFull(a, b qmgr.Room) bool { return (a.Messages == 0) == (b.Messages == 0) }

// steer publishes who serves which queue. It needs mu.
func (b *Balancer) steer() {
	if len(b.Uniform.SteerQueues) == 0 {
		return
	}
	consumers := map[string][]string{}
	for _, queue := range b.own.Served {
		consumers[queue] = append(consumers[queue], b.qm.Name())
	}
	for _, p := range b.member.Peers() {
		for _, queue := range b.notes[p.Name].Served {
			if !p.Active || !b.steers(queue) {
				continue
			}
			members := consumers[queue]
			if room, told := b.notes[p.Name].Room[queue]; !told || room.Messages > 0 {
				members = append(members, p.Name)
			}
			consumers[queue] = members
		}
	}
	b.steering.consumers.Store(&consumers)
}

// forward sends on the unbound messages of the queues that have a consumer elsewhere and none here.
func (b *Balancer) forward() {
	unserved := map[string]time.Time{} // since when
	for rest := tick; b.pause(rest); {
		began, still := time.Now(), map[string]time.Time{}
		for queue := range b.steering.servers() {
			consumed, waiting := b.qm.Consumption(queue)
			if consumed {
				continue
			}
			still[queue] = unserved[queue]
			if still[queue].IsZero() {
				still[queue] = began
			}
			if waiting && began.Sub(still[queue]) >= strandedAfter {
				b.forwardQueue(queue)
			}
		}
		// A deep queue of messages that cannot move takes at most a tenth of the time.
		unserved, rest = still, tick+9*time.Since(began)
	}
}

func (b *Balancer) forwardQueue(queue string) {
	members, limit := b.steering.servers()[queue], 0
	b.mu.Lock()
	for _, member := range members {
		limit += b.credit(queueInstance{queue, member})
	}
	b.mu.Unlock()
	if limit == 0 {
		return
	}
	// What stops it, such as GET(DISABLED), is the queue's own state, and the next pass tries again.
	moved, _ := b.qm.Forward(b.ctx, queue, limit, func(member string, length int) bool {
		return slices.Contains(b.steering.servers()[queue], member) && b.takeCredit(queueInstance{queue, member}, length)
	})
	if moved > 0 {
		b.Logger.Info("TRK9603I: Messages that had no consumer have been forwarded to other members.", "queue",
			queue, "messages", moved)
	}
}
