package mca

import (
	"fmt"

	"github.com/troika-mq/troika/daemon/internal/store"
)

// A resyncState is what the two ends of a channel know when they connect.
type resyncState struct {
	sender   store.Channel
	receiver string      // the queue manager that has answered
	position store.Batch // the last that it has committed from this sender
	cluster  bool
}

// A resyncPlan is what the sender has to do before its next batch.
type resyncPlan struct {
	// settle ends its doubt: done is the part of the batch that arrived, which may be none.
	settle bool
	done   store.Batch
	// renumber has the receiver take over the sequence number.
	renumber bool
	// last is what the next batch follows.
	last store.Batch
}

// resync decides how a channel goes on. A doubt can be settled even if there is an error.
//
// Every batch has a random id, and a receiver that has had none makes one up. So a receiver that
// names the batch in doubt has committed it, one that names the batch before has not, and one that
// names any other has lost or never had this sender's history.
func resync(m resyncState) (a resyncPlan, err error) {
	s := &m.sender
	a.last = s.Last
	switch {
	case !s.InDoubt():
	case s.Receiver != m.receiver:
		return a, fmt.Errorf("AMQ9507E: %d messages are in doubt with queue manager %s, and %s has answered: "+
			"mend CONNAME, or use RESOLVE CHANNEL", s.Doubted.Count, s.Receiver, m.receiver)
	case m.position.ID == s.Doubted.ID && m.position.Count > 0 && m.position.Count <= s.Doubted.Count:
		a.settle, a.done, a.last = true, m.position, m.position
	case m.position.ID == s.Last.ID:
		a.settle = true
	default:
		return a, fmt.Errorf(
			"AMQ9507E: %d messages are in doubt, and %s knows neither their batch nor the one before, as after a restore: "+
				"find out whether they arrived, and use RESOLVE CHANNEL", s.Doubted.Count, m.receiver)
	}
	ours, theirs := a.last.Sequence, m.position.Sequence
	switch restored := s.Flags&store.ChannelRestored != 0; {
	case restored && ours == theirs:
		return a, fmt.Errorf("%w. %s has had none by this channel since the backup", ErrRestored, m.receiver)
	case restored:
		return a, fmt.Errorf("%w. AMQ9526E: the next message has sequence number %d, and %s expects %d",
			ErrRestored, ours+1, m.receiver, theirs+1)
	case s.Flags&store.ChannelReset != 0:
		ours, a.renumber = s.Last.Sequence, true
	case ours == theirs:
	case m.cluster && (ours == 0 || theirs == 0): // a member has been made anew, and nobody defined this channel
		a.renumber = true
	default:
		return a, fmt.Errorf("AMQ9526E: the next message has sequence number %d, and %s expects %d, as after a restore: "+
			"find out which messages it has, and use RESET CHANNEL", ours+1, m.receiver, theirs+1)
	}
	a.last = store.Batch{ID: m.position.ID, Sequence: ours, Count: m.position.Count}
	return a, nil
}

// sequenceAfter returns the sequence number that comes n after another.
func sequenceAfter(sequence, n, wrap uint32) uint32 {
	return uint32((uint64(sequence)+uint64(n)-1)%uint64(wrap)) + 1
}
