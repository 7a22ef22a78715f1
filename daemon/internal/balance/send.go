package balance

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/troika-mq/troika/daemon/internal/balance/share"
)

const (
	// trialWait is how long an instance with a long timeout is waited for before others are asked.
	trialWait = DefaultTimeout
	// answerWait is how long, beyond its Wait, an instance has to leave or say why not.
	answerWait = 20 * time.Second
	// mostPolled bounds how many instances are asked whether they are busy, for one move.
	mostPolled = 32
	// An instance's dynamic queues are looked at every emptyPoll, for emptyWait at most, until they are empty.
	emptyPoll = 10 * time.Millisecond
	emptyWait = time.Second
)

type candidate struct {
	*instance
	connection *Connection
	all        []*Connection
	refusals   int
}

func (c candidate) busy() bool {
	return slices.ContainsFunc(c.all, func(each *Connection) bool { return each.Mover.Busy() }) || c.hasOwnMessages()
}

func (c candidate) hasOwnMessages() bool {
	return c.connection.HasOwnMessages != nil && c.connection.HasOwnMessages()
}

func (c candidate) usesXA() bool {
	return slices.ContainsFunc(c.all, func(each *Connection) bool { return each.UsesXA != nil && each.UsesXA() })
}

// move asks the instance to move, once nothing is on its dynamic queues.
func (c candidate) move(ctx context.Context, m Move) Reason {
	for due := time.Now().Add(emptyWait); c.hasOwnMessages(); time.Sleep(emptyPoll) {
		if ctx.Err() != nil || time.Now().After(due) {
			return AwaitingReply
		}
	}
	if ctx.Err() != nil {
		return NoRedirect
	}
	return c.connection.Mover.Move(ctx, m)
}

// candidates returns the instances that may be sent to a member: first those that have refused
// least, and of them those that have been here longest.
func (r *Registry) candidates(app, member string) (found []candidate) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := r.now()
	for _, in := range r.apps[app] {
		if r.immovableReason(in, now) == None && in.movingTo == "" && !now.Before(in.unreachableUntil[member]) {
			found = append(found, candidate{instance: in, connection: in.connections[0], refusals: in.refusals})
		}
	}
	slices.SortFunc(found, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.refusals, b.refusals), cmp.Compare(a.order, b.order))
	})
	found = found[:min(len(found), mostPolled)]
	for i := range found {
		found[i].all = slices.Clone(found[i].connections)
	}
	return found
}

// Send asks one instance of an application to make a move, whose Wait and Force it sets. It returns
// when that instance has left or refused, with its tag and any reason.
func (r *Registry) Send(ctx context.Context, app string, m Move) (_ share.Outcome, tag string, why Reason) {
	found := r.candidates(app, m.Member)
	if len(found) == 0 {
		return share.Unable, "", None
	}
	chosen := found[max(0, slices.IndexFunc(found, func(c candidate) bool { return !c.busy() }))]
	m.Wait, m.Force = chosen.connection.Policy.Timeout, true
	if m.Wait == Never || m.Wait > trialWait && chosen.refusals == 0 {
		m.Wait, m.Force = trialWait, false
	}
	if chosen.usesXA() { // A branch can be completed only where it is.
		m.Wait, m.Force = trialWait, false
	}
	r.mu.Lock()
	chosen.movingTo = m.Member
	mayPublish := r.subscriptionScope == commonSubscriptions
	r.mu.Unlock()

	asking, cancel := context.WithTimeout(ctx, m.Wait+answerWait)
	defer cancel()
	if !mayPublish {
		for _, c := range chosen.all {
			c.Usage.watch(cancel)
		}
	}
	if why = chosen.move(asking, m); why == None {
		select {
		case <-chosen.gone:
			return share.Moved, chosen.tag, None
		case <-asking.Done():
		case <-time.After(returnWindow): // one connection has ended, and the others stay
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(chosen.connections) == 0 {
		return share.Moved, chosen.tag, None
	}
	chosen.movingTo = ""
	if ctx.Err() != nil {
		return share.Stayed, chosen.tag, None
	}
	why = cmp.Or(why, NoRedirect)
	chosen.refuse(r.now(), m.Member, why)
	return share.Stayed, chosen.tag, why
}

// anyMovableTo reports whether some instance could move to a member, and has never failed to.
func (r *Registry) anyMovableTo(member string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := r.now()
	for _, instances := range r.apps {
		for _, in := range instances {
			if _, failed := in.unreachableUntil[member]; !failed && r.immovableReason(in, now) == None {
				return true
			}
		}
	}
	return false
}
