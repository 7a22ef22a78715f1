package amqp

import (
	"regexp"

	"github.com/troika-mq/troika/daemon/internal/amqp/codec"
)

// This file has what keeps the applications of Qpid JMS safe from that client's faults.
//
// After a reconnection, Qpid JMS turns the commit of an interrupted transaction into a rollback. It then
// releases what its consumers have prefetched, but keeps those messages too and hands them to the
// application, and says nothing of it. They would be committed twice. Such a rollback is the first
// transaction of its session, and unlike one that the application asks for, it comes without a drain.
//
// The stale copies go when the client reconnects, so a connection that has no other work is closed.
// Otherwise the session's commits are refused until each consumer has got past its stale copy.

// maxRefusals is how many commits a session is refused before its connection is closed all the same.
const maxRefusals = 8

var (
	errStale = codec.Errorf(codec.IllegalState,
		"after a failover Qpid JMS holds stale copies of prefetched messages: repeat the transaction")
	errMustReconnect = codec.Errorf(codec.ConnectionForced,
		"after a failover Qpid JMS holds stale copies of prefetched messages, which it drops when it reconnects")
)

// A prefetch is what is known of the messages that a client holds for one link.
type prefetch struct {
	unsettled  int
	acceptedIn *transaction // of the last that it has accepted in one
	stale      bool         // it may hand out messages that it has released
}

// sendLimit is how many messages the link may be sent. Where stale copies can arise, the client has one
// at a time. That keeps them few, and leaves it credit, without which it would not drain.
func (l *outgoing) sendLimit() int {
	if l.consumer != nil && l.product == qpidJMS && (l.declared == 1 || l.prefetch.stale) {
		return min(l.credit(), max(1-l.prefetch.unsettled, 0))
	}
	return l.credit()
}

// noteAccepted follows the acceptance of a delivery in a transaction. The client hands messages out in
// order, so it has no stale copy left, but the transaction may hold one.
func (p *prefetch) noteAccepted(t *transaction) {
	if p.stale {
		t.fail(errStale)
	}
	p.acceptedIn, p.stale = t, false
}

// watchForStaleCopies comes before the end of a transaction, and may make its commit fail.
func (s *session) watchForStaleCopies(t *transaction, commit bool) {
	if s.product != qpidJMS {
		return
	}
	if !commit && s.declared == 1 {
		s.eachOutgoing(func(l *outgoing) { l.prefetch.stale = l.prefetch.acceptedIn == t && l.credit() > 0 })
	}
	if commit && t.failure == nil && s.hasStaleCopies() {
		t.failure = errStale
		s.refusals++
	}
	if commit && t.failure == errStale { //nolint:errorlint // It is never wrapped.
		s.conn.Excuse()
	}
}

func (s *session) hasStaleCopies() (stale bool) {
	s.eachOutgoing(func(l *outgoing) { stale = stale || l.prefetch.stale && !l.detached })
	return stale
}

// mustReconnect reports whether the declaration that follows a transaction is to be answered by a
// close. A reconnection would interrupt the work of the other sessions, and empty temporary queues.
func (s *session) mustReconnect() bool {
	if s.product != qpidJMS || !s.hasStaleCopies() {
		return false
	}
	alone := len(s.awaited) == 0
	for _, other := range s.sessions {
		if other != s && (len(other.unsettled) > 0 || other.transaction != nil && other.transaction.used) {
			alone = false
		}
	}
	return alone || s.refusals >= maxRefusals
}

// listenerFailed reports whether a release stands for an exception in a listener. Qpid JMS also releases
// what it has only prefetched, but then in a transacted session, or behind a message that it has handed out.
func (l *outgoing) listenerFailed(tag uint64) bool {
	return l.product == qpidJMS && l.declared == 0 && l.consumer.IsOldest(tag)
}

// generatedName matches the name of a dynamic queue that was asked for with an asterisk.
var generatedName = regexp.MustCompile(`[0-9A-F]{16}$`)

// mayBeDeletedTempQueue reports whether a link is to be attached though its queue does not exist, and have its
// messages rejected. Qpid JMS gives up each reconnection in which a link is refused, and another client's
// temporary queue never comes back.
func (s *session) mayBeDeletedTempQueue(t *terminus) bool {
	return s.product == qpidJMS && (t.capabilities.Has("temporary-queue") || generatedName.MatchString(t.address))
}
