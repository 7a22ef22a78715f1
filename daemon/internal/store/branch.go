package store

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/troika-mq/troika/ha"
	"github.com/troika-mq/troika/internal/mq"
)

// A BranchState is what a record makes of an XA branch.
type BranchState byte

// A record with one of the first three states is kept until the branch's next.
const (
	Prepared BranchState = 1 + iota
	HeuristicallyCommitted
	HeuristicallyRolledBack
	Committed
	RolledBack
	Forgotten
)

func (s BranchState) kept() bool { return s < Committed }

// Commits reports whether a prepared branch's work takes effect when it enters this state.
func (s BranchState) Commits() bool { return s == Committed || s == HeuristicallyCommitted }

// A Branch is an XA branch that has been prepared, and that its transaction manager has not seen completed.
//
//	+-------+-----------+--------+-----------+----------------------------------------------------------------+
//	| state | format id | global | qualifier | if it is kept: number | time | user | application | puts | gets |
//	+-------+-----------+--------+-----------+----------------------------------------------------------------+
type Branch struct {
	XID   mq.XID
	State BranchState
	// Number is the LSN of the record that prepared the branch, in which it is itself written as zero.
	Number            ha.LSN
	Time              time.Time // of that record
	User, Application string
	// The messages of a prepared branch, in ascending order. Its puts stay staged through every new tenure. Its
	// gets stay on their queues, and each active instance holds them.
	Puts, Gets []ha.LSN
}

type keptBranch struct {
	Branch
	lsn ha.LSN
}

// AppendBranch encodes a branch's new state. It needs SecondLevel.
func AppendBranch(b []byte, call CallID, branch *Branch) []byte {
	b = append(appendPrefix(b, typeBranch, 0, call), byte(branch.State))
	b = binary.AppendUvarint(b, uint64(uint32(branch.XID.FormatID)))
	b = appendText(appendText(b, branch.XID.Global), branch.XID.Branch)
	if !branch.State.kept() {
		return b
	}
	b = binary.AppendVarint(binary.AppendUvarint(b, uint64(branch.Number)), branch.Time.UnixMilli())
	b = appendText(appendText(b, branch.User), branch.Application)
	return appendLSNs(appendLSNs(b, branch.Puts), branch.Gets)
}

func (rec *record) decodeBranch(r *reader) error {
	b := &Branch{State: BranchState(r.number(math.MaxUint8))}
	if !r.damaged && (b.State < Prepared || b.State > Forgotten) {
		return tooNew("branch state %d", b.State)
	}
	b.XID = mq.XID{FormatID: int32(r.number(math.MaxUint32)), Global: string(r.text()), Branch: string(r.text())}
	if b.State.kept() {
		b.Number, b.Time = ha.LSN(r.number(math.MaxUint64)), time.UnixMilli(r.signed())
		b.User, b.Application = string(r.text()), string(r.text())
		b.Puts, b.Gets = r.lsns(nil), r.lsns(nil)
	}
	rec.branch = b
	return nil
}

// changeBranch applies a branch record. Of one that is read back as a kept record, only the result is left.
func (a applier) changeBranch(lsn ha.LSN, rec *record) error {
	next := *rec.branch
	old, known := a.branches[next.XID]
	var err error
	switch {
	case next.State == Prepared && !known:
		next.Number = lsn
		err = a.unlessSalvaging(lsn, a.dropMissing(&next))
	case next.State.kept() && !known, next.State == Forgotten && known && old.State != Prepared:
	case next.State != Prepared && next.State != Forgotten && old.State == Prepared:
		err = a.completeBranch(lsn, &old.Branch, next.State)
	default:
		err = fmt.Errorf("it takes branch %s from state %d to %d", next.XID, old.State, next.State)
	}
	if err != nil {
		return err
	}
	if known {
		a.retention.Drop(old.lsn)
		delete(a.branches, next.XID)
	}
	if next.State.kept() {
		a.branches[next.XID] = keptBranch{next, lsn}
		a.retention.Keep(lsn)
	}
	if rec.call.Tracked {
		a.sessions.remember(rec, nil, a.retention)
	}
	return nil
}

// dropMissing takes the messages that are not there out of a branch's lists, and names the first.
func (s *Store) dropMissing(b *Branch) (fault error) {
	present := func(messages []ha.LSN, state nodeFlags) []ha.LSN {
		return slices.DeleteFunc(messages, func(lsn ha.LSN) bool {
			_, err := s.message(lsn, state)
			fault = cmp.Or(fault, err)
			return err != nil
		})
	}
	b.Puts, b.Gets = present(b.Puts, isStaged), present(b.Gets, 0)
	return fault
}

func (a applier) completeBranch(lsn ha.LSN, b *Branch, outcome BranchState) error {
	if outcome.Commits() {
		return a.commit(lsn, &record{reveal: b.Puts, remove: b.Gets})
	}
	return a.unlessSalvaging(lsn, a.discard(b.Puts))
}

// unprepared returns, in order, the staged messages and chunks that belong to no prepared branch.
func (s *Store) unprepared() []ha.LSN {
	staged := maps.Clone(s.staged)
	for _, b := range s.branches {
		for _, lsn := range b.Puts {
			delete(staged, lsn)
		}
	}
	maps.Copy(staged, s.looseChunks)
	return slices.Sorted(maps.Keys(staged))
}

// Branches returns the prepared and the heuristically completed branches, in no order.
func (s *Store) Branches() []Branch {
	all := make([]Branch, 0, len(s.branches))
	for _, b := range s.branches {
		all = append(all, b.Branch)
	}
	return all
}

// Staged returns the queue of a staged message, or nil, and as much of its head as says how it will arrive there.
func (s *Store) Staged(lsn ha.LSN) (*Queue, Head) {
	ref, err := s.message(lsn, isStaged)
	if err != nil {
		return nil, Head{}
	}
	n := s.nodes.at(ref)
	head := Head{Lane: n.lane}
	if n.flags&isDelayed != 0 {
		head.Due = s.nodes.timer(ref).at
	}
	return s.slots[n.slot], head
}
