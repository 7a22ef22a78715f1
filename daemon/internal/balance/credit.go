package balance

import (
	"maps"
	"time"
)

// transitTime is how long a forwarded message is taken to need before it shows in its member's notes.
// One that takes longer may find its queue full, and then waits at that member.
const transitTime = time.Second

// A queueInstance is one member's instance of a cluster queue.
type queueInstance struct{ queue, member string }

// forwarded counts the messages that have been forwarded, until a note takes account of them.
type forwarded map[queueInstance]inTransit

type inTransit struct {
	messages int
	last     time.Time
}

// settle forgets the messages forwarded to a member that its latest note must have counted.
func (f forwarded) settle(now time.Time, member string) {
	maps.DeleteFunc(f, func(to queueInstance, sent inTransit) bool {
		return to.member == member && now.Sub(sent.last) >= transitTime
	})
}

// credit returns how many messages may be forwarded to an instance. Each of the other members may be
// forwarding too, and so gets an equal part of the room. It needs mu.
func (b *Balancer) credit(to queueInstance) int {
	room, peers := b.notes[to.member].Room[to.queue].Messages, max(len(b.members), 1)
	return max((room+peers-1)/peers-b.forwarded[to].messages, 0)
}

// takeCredit counts a message as forwarded, unless the instance or its channel would refuse it.
func (b *Balancer) takeCredit(to queueInstance, length int) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	member, known := b.members[to.member]
	if !known || b.credit(to) == 0 || length > b.notes[to.member].Room[to.queue].MaxLength {
		return false
	}
	if limit := member.Channel.Int("MAXMSGL"); limit > 0 && length > limit {
		return false
	}
	b.forwarded[to] = inTransit{b.forwarded[to].messages + 1, time.Now()}
	return true
}
