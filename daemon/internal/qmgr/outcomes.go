package qmgr

import (
	"cmp"
	"slices"

	"github.com/troika-mq/troika/daemon/internal/budget"
	"github.com/troika-mq/troika/daemon/internal/store"
)

// outcomeCost is the memory of one remembered outcome.
const outcomeCost = 48

// A census counts the outcomes that sessions hold, apart from those of attached Deduplicators.
type census struct {
	absent, connected []counted
	total             int
	// histories are not in total. They belong to Deduplicators that have gone, or to sessions that have not been
	// resumed in this tenure, which the log does not tell from those.
	histories int
}

type counted struct {
	id       store.SessionID
	session  *session
	outcomes int
}

func (st *sessionTable) takeCensus() (c census) {
	for id, logged := range st.store.Sessions() {
		s := st.byID[id]
		if s == nil { // Its end is on the way.
			continue
		}
		n := counted{id, s, len(logged.Outcomes) + s.volatile.Len()}
		switch {
		case n.outcomes == 0, st.deduplicators[id] != nil:
			continue
		case !s.resumed:
			c.histories += n.outcomes
			continue
		case s.conn == nil:
			c.absent = append(c.absent, n)
		default:
			c.connected = append(c.connected, n)
		}
		c.total += n.outcomes
	}
	return c
}

// keepWithinBudget ends the longest absent sessions while too many outcomes are remembered. If that is not enough,
// each connected one keeps an equal share of its newest. A client is told which of its outcomes are forgotten.
// A Deduplicator's client cannot be, and would repeat a message, so its history stays and narrows new windows instead.
func (st *sessionTable) keepWithinBudget() {
	c, limit := st.takeCensus(), int(st.opts.Memory.Outcomes/outcomeCost)
	if st.absentHistories = c.histories; c.total <= limit {
		return
	}
	st.warn("The oldest outcomes that were kept for reconnecting clients are forgotten, since their memory is full. "+
		"To keep more, "+budget.Remedy+".", "outcomes", c.total, "limit", limit)
	slices.SortFunc(c.absent, func(a, b counted) int { return a.session.absent.Compare(b.session.absent) })
	for _, n := range c.absent {
		if c.total > limit {
			st.end(n.id, n.session)
			c.total -= n.outcomes
		}
	}
	slices.SortFunc(c.connected, func(a, b counted) int { return cmp.Compare(a.outcomes, b.outcomes) })
	for i, n := range c.connected { // What a session leaves of its share goes to those that hold more.
		share := limit / (len(c.connected) - i)
		if n.outcomes > share {
			st.keepNewest(n.id, n.session, share)
		}
		limit -= min(n.outcomes, share)
	}
}

func (st *sessionTable) keepNewest(id store.SessionID, s *session, calls int) {
	var newest uint64
	if logged := st.store.Session(id).Outcomes; len(logged) > 0 {
		newest = logged[len(logged)-1].Sequence
	}
	if n := s.volatile.Len(); n > 0 {
		newest = max(newest, s.volatile.Items()[n-1].Sequence)
	}
	upTo := newest - min(newest, uint64(calls))
	s.advance(upTo)
	st.forgetVolatile(s, upTo)
	st.journal.Append(store.AppendSession(nil, store.TrimSession, id, upTo))
}

// reserveWindow returns how many messages a Deduplicator with so long a history may have unconfirmed. The window
// halves as the memory for histories fills, so that a sender waits for its confirms and none of its resends is missed.
func (st *sessionTable) reserveWindow(history int) int {
	const linksAtEachSize = 256
	st.absentHistories = max(st.absentHistories-history, 0)
	free, window := int(st.opts.Memory.Resends/outcomeCost)-st.resendWindows-st.absentHistories, ResendWindow
	for window > leastResendWindow && window/2 >= history && window > free/linksAtEachSize {
		window /= 2
	}
	st.resendWindows += window
	return window
}
